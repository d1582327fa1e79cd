import { basename, dirname, extname, isAbsolute, join, resolve, sep } from "node:path";
import { isWithin } from "../../files/confine.js";
import { namesIn } from "../../files/folder.js";
import { kindOf, readTextFile } from "../../files/text-file.js";
import { isScript, wordsIn } from "../../suite/scripts.js";
import { ancestors } from "../../suite/skill.js";
import type { Suite } from "../../suite/types.js";

/** Paths that never count as inputs: installed packages, git's data, caches, logs and judge labels. */
export const NOT_INPUTS = /(^|[\\/])(node_modules|\.git|\.?venv|__pycache__|evals[\\/]judge-labels)([\\/]|$)|\.log$/;
const IMPORT = /\b(import|from|require|require_relative)\b/;
const DATA = /\.(jsonl?|ya?ml|toml|[ct]sv|md|xml|txt)$/i;
const WRITES = /(^|\s)>>?|\btee\b|\b(append|write)|,\s*["'][aw]b?["']/i;

/**
 * Guesses from a script's text which files and folders it uses, following the scripts that it names. A wrong guess
 * costs a rerun, and `depends_on` can declare what is missed. A file outside the skill is often the script's output, so
 * there only scripts count and, with `data`, data files that a line reads by a relative path.
 */
export function mentionedBy(
  script: string,
  suite: Pick<Suite, "root" | "privatePaths">,
  { data = true } = {},
): string[] {
  const caseFolders = [...new Set(suite.privatePaths.definitions.map((file) => dirname(file)))];
  const isInput = (path: string, read: boolean): boolean => {
    const kind = NOT_INPUTS.test(path.slice(isWithin(suite.root, path) ? suite.root.length : 0))
      ? undefined
      : kindOf(path);
    if (!isWithin(suite.root, path)) return kind === "file" && (isScript(path) || (data && read && DATA.test(path)));
    return kind === "file" || (kind === "folder" && ![script, ...caseFolders].some((inner) => isWithin(path, inner)));
  };
  const found = new Set([script]);
  for (const file of found) {
    if (file !== script && !isScript(file)) continue;
    for (const [path, read] of candidatesIn(file, suite.root)) if (isInput(path, read)) found.add(path);
  }
  return [...found].slice(1).sort();
}

/** Those of the `deleted` files that a script names. */
export function deletedMentions(script: string, root: string, deleted: string[]): string[] {
  const candidates = candidatesIn(script, root, new Set(deleted.flatMap((path) => path.split(sep))));
  return deleted.filter((path) => candidates.has(path));
}

/** Each path that a word may mean, and whether a line seems to read it by a relative path. */
function candidatesIn(script: string, root: string, formerNames = new Set<string>()): Map<string, boolean> {
  const read = readTextFile(script);
  const here = dirname(script);
  const bases = [...new Set([here, ...ancestors(here).filter((dir) => isWithin(root, dir)), root])].map((dir) => ({
    dir,
    names: new Set(["..", ".", ...formerNames, ...namesIn(dir)]),
  }));
  const candidates = new Map<string, boolean>();
  const add = (path: string, reads = false): void => void candidates.set(path, reads || candidates.get(path) === true);
  const modules = new Set<string>();
  for (const line of "text" in read ? read.text.split("\n") : []) {
    for (const { word, column } of wordsIn(line)) {
      if (isAbsolute(word) && extname(word)) add(resolve(word));
      const before = line[column - 2] ?? "";
      // `$HERE/lib.sh` and `$(dirname "$0")/lib.sh` both name lib.sh.
      const path = (before === "$" ? word.replace(/^\w+/, "") : word).replace(/^\/+/, "");
      // Skip SKILL.md. A script nearly always means the installed copy, and the skill is digested separately.
      if (path === "" || (basename(path) === "SKILL.md" && !path.startsWith(".."))) continue;
      if (/[./]/.test(word) || /["'`]/.test(before) || IMPORT.test(line)) {
        const reads = !WRITES.test(line.replace(word, ""));
        for (const { dir, names } of bases) if (names.has(path.split("/")[0] ?? "")) add(resolve(dir, path), reads);
      }
      if (IMPORT.test(line)) modules.add(path);
    }
  }
  // A folder that the script names may be on its search path, as after Python's `sys.path.insert`.
  const folders = [here, ...[...candidates.keys()].filter((path) => kindOf(path) === "folder")];
  for (const name of modules)
    for (const folder of folders) for (const path of modulesNamed(name, folder, script)) add(path);
  return candidates;
}

/** `./lib` and Python's `lib.checks` leave out the file's extension, and TypeScript's `./lib.js` may be lib.ts. */
function modulesNamed(name: string, folder: string, script: string): string[] {
  const path = join(folder, name.includes("/") ? name.replace(/\.[cm]?js$/, "") : name.replaceAll(".", "/"));
  return [path + extname(script), `${path}.js`, join(path, "__init__.py")];
}
