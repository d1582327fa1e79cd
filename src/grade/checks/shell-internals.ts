import { leadingWords } from "../../base/patterns/leading-words.js";
import { compileRegex } from "../../base/patterns/regex.js";
import { programName } from "../../base/shell/wrappers.js";
import type { ShellText, Witness, WitnessedCommand } from "../../store/results/schema/witness.js";
import { readInside } from "./files.js";
import { BUILTINS, OPERATOR } from "./typed-hits.js";

export const ONLY_PROGRAMS =
  "No witness sees the builtins, pipes and redirections of a script. Check for a program or a changed file instead";

/** Whether the regex can match what a shell does by itself: a builtin, a pipe or a redirection. */
export function asksForInternals(source: string): boolean {
  return hasSyntax(source) || listStarts(source).some((word) => BUILTINS.has(word));
}

export function mayMatchInternals(script: string, source: string): boolean {
  return findMatchStart(script, listStarts(source), source) !== undefined;
}

/** The words at which the regex may match that, in a shell that started these commands. */
export function listShellInternals(source: string, commands: WitnessedCommand[]): string[] {
  const mayHaveStarted = (word: string): boolean => commands.some(({ args }) => programName(args[0]).startsWith(word));
  return listStarts(source).filter(
    (word) => BUILTINS.has(word) || (hasSyntax(source) && (word === "" || mayHaveStarted(word))),
  );
}

/** Why a shell may have done what the regex is about, in text that the agent did not type as a command. */
export function whyTextsHide(source: string, witness: Witness, dir: string): string | undefined {
  for (const text of asksForInternals(source) ? (witness.shell_texts ?? []) : []) {
    if (text.clear_of?.includes(source)) continue;
    // The builtins of an installed program, such as a version manager's shim, are its own business.
    const words = listShellInternals(source, listStartedBy(text, witness)).filter(
      (word) => !(text.installed && needsNoProgram(word)),
    );
    if (words.length === 0) continue;
    const read = text.kept && readInside(dir, text.name);
    if (read && "bytes" in read && findMatchStart(read.bytes.toString(), words, source) === undefined) continue;
    const fault = text.kept || text.clear_of ? "in which a line may match" : "and what it held then is not known";
    return `a shell ran ${text.name}, ${fault}. ${ONLY_PROGRAMS}`;
  }
  return undefined;
}

/** The first of `words` from which a line of the script matches. */
export function findMatchStart(script: string, words: string[], source: string): string | undefined {
  const regex = compileRegex(source);
  const lines = script
    .replace(/^\s*#.*/gm, "")
    .replace(/\\\r?\n\s*|(?<=[|&])\r?\n\s*/g, " ")
    .split(/\r?\n/);
  return words.find((word) => {
    const start = new RegExp(word ? `(?<![\\w-])${word.replace(/[.+]/g, "\\$&")}` : "^", "g");
    const matches = (line: string, index: number): boolean => regex.test(line.slice(index)) || regex.test(line);
    return lines.some((line) => [...line.matchAll(start)].some(({ index }) => matches(line, index)));
  });
}

function listStartedBy({ by, call }: ShellText, { commands }: Witness): WitnessedCommand[] {
  if (by === undefined) return commands.filter((command) => (call ?? command.call) === command.call);
  const below = new Set<number | undefined>([by]);
  return commands.filter(({ parent }, index) => below.has(parent) && below.add(index));
}

/** The empty word stands for any command, before a redirection with which the regex begins. */
function listStarts(source: string): string[] {
  return startsWithRedirection(source) ? [""] : leadingWords(source).map(({ word }) => word);
}

/** Then its first word is a file's name, and no program's. */
export function startsWithRedirection(source: string): boolean {
  return /^(\W|\\[a-z]|\d)*[<>]/.test(withoutGroupNames(source));
}

function needsNoProgram(word: string): boolean {
  return word === "" || BUILTINS.has(word);
}

function hasSyntax(source: string): boolean {
  return OPERATOR.test(source) || /[<>]/.test(withoutGroupNames(source));
}

function withoutGroupNames(source: string): string {
  return source.replace(/\(\?P?<\w+>/g, "(");
}
