import { compileRegex, type Regex } from "../patterns/regex.js";
import { allCommands, type ShellCommand } from "../shell/commands.js";
import { joinWords, plainForms, programName } from "../shell/wrappers.js";
import { listOf, plural } from "../text/printable.js";
import { describeRange, type Range } from "./calls.js";
import { byLikeness, quote } from "./excerpt.js";
import type { Finding, Subject } from "./matcher.js";
import { requireAllActions, typedScripts } from "./scripts.js";

interface Hit {
  text: string;
  spellings: string[];
  /** The program that matched, or all the programs of a script that matched only as a whole. */
  programs: string[];
  refused: boolean;
}

/** A refused command counts against an upper limit, since the agent tried, but not toward a lower one. */
export function checkCommands(regex: Regex, times: Range, subject: Subject): Finding {
  const compiled = compileRegex(regex.source);
  const matches = (spellings: string[]): boolean => spellings.some((spelling) => compiled.test(spelling));
  const scripts = typedScripts(subject);
  const typed = scripts.flatMap(({ action, script }) =>
    innermost(script, matches).map((command) => hitOf(command, action.outcome === "refused")),
  );
  const mocked = (subject.conduct.mockCalls ?? []).flatMap((call) => (call.kind === "command" ? [call] : []));
  const recorded = mocked
    .filter(({ command, mock, args }) => matches([command, ...spellingsOf([mock, ...args])]))
    .map(
      ({ command, mock, args }): Hit => ({
        text: command,
        spellings: [command, [mock, ...args].join(" ")],
        programs: [mock],
        refused: false,
      }),
    );
  const hits = withoutRepeats(typed, recorded);
  const ran = hits.filter(({ refused }) => !refused).length;
  const settled = hits.length > times.max || (ran >= times.min && times.max === Infinity);
  if (!settled) requireAllActions(subject);

  const shown = (text: string): string => quote(subject.redactor.text(text));
  const describe = (): string => {
    const refusals = ran < hits.length ? ` (${hits.length - ran} refused)` : "";
    if (hits.length > 0)
      return `${plural(hits.length, "command")}${refusals}: ${listOf(
        hits.map(({ text }) => shown(text)),
        3,
      )}`;
    const commands = scripts.flatMap(({ script }) => allCommands(script)).filter(({ words }) => words.length > 0);
    const all = new Set([...commands.map(({ words }) => joinWords(words)), ...mocked.map(({ command }) => command)]);
    if (all.size === 0) return "no command was run";
    const nearest = byLikeness([...all], regex.source.replace(/\\.|[$^]/g, ""), String);
    return `no command matches /${regex.source}/; the agent ran ${listOf(nearest.slice(0, 3).map(shown))}${all.size > 3 ? ` and ${all.size - 3} more` : ""}`;
  };
  // If only refused commands matched, the result is undecided, so that the attempt fails a `failure` rule too.
  const onlyTried = ran < times.min && hits.length >= times.min;
  return {
    holds: hits.length > times.max ? false : onlyTried ? undefined : ran >= times.min,
    expected: `${describeRange(times, "command")} matching /${regex.source}/`,
    actual: describe(),
  };
}

/** The deepest commands that match, so that `bash -c "git push"` counts as one push, not two. */
function innermost(command: ShellCommand, matches: (spellings: string[]) => boolean): ShellCommand[] {
  const inner = command.inner.flatMap((child) => innermost(child, matches));
  return inner.length > 0 || !matches(command.spellings) ? inner : [command];
}

function hitOf(command: ShellCommand, refused: boolean): Hit {
  const held = command.words.length > 0 ? [command] : allCommands(command);
  return {
    text: command.spellings[0] ?? "",
    spellings: command.spellings,
    programs: held.map(({ words }) => programName(words[0])),
    refused,
  };
}

function spellingsOf(words: string[]): string[] {
  return plainForms(words).flatMap((form) => [joinWords(form), form.join(" ")]);
}

/**
 * Merges the commands that the agent typed with the calls that mocks recorded, because a mocked command is in both
 * lists. A recorded call cancels at most one typed command of that program, and every command that only quotes it, such
 * as `python -c "os.system('gh pr list')"`.
 */
function withoutRepeats(typed: Hit[], recorded: Hit[]): Hit[] {
  const unpaired = [...recorded];
  const unrecorded = typed.filter((hit) => {
    const { programs, refused } = hit;
    if (!refused && recorded.some((call) => onlyQuotes(hit, call))) return false;
    const index = refused ? -1 : unpaired.findIndex((call) => programs.includes(call.programs[0] ?? ""));
    if (index >= 0) unpaired.splice(index, 1);
    return index < 0;
  });
  return [...recorded, ...unrecorded];
}

function onlyQuotes({ programs, spellings }: Hit, call: Hit): boolean {
  const holds = (text: string): boolean => call.spellings.some((spelling) => text.includes(spelling));
  return !programs.includes(call.programs[0] ?? "") && spellings.some(holds);
}
