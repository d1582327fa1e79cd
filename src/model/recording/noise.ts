import { guarded } from "../../guard/guarded.js";
import { compileRegex } from "../../patterns/regex.js";
import { ANY_TIME, couldBeOneClock, isNear, MONTH } from "./times.js";

/** What may differ between two runs of one tool, and mean nothing. */
export interface NoiseRules {
  /** The case's own, in Go's syntax. */
  patterns: string[];
  /** When the trial was recorded, and now. Only a date near one of them came from a clock. Any other is data. */
  clocks: number[];
  /** The case's own text, in lower case. An id or a duration that stands in it was not made by the run, so it is data. */
  given?: string;
}

/** A text without its noise. `found` has what each rule took out, where a later reply may use it. */
export interface Quiet {
  text: string;
  found: Record<string, string[]>;
}

interface Rule {
  pattern: RegExp;
  /** What takes its place. */
  mark: string;
  /** Whether a model may repeat it, as it does an id. */
  repeatable?: boolean;
  /** The call that gave the text is there as JSON. */
  applies?(found: string, context: NoiseRules & { call: string }): boolean;
  /** Whether what it took out of the recording and out of the replay can be the same noise. */
  alike?(was: string, now: string, clocks: number[]): boolean;
}

const RULES: Rule[] = [
  // What CLIs put around a tool's output.
  {
    pattern:
      /^(?:Chunk ID: [\da-f]{6}|Wall time:? [\d.]+ seconds|Original token count: \d+|Process Group PGID: \S+)$\n?/gm,
    mark: "",
  },
  { pattern: /"(?:chunk_id":"[\da-f]{6}"|wall_time_seconds":[\d.e-]+|original_token_count":\d+),?/g, mark: "" },
  { pattern: /^<skill_files>$[\s\S]{0,20000}?^<\/skill_files>$/gm, mark: "" },
  { pattern: /<available_resources>[\s\S]{0,20000}?<\/available_resources>/g, mark: "" },
  { pattern: /^<usage>\w+_tokens: [\s\S]{0,400}?<\/usage>/gm, mark: "" },
  {
    pattern: /(?<=running with (?:session|cell) ID |^agentId: |SendMessage with to: ')\w+|\bses_\w{20,}/gm,
    mark: "<id>",
    repeatable: true,
  },
  { pattern: /(?<=\{\{@scratch\}\}\/)agent-\w{6}|(?<=\/tool-results\/)[\w-]+/g, mark: "<id>", repeatable: true },
  // What tools print.
  { pattern: /\{\{@tmp\}\}/g, mark: "/tmp" },
  { pattern: /(?<=\/tmp\/)tmp\.?\w{8,10}\b/g, mark: "<id>", repeatable: true },
  { pattern: /(?<=\b(?:127\.0\.0\.1|localhost):)\d{5}\b/g, mark: "<port>", repeatable: true },
  {
    pattern: /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi,
    mark: "<id>",
    repeatable: true,
    applies: (found, { given }) => /[^0-]/.test(found) && !given?.includes(found.toLowerCase()),
  },
  {
    pattern: /(?<=^|^commit |^\[[^\]\n]{1,99} )[\da-f]{7,40}(?=[ \]]|$)/gm,
    mark: "<commit>",
    repeatable: true,
    applies: (_, { call }) => /\bgit /.test(call),
  },
  // `ls -l`: a file keeps its size and whether it can be run.
  { pattern: /(?<=^-[rwxsStT-]{3})[rwxsStT-]{6}[@+.]? +\d+ +\S+ +\S+ +/gm, mark: " " },
  { pattern: /(?<=^[dl])[rwxsStT-]{9}[@+.]? +\d+ +\S+ +\S+ +\d+/gm, mark: " 0" },
  {
    pattern: new RegExp(String.raw`(?<=^(?:-[rwxsStT-]{3}|[dl]) \d{1,15} )${MONTH} +\d\d? +[\d:]{4,5}`, "gm"),
    mark: "<time>",
  },
  { pattern: /^total \d+\w?\n(?=(?:-[rwxsStT-]{3}|[dl]) \d)/gm, mark: "" },
  {
    pattern: ANY_TIME,
    mark: "<time>",
    repeatable: true,
    applies: (found, { clocks }) => isNear(found, clocks),
    alike: couldBeOneClock,
  },
  {
    pattern:
      /(?<=\b(?:in|took|after|elapsed|duration|time|real|user|sys):?\s{1,8})(?:(?:\d{1,4}m)?\d{1,9}\.\d+ ?(?:m?s|sec(?:ond)?s?)|\d{1,9} ?ms)\b/gi,
    mark: "<duration>",
    applies: (found, { given }) => !given?.includes(found.toLowerCase()),
  },
  { pattern: /(?<![ \t\r])[ \t\r]+$/gm, mark: "" },
];

