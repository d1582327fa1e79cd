import { existsSync } from "node:fs";
import { join } from "node:path";
import { tryTo } from "../files/try-to.js";
import { readSummary } from "./summary.js";

const RUN_FOLDER = /^iteration-\d+$/;
/** One of these is in every run folder, also in the Go skill-up's and skill-creator's. */
const RUN_FILES = ["run.json", "result.json", "benchmark.json"];
const TOP_FILE = /^(summary\.json|(report|compare|history)\.(html|md|xml|json))$/;

/** Whether a folder, whose entries are `names`, is the output folder of any run. */
export function holdsResults(dir: string, names: string[]): boolean {
  const isRun = (name: string): boolean =>
    RUN_FOLDER.test(name) && RUN_FILES.some((file) => existsSync(join(dir, name, file)));
  return names.some(isRun) || (names.includes("summary.json") && tryTo(() => readSummary(dir)) !== undefined);
}

/** Whether runs put such an entry in their output folder. */
export function isResultEntry(name: string): boolean {
  return RUN_FOLDER.test(name) || TOP_FILE.test(name);
}
