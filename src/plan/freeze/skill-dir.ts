import { readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "../../files/confine.js";
import { kindOf } from "../../files/text-file.js";
import { holdsResults, isResultEntry } from "../../store/recognise.js";
import type { Suite } from "../../suite/types.js";
import { SKILL_DIR_VARIABLE } from "../../suite/variables.js";
import { NOT_INPUTS } from "./mentions.js";

const MENTION = new RegExp(`${SKILL_DIR_VARIABLE}\\b[}"]*((?:/[^\\s"'\`;&|()<>$*?[{]*)?)`, "g");

/**
 * The files and folders that a command names through `$SKILL_UP_SKILL_DIR`. If a path is incomplete, as in `cd
 * $SKILL_UP_SKILL_DIR` or before a glob, the whole folder named so far counts.
 */
export function namedThroughSkillDir(command: string, suite: Pick<Suite, "root" | "privatePaths">): string[] {
  const paths = [...command.matchAll(MENTION)].map(([, rest]) => {
    const path = resolve(suite.root, `.${rest}`);
    return [path, path.replace(/[.,:]$/, ""), dirname(path)].find(kindOf);
  });
  return [...new Set(paths.flatMap((path) => (path ? withoutCases(path, suite) : [])))].sort();
}

/** A path's contents without case files and results, so that editing one case does not rerun the others. */
function withoutCases(path: string, suite: Pick<Suite, "root" | "privatePaths">): string[] {
  const { definitions } = suite.privatePaths;
  if (NOT_INPUTS.test(path.slice(suite.root.length))) return [];
  if (kindOf(path) !== "folder") return definitions.includes(path) ? [] : [path];
  const names = readdirSync(path);
  const results = holdsResults(path, names);
  if (!results && !definitions.some((file) => isWithin(path, file))) return [path];
  return names
    .filter((name) => !(results && isResultEntry(name)))
    .flatMap((name) => withoutCases(join(path, name), suite));
}
