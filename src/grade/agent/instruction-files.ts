import { existsSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { BUILT_IN_ENGINES } from "../../engines/built-in.js";
import { confine } from "../../files/confine.js";
import { tryTo } from "../../files/try-to.js";
import type { GradeInput } from "../types.js";

export const QUOTED_SUFFIX = ".quoted";

/** What agent CLIs load on their own, as instructions or as settings. A custom judge may be built on any of them. */
const LOADED = BUILT_IN_ENGINES.flatMap((cli) => cli.projectFiles);

/** Renames those that the agent wrote for as long as `work` runs, so that they are evidence to a judge, not orders. */
export async function withInstructionsQuoted<T>(
  { workspace, changes }: GradeInput,
  work: () => Promise<T>,
): Promise<T> {
  const renamed: string[] = [];
  try {
    for (const { path } of changes.files.filter(({ path }) => LOADED.some((pattern) => pattern.test(path)))) {
      const folder = confine(workspace.dir, dirname(path));
      const file = folder && join(folder, basename(path));
      if (!file || !existsSync(file)) continue;
      renameSync(file, file + QUOTED_SUFFIX);
      renamed.push(file);
    }
    return await work();
  } finally {
    for (const file of renamed.reverse()) tryTo(() => renameSync(file + QUOTED_SUFFIX, file));
  }
}
