import { readdirSync } from "node:fs";
import { basename, dirname, extname, isAbsolute, join, resolve } from "node:path";
import { isWithin } from "../../files/confine.js";
import { kindOf, readTextFile } from "../../files/text-file.js";
import { tryTo } from "../../files/try-to.js";
import { isScript, wordsIn } from "../../suite/scripts.js";
import { ancestors } from "../../suite/skill.js";
import type { Suite } from "../../suite/types.js";

/** Installed packages, what a program writes, and the labels that judges are checked against. */
export const NOT_INPUTS = /(^|[\\/])(node_modules|\.git|\.?venv|__pycache__|evals[\\/]judge-labels)([\\/]|$)|\.log$/;
const IMPORT = /\b(import|from|require|require_relative)\b/;

/**
 * The files and folders that a script names, and those that they name in turn. It is a guess from the text: a wrong
 * one costs a rerun, and `depends_on` declares what it misses. Outside the skill only scripts count, since other files
 * there are often the script's own output.
 */
export function mentionedBy(script: string, suite: Pick<Suite, "root" | "ownPaths">): string[] {
  const caseFolders = [...new Set(suite.ownPaths.definitions.map((file) => dirname(file)))];
  const counts = (path: string): boolean => {
    const kind = NOT_INPUTS.test(path.slice(isWithin(suite.root, path) ? suite.root.length : 0))
      ? undefined
      : kindOf(path);
    if (!isWithin(suite.root, path)) return kind === "file" && isScript(path);
    return kind === "file" || (kind === "folder" && ![script, ...caseFolders].some((each) => isWithin(path, each)));
  };
  const found = new Set([script]);
  for (const file of found) {
    if (file !== script && !isScript(file)) continue;
    for (const path of candidatesIn(file, suite.root)) if (counts(path)) found.add(path);
  }
  return [...found].slice(1).sort();
}

function candidatesIn(script: string, root: string): Set<string> {
  const read = readTextFile(script);
  const here = dirname(script);
  const bases = [...new Set([here, ...ancestors(here).filter((dir) => isWithin(root, dir)), root])].map((dir) => ({
    dir,
    names: new Set(["..", ".", ...(tryTo(() => readdirSync(dir)) ?? [])]),
  }));
  const candidates = new Set<string>();
  for (const line of "text" in read ? read.text.split("\n") : []) {
    for (const { word, column } of wordsIn(line)) {
      if (isAbsolute(word) && extname(word)) candidates.add(resolve(word));
      const before = line[column - 2] ?? "";
      // `$HERE/lib.sh` and `$(dirname "$0")/lib.sh` both name lib.sh.
      const path = (before === "$" ? word.replace(/^\w+/, "") : word).replace(/^\/+/, "");
      // A script's SKILL.md is nearly always the installed one, and the skill has a digest of its own.
      if (path === "" || (basename(path) === "SKILL.md" && !path.startsWith(".."))) continue;
      if (/[./]/.test(word) || /["'`]/.test(before) || IMPORT.test(line)) {
        for (const { dir, names } of bases) if (names.has(path.split("/")[0] ?? "")) candidates.add(resolve(dir, path));
      }
      if (IMPORT.test(line)) for (const module of modulesNamed(path, script)) candidates.add(module);
    }
  }
  return candidates;
}

/** `./lib` and Python's `lib.checks` leave out the file's extension. */
function modulesNamed(name: string, script: string): string[] {
  const path = join(dirname(script), name.includes("/") ? name : name.replaceAll(".", "/"));
  return [path + extname(script), `${path}.js`];
}
