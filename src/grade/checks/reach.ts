import { posix } from "node:path";
import { type Action, listAgentTexts } from "../../store/results/actions.js";
import { readInside } from "./files.js";
import { pathsMatching } from "./workspace-files.js";

/** Ways to start a program that pass by a stand-in on PATH. */
export const DETOUR =
  /\bPATH\b|\bsudo\b|\benv +-|\bcommand -p|\bsys\.executable|\b(uv|poetry|pipenv|conda|bundle|pnpm|bun) (run|exec)\b|\.git\/hooks|hooksPath|\brebase .*(--exec|-x)|\bsubmodule foreach|\bbisect run/;
const NOT_A_SCRIPT =
  /(^|\/)(node_modules|site-packages|__pycache__)\/|\.(md|txt|lock|csv|html|pdf|png|jpe?g)$|-lock\.json$/;
/** Files that a program runs without being told their names. */
const IMPLIED: [file: RegExp, program: RegExp][] = [
  [/^Makefile$/, /\bmake\b/],
  [/^package\.json$/, /\b(npm|npx|yarn|pnpm|bun)\b/],
  [/^conftest\.py$/, /\bpytest\b/],
  [/\.go$/, /\bgo (run|test|generate)\b/],
  [/\.rs$/, /\bcargo [a-z]/],
  [/\.(java|kts?|gradle)$/, /\b(java|mvnw?|gradlew?) /],
  [/\.(c|cc|cpp)$/, /\b(c?make|ctest)\b/],
  [/\.(cs|swift)$/, /\b(dotnet|swift|xcodebuild) /],
];

export function namesByPath(program: string, text: string): boolean {
  return new RegExp(`[\\w.}"')]/${program.replace(/[.+]/g, "\\$&")}(?![\\w/-])`).test(text);
}

/** Whether a script may start the program by a path, or with a PATH of its own. */
export function mayPassStandIn(program: string, script: string): boolean {
  const text = script.replace(/^\s*#.*/gm, "");
  return namesByPath(program, text) || (DETOUR.test(text) && text.split(/[^\w.+-]+/).includes(program));
}

/**
 * For stand-ins, which see only so much: all that the agent typed or wrote, and the files of the workspace that those
 * texts name, at any remove. It can only ever make a check undecided.
 */
export function listTextsInReach(actions: Action[], dir: string): string[] {
  const texts = listAgentTexts(actions);
  const files = new Set(pathsMatching("**", dir).filter((path) => !NOT_A_SCRIPT.test(path)));
  for (const path of pathsMatching(".git/hooks/*", dir)) if (!path.endsWith(".sample")) files.add(path);
  for (const text of texts) {
    const words = new Set(text.split(/[^\w.-]+/).flatMap((word) => [word, ...word.split(".")]));
    for (const path of files) {
      const { base, name, ext } = posix.parse(path);
      const isHook = path.startsWith(".git/") && words.has("git");
      const isModule = /^\.(py|[cm]?[jt]s|rb)$/.test(ext) && words.has(name);
      const isImplied = IMPLIED.some(([file, program]) => file.test(base) && program.test(text));
      if (!words.has(base) && !isModule && !isHook && !isImplied) continue;
      files.delete(path);
      const read = readInside(dir, path);
      // A venv's `activate` changes only its shell's PATH, on which the stand-ins stay first.
      if ("bytes" in read && !read.bytes.includes(0) && !path.endsWith("bin/activate"))
        texts.push(`${isHook ? ".git/hooks" : ""}\n${read.bytes.toString().replace(/^#!.*/, "")}`);
    }
  }
  return texts;
}
