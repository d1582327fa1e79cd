import { basename, dirname, join } from "node:path";
import { namesIn } from "../../../files/folder.js";
import { kindOf } from "../../../files/text-file.js";
import { evalFolderOf } from "../../plugin.js";
import { ancestors } from "../../skill.js";

export const CASE_FILES = { prompt: "prompt.md", settings: "case.yaml" };
const NOT_CASES = /^(\.|node_modules$)/;
const SUITE_FOLDERS = ["mocks", "results"];
const MAX_DEPTH = 8;

function isCaseFolder(dir: string): boolean {
  return Object.values(CASE_FILES).some((name) => kindOf(join(dir, name)) === "file");
}

/** The case folders below `dir`. Other folders only group cases, and a case's subfolders are not searched. */
export function* caseFolders(dir: string, depth = 0): Generator<string> {
  for (const name of namesIn(dir)) {
    const path = join(dir, name);
    if (NOT_CASES.test(name) || (depth === 0 && SUITE_FOLDERS.includes(name))) continue;
    if (isCaseFolder(path)) yield path;
    else if (depth < MAX_DEPTH) yield* caseFolders(path, depth + 1);
  }
}

/**
 * Whether a case below `dir` has case.yaml or graders/. A prompt.md alone is not enough, because other tools use that
 * name.
 */
export function holdsCases(dir: string): boolean {
  for (const folder of caseFolders(dir)) {
    if (kindOf(join(folder, CASE_FILES.settings)) || kindOf(join(folder, "graders"))) return true;
  }
  return false;
}

/** The folder of cases of a plugin or skill, or `dir` if it is one. */
export function pluginEvalIn(dir: string): string | undefined {
  const evalFolder = evalFolderOf(dir);
  if (holdsCases(evalFolder)) return evalFolder;
  return (basename(dir) === "evals" || evalFolderOf(dirname(dir)) === dir) && holdsCases(dir) ? dir : undefined;
}

/** The folder of cases that a path lies in. */
export function pluginEvalAround(path: string): string | undefined {
  const above = ancestors(dirname(path)).slice(0, MAX_DEPTH);
  return above.find((dir) => above.some((root) => evalFolderOf(root) === dir) && holdsCases(dir));
}
