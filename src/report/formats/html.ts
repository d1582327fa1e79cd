import { dirname, join } from "node:path";
import type { StoredRun } from "../../results/types.js";
import { removeFolder, writeContent, writeText } from "../../store/write.js";
import { REPORT_PARTS } from "../../results/formats.js";
import { hrefFrom } from "../html/links.js";
import { renderRunPage } from "../html/run-page.js";

export async function write(run: StoredRun, file: string): Promise<void> {
  const dir = dirname(file);
  removeFolder(join(dir, REPORT_PARTS));
  const save = (name: string, text: string): string => {
    writeContent(join(dir, REPORT_PARTS, name), text);
    return hrefFrom(dir, join(dir, REPORT_PARTS, name));
  };
  writeText(file, await renderRunPage(run, { dir, save }));
}
