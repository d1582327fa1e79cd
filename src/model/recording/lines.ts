import type { MeasuredNoise } from "../../store/recording.js";
import { fillsOf, formOf, shapeOf } from "./forms.js";
import type { NoiseRules } from "./noise.js";
import { ANY_TIME, isNear, isUnixTime, movedWithClock } from "./times.js";

/** A recorded id or time, and the one that this attempt has in its place. */
export type Swap = [recorded: string, actual: string];

/** A line with marks in place of its times and durations. */
interface MaskedLine {
  text: string;
  times: string[];
  durations: string[];
}

const DURATIONS = [
  String.raw`(?<=\b(?:in|took|after|elapsed|duration|time|real|user|sys):?\s{1,8}|[(\t])(?:(?:\d{1,4}m)?\d{1,9}\.\d+ ?(?:m?s|sec(?:ond)?s?)|\d{1,9} ?ms)\b`,
  // As `time` and `prove` print them, and as npm does from one second on.
  String.raw`\b\d{1,4}\.\d\d(?= ?(?:c?usr|c?sys|CPU|user|system)\b)|\b\d{1,4}(?= wallclock)`,
  String.raw`(?<=(?:packages?|up to date) in )\d{1,3}[ms]\b`,
];
const DURATION = new RegExp(DURATIONS.join("|"), "gi");
/** A duration of fewer steps of its last digit is often equal in two plays by chance. */
const COARSE_STEPS = 100;
/** So is one that is mostly a fixed wait. */
const DURATION_TOLERANCE = 0.05;

function maskLine(line: string, { clocks, preparedClocks = [], given }: NoiseRules, farToo = true): MaskedLine {
  const [times, durations]: [string[], string[]] = [[], []];
  const text = line
    .replace(ANY_TIME, (time) => {
      if (!isNear(time, [...clocks, ...preparedClocks]) && (!farToo || isUnixTime(time))) return time;
      times.push(time);
      return "<time>";
    })
    .replace(DURATION, (duration) => {
      if (given?.includes(duration.toLowerCase())) return duration;
      durations.push(duration);
      return "<duration>";
    });
  return { text, times, durations };
}

/** The line as a digest takes it. */
export function settleLine(line: string, form: string | undefined, noise: NoiseRules): string {
  return form !== undefined && fillsOf(form, maskLine(line, noise).text) ? form : maskLine(line, noise, false).text;
}

/** The values that took the place of recorded ones, or undefined if the lines differ by more than noise. */
export function compareLine(was: string, now: string, form: string | undefined, noise: NoiseRules): Swap[] | undefined {
  if (was === now) return [];
  const [before, after] = [maskLine(was, noise), maskLine(now, noise)];
  const pair = (old: string[], fresh: string[]): Swap[] => old.map((value, index) => [value, fresh[index] ?? ""]);
  const times = pair(before.times, after.times);
  const hasMoved = ([old, fresh]: Swap): boolean =>
    [noise.clocks, noise.preparedClocks].some(
      (clocks) => clocks && movedWithClock(old, fresh, form !== undefined, { ...noise, clocks }),
    );
  if (!times.every(hasMoved)) return undefined;
  if (form !== undefined) {
    const [old, fresh] = [fillsOf(form, before.text), fillsOf(form, after.text)];
    if (old && fresh) return [...times, ...pair(old, fresh)];
  }
  if (!pair(before.durations, after.durations).every(couldBeChance)) return undefined;
  if (before.text === after.text) return times;
  const [old, fresh] = [before.text, after.text].map((text) => text.split(/([^\w-]+)/)) as [string[], string[]];
  const users = pair(old, fresh).filter(([one, other]) => one !== other);
  return old.length === fresh.length && users.every((words) => noise.measured?.areUsers(...words)) ? times : undefined;
}

function couldBeChance([was, now]: Swap): boolean {
  const count = (duration: string): number => Number(duration.replace(/\D/g, ""));
  const unit = (duration: string): string => duration.replace(/^\d+m?/, "").replace(/\d/g, "0");
  if (count(was) < COARSE_STEPS) return true;
  return unit(was) === unit(now) && Math.abs(count(now) - count(was)) <= count(was) * DURATION_TOLERANCE;
}

/** Sorts by what is not a value first, so that noise does not decide the order. */
export function sortLines(lines: string[]): string[] {
  const order = (a: string, b: string): number => Number(a > b) - Number(a < b);
  return lines
    .map((line) => ({ line, shape: shapeOf(line) }))
    .sort((a, b) => order(a.shape, b.shape) || order(a.line, b.line))
    .map(({ line }) => line);
}

/** What differs between two plays' lines, as far as that can be noise. A comparison then finds what cannot. */
export function measureLines(first: string[], second: string[], noise: NoiseRules): MeasuredNoise | undefined {
  if (first.length !== second.length) return undefined;
  const agree = (one: string[], other: string[], view: (line: string) => string): boolean =>
    one.every((line, index) => view(line) === view(other[index] ?? ""));
  if (agree(first, second, String)) return undefined;
  const sorted = [sortLines(first), sortLines(second)] as const;
  const anyOrder = agree(...sorted, String) || (!agree(first, second, shapeOf) && agree(...sorted, shapeOf));
  const [was, now] = anyOrder ? sorted : [first, second];
  const forms = was.flatMap((line, index) => {
    const other = now[index] ?? "";
    const form = line === other ? undefined : formOf(maskLine(line, noise).text, maskLine(other, noise).text);
    return form === undefined ? [] : [[index + 1, form] as const];
  });
  return { any_order: anyOrder || undefined, lines: forms.length > 0 ? Object.fromEntries(forms) : undefined };
}