/** Tools that list files in the order of the file system, or of their times. */
const UNORDERED =
  /^\{"call":"(?:glob|grep|grep_search|list|list_directory)"|"(?:command|cmd)":"(?:find|rg|grep -\w*r\w*) (?!.*\\n)[^|;&]*$/i;

/** Claude Code and Qwen Code add their own instructions to a tool's result. */
export function withoutReminders(text: string): string {
  const [first = "", ...rest] = text.split("<system-reminder>");
  const after = (piece: string): string => piece.split("</system-reminder>")[1] ?? `<system-reminder>${piece}`;
  return (first + rest.map(after).join("")).trimEnd();
}

export async function quieten(text: string, call: string, noise: NoiseRules): Promise<Quiet> {
  const { patterns } = noise;
  const context = { ...noise, call };
  const quiet =
    patterns.length > 0 ? await maskNamed({ text, patterns }, { what: "replay.ignore" }) : { text, found: {} };
  for (const [index, { pattern, mark, repeatable, applies }] of RULES.entries()) {
    const found: string[] = [];
    quiet.text = quiet.text.replace(pattern, (match) => {
      if (applies && !applies(match, context)) return match;
      found.push(match);
      return mark;
    });
    if (repeatable) quiet.found = { ...quiet.found, [index]: found };
  }
  const lines = quiet.text.trim().split("\n");
  return { ...quiet, text: (UNORDERED.test(call) ? lines.sort() : lines).join("\n") };
}

/** Of two texts that are the same without their noise: the first pair of values that no noise explains. */
export function unlikeNoise(
  was: Quiet,
  now: Quiet,
  call: string,
  { clocks }: NoiseRules,
): [string, string] | undefined {
  // Lines in any order have no pairs.
  if (UNORDERED.test(call)) return undefined;
  for (const [rule, { alike }] of RULES.entries()) {
    for (const [index, before] of (was.found[rule] ?? []).entries()) {
      const after = now.found[rule]?.[index] ?? before;
      if (after !== before && alike?.(before, after, clocks) === false) return [before, after];
    }
  }
  return undefined;
}

const maskNamed = guarded("replay-noise", ({ text, patterns }: { text: string; patterns: string[] }): Quiet => {
  const quiet: Quiet = { text, found: {} };
  for (const source of patterns) {
    const matcher = compileRegex(source).matcher(quiet.text);
    const [kept, found]: [string[], string[]] = [[], []];
    let from = 0;
    while (matcher.find()) {
      if (matcher.end() === matcher.start()) continue;
      kept.push(quiet.text.slice(from, matcher.start()));
      found.push(quiet.text.slice(matcher.start(), matcher.end()));
      from = matcher.end();
    }
    quiet.text = [...kept, quiet.text.slice(from)].join("<ignored>");
    // A model repeats the number of "order 1234" without the word.
    quiet.found[`named ${source}`] = found.flatMap((match) => match.split(/[\s:="',#]+/));
  }
  return quiet;
});
