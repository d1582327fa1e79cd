import { tryTo } from "../../base/files/try-to.js";
import { guarded } from "../../base/guard/guarded.js";
import { compileRegex } from "../../base/patterns/regex.js";
import { rejoinMeter } from "./curl-meter.js";
import { GENERAL_RULES, GUESSING_RULES } from "./rules.js";

/** What decides which differences between a recorded tool output and a replayed one are noise. */
export interface NoiseRules {
  /** The case's `replay.ignore` regexes, in Go's syntax. */
  patterns: string[];
  /** The times of the recording and of the replay. A date near one of them is noise, and any other date is data. */
  clocks: number[];
  /** The same for `environment.prepare`, whose result may be days older than the play that uses it. */
  preparedClocks?: number[] | undefined;
  /** The case's text, in lower case. An id or a duration that appears in it was not made by the run, so it is data. */
  given?: string;
  /** Absent for a recording that had no second play, for which rules guess all of the noise. */
  measured?: {
    /** The time zones of the recording and of the replay. */
    zones: (string | undefined)[];
    /** Whether these are the names of the user who recorded and of the one who replays. */
    areUsers(was: string, now: string): boolean;
  };
}

/** A text with its noise masked. `found` has the masked values that a later reply may repeat, by rule. */
interface MaskedText {
  text: string;
  found: Record<string, string[]>;
}

/** Tools that list files in the order of the file system, or of their times. */
const UNORDERED =
  /^\{"call":"(?:glob|grep|grep_search|list|list_directory)"|"(?:command|cmd)":"(?:find|rg|grep -\w*r\w*) (?!.*\\n)[^|;&]*$/i;

/** The same in a script of Codex's code mode. */
const UNORDERED_IN_SCRIPT = /\bcmd(?:\\")?: ?\\"(?:find|rg|grep -\w*r\w*) [^|;&"]*\\"/;
/** A string in JSON. */
const STRING = /(?<=^|[:[,] ?|^ +)"[^"\\\n]*(?:\\.[^"\\\n]*)*"/gm;

/** Codex's code mode prints a command's output inside JSON. Each string of several lines is given as those lines. */
export function unfoldJson(text: string): string {
  return text.replace(STRING, (literal) => {
    const inner: unknown = literal.includes("\\n") && tryTo(() => JSON.parse(literal));
    return typeof inner === "string" && inner.includes("\n") ? `"\n${unfoldJson(inner)}\n"` : literal;
  });
}

export function isUnordered(call: string, { measured }: NoiseRules): boolean {
  return UNORDERED.test(call) || (measured !== undefined && UNORDERED_IN_SCRIPT.test(call));
}

/** Claude Code and Qwen Code add their own instructions to a tool's result. */
export function withoutReminders(text: string): string {
  const [first = "", ...rest] = text.split("<system-reminder>");
  const after = (piece: string): string => {
    const [, ...tail] = piece.split("</system-reminder>");
    return tail.length > 0 ? tail.join("</system-reminder>") : `<system-reminder>${piece}`;
  };
  return (first + rest.map(after).join("")).trimEnd();
}

export async function maskNoise(text: string, call: string, noise: NoiseRules): Promise<MaskedText> {
  const { patterns } = noise;
  const context = { ...noise, call };
  const masked =
    patterns.length > 0 ? await maskIgnored({ text, patterns }, { what: "replay.ignore" }) : { text, found: {} };
  masked.text = rejoinMeter(masked.text);
  const rules = noise.measured ? GENERAL_RULES : GUESSING_RULES;
  for (const [index, { pattern, mark, repeatable, applies }] of rules.entries()) {
    const found: string[] = [];
    masked.text = masked.text.replace(pattern, (match) => {
      if (applies && !applies(match, context)) return match;
      found.push(match);
      return mark;
    });
    if (repeatable) masked.found = { ...masked.found, [index]: found };
  }
  const lines = masked.text.trim().split("\n");
  return { ...masked, text: (UNORDERED.test(call) && !noise.measured ? lines.sort() : lines).join("\n") };
}

/** For two texts that are equal once masked: the first pair of masked values that differ by more than noise. */
export function firstUnexplainedPair(
  was: MaskedText,
  now: MaskedText,
  call: string,
  { clocks }: NoiseRules,
): [string, string] | undefined {
  // The lines were sorted, so the values cannot be paired.
  if (UNORDERED.test(call)) return undefined;
  for (const [rule, { alike }] of GUESSING_RULES.entries()) {
    for (const [index, before] of (was.found[rule] ?? []).entries()) {
      const after = now.found[rule]?.[index] ?? before;
      if (after !== before && alike?.(before, after, clocks) === false) return [before, after];
    }
  }
  return undefined;
}

const maskIgnored = guarded("replay-noise", ({ text, patterns }: { text: string; patterns: string[] }): MaskedText => {
  const masked: MaskedText = { text, found: {} };
  for (const source of patterns) {
    const matcher = compileRegex(source).matcher(masked.text);
    const kept: string[] = [];
    const found: string[] = [];
    let from = 0;
    while (matcher.find()) {
      if (matcher.end() === matcher.start()) continue;
      kept.push(masked.text.slice(from, matcher.start()));
      found.push(masked.text.slice(matcher.start(), matcher.end()));
      from = matcher.end();
    }
    masked.text = [...kept, masked.text.slice(from)].join("<ignored>");
    // Split into words, because a model may repeat only the "1234" of "order 1234".
    masked.found[`named ${source}`] = found.flatMap((match) => match.split(/[\s:="',#]+/));
  }
  return masked;
});
