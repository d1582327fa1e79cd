import type { TypedCommand } from "../../base/shell/commands.js";
import { afterOptions, programName, unwrapped } from "../../base/shell/wrappers.js";

const READERS = new Set(
  `[ [[ basename cat cd cmp column comm cut date diff dirname du echo exit export false file grep head hexdump jq ls nl od
  printf pwd readlink realpath rg set sha256sum shasum sleep sort stat strings tac tail test tr tree true type uniq wc
  which`.split(/\s+/),
);
/** These read too, unless an argument is of this form. */
const WRITES_WITH: Record<string, RegExp> = {
  sed: /^(-[a-zA-Z]*i|--in-place)/,
  awk: /^inplace$|>/,
  find: /^-(delete|exec|ok|fprint)/,
};
const GIT_READS = /^(status|log|diff|show|blame|grep|ls-files|rev-parse)$/;
/** These change a repository, but none of its working files. */
const GIT_RECORDS = /^(add|commit|tag|branch|push|fetch|remote)$/;

function unwrap({ words }: TypedCommand): string[] {
  return unwrapped(words).at(-1) ?? [];
}

function readGitVerb(words: string[]): string {
  return afterOptions(words, ["-C", "-c"])[0] ?? "";
}

/** Whether the command's program may change a file. Its redirections are not looked at. */
export function mayWrite(command: TypedCommand): boolean {
  const words = unwrap(command);
  const program = programName(words[0]);
  if (program === "git") return ![GIT_READS, GIT_RECORDS].some((verbs) => verbs.test(readGitVerb(words)));
  if (Object.hasOwn(WRITES_WITH, program)) return words.slice(1).some((word) => WRITES_WITH[program]?.test(word));
  return words.length > 0 && !READERS.has(program);
}

/** The files to which a command sends its output. */
export function listOutputs({ redirects, text }: TypedCommand): string[] {
  return redirects.filter((path) => !/<\s*$/.test(text.split(path)[0] ?? ""));
}
