import { readFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { confine, isWithin } from "../../base/files/confine.js";
import { tryTo } from "../../base/files/try-to.js";
import { innermost, readScript, type TypedCommand } from "../../base/shell/commands.js";
import { afterOptions, inlineScript, isShell } from "../../base/shell/wrappers.js";
import { mayMatchInternals } from "../../grade/checks/shell-internals.js";
import type { ShellText } from "../../store/results/schema/witness.js";
import type { Workspace } from "../workspace/types.js";

const MAX_FILE_BYTES = 256 * 2 ** 20;
const MAX_SCRIPT_BYTES = 2 ** 20;

export interface SeenFile {
  bytes: Buffer;
  /** Absent where only the runtime's own programs can reach the file. */
  changedAt?: number;
  isExecutable: boolean;
}

/** What is needed to look at the agent's scripts and programs once it has ended. */
export interface Review {
  /** The case's regexes that can match what a shell does by itself. */
  bans: string[];
  /** A relative path starts at the workspace. Any other is as programs see it. */
  readFile(path: string): Promise<SeenFile | undefined>;
}

export function openReview(workspace: Workspace, bans: string[], signal: AbortSignal): Review {
  const { dir, runtime, paths } = workspace;
  const read = async (path: string): Promise<SeenFile | undefined> => {
    const own = isAbsolute(path) ? paths.outside(path) : join(dir, path);
    const confined = isWithin(dir, own) ? confine(dir, own) : undefined;
    if (confined || !(runtime.confinesCommands || runtime.hasOwnSystem)) return readHere(confined ?? own);
    const args = ["-c", '[ -f "$0" ] && cat "$0"', own];
    const exit = await workspace.exec({ file: "/bin/sh", args, signal }).catch(() => undefined);
    return exit?.exitCode === 0 && !exit.stdoutTruncated
      ? { bytes: Buffer.from(exit.stdout), isExecutable: true }
      : undefined;
  };
  const files = new Map<string, Promise<SeenFile | undefined>>();
  return { bans, readFile: (path) => files.get(path) ?? (files.set(path, read(path)).get(path) as Promise<SeenFile>) };
}

function readHere(file: string): SeenFile | undefined {
  return tryTo(() => {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    return { bytes: readFileSync(file), changedAt: stats.ctimeMs, isExecutable: (stats.mode & 0o111) !== 0 };
  });
}

/** Whether a shell would run the file, were it started as a program. */
export function isShellScript({ bytes }: SeenFile): boolean {
  const start = bytes.subarray(0, 200).toString();
  return start.startsWith("#!") ? /^#!.*\b(ba|da|k|z)?sh\b/.test(start) : !start.includes("\0");
}

/** Nothing for a script that is too large to search. */
export function readScriptText(file: SeenFile | undefined): string | undefined {
  return file && file.bytes.length <= MAX_SCRIPT_BYTES ? file.bytes.toString() : undefined;
}

/** A script may hold secrets, so what the checks need of its text is stored in place of the text. */
export function describeText(
  entry: ShellText,
  text: string | undefined,
  isInWorkspace: boolean,
  { bans }: Review,
): ShellText {
  if (text === undefined) return entry;
  if (isInWorkspace) return { ...entry, kept: true };
  return { ...entry, clear_of: bans.filter((source) => !mayMatchInternals(text, source)) };
}

/** A command that has a shell run text other than the script's own. */
export type Borrowing =
  | { from: "eval" }
  /** `text` is set for a here-document that no expansion could change. */
  | { from: "stdin"; text: string | undefined }
  | { from: "source" | "script"; word: string };

/** A script's commands, with those of its `eval`s whose text is spelt out. What cannot be parsed may hold anything. */
export function listCommands(script: string): TypedCommand[] {
  return (tryTo(() => readScript(script, false)) ?? readScript('eval "$1"', false)).commands.flatMap((command) =>
    isPlainEval(command) ? listCommands(inlineScript(innermost(command)) ?? "") : command,
  );
}

export function findBorrowing(command: TypedCommand): Borrowing | undefined {
  const words = innermost(command);
  const [program = "", word = ""] = words;
  if (program === "eval") return { from: "eval" };
  if (program === "source" || program === ".") return { from: "source", word };
  if (!isShell(program) || inlineScript(words) !== undefined || runsNothing(words)) return undefined;
  const script = findScriptArgument(words);
  if (script) return { from: "script", word: script };
  const isPlain = /<<-?\s*['"\\]/.test(command.text) || !/[$`]/.test(command.stdin);
  return { from: "stdin", text: (isPlain && command.stdin) || undefined };
}

/** The file that a shell is told to run. Without one it runs its input. */
export function findScriptArgument(words: string[]): string | undefined {
  const valued = words.filter((word) => /^-[a-z]*[oO]$|^--(rc|init-)file$/.test(word));
  const rest = afterOptions(words, valued);
  const options = words.slice(1, words.length - rest.length);
  return options.some((option) => /^-[a-z]*s[a-z]*$/.test(option)) ? undefined : rest[0];
}

export function runsNothing([, option = ""]: string[]): boolean {
  return /^(-n|--version|--help)$/.test(option);
}

function isPlainEval(command: TypedCommand): boolean {
  const [program, ...args] = innermost(command);
  return program === "eval" && args.every((arg) => command.literals.includes(arg));
}
