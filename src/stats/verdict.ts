import { mean, sum } from "./describe.js";
import { holm } from "./holm.js";
import { newcombe, type Share } from "./newcombe.js";
import { type Paired, permutationTest, type Tally, worstCaseTest } from "./permutation.js";
import { significant } from "./tails.js";

export type VerdictName = "regressed" | "improved" | "unchanged" | "inconclusive";

/** In points of pass rate. */
export const DEFAULT_MARGIN = 10;

/** With a confirmation three tests can raise the alarm, so they share the 5%. */
export const LEVELS = { alone: 0.05, first: 0.02, freshTogether: 0.01, freshWorstCase: 0.02 };

const MOST_REPEATS = 1000;

interface Decision {
  verdict: VerdictName;
  /** Rates are 0–1 and weigh every case alike. Null with no case to test. */
  old_rate: number | null;
  new_rate: number | null;
  p_drop: number;
  p_gain: number;
  /** The one-sided 95% bound on `new_rate − old_rate`. */
  lower_bound: number | null;
  /** On `inconclusive`: about how many repeats would settle it, if the rates held. Null if no number would. */
  repeats_needed: number | null;
  /** For each case, Holm-adjusted. */
  case_p_drop: number[];
  case_p_gain: number[];
}

/** Every case has valid trials on both sides. `margin` is in points; `level` is the accepted rate of false alarms. */
export function decide(cases: Paired[], margin: number, level: number = LEVELS.alone): Decision {
  const { drop, gain } = permutationTest(cases);
  const each = cases.map((entry) => permutationTest([entry]));
  const caseDrops = holm(each.map((tails) => tails.drop));
  const brokenCase = caseDrops.some((p) => significant(p));
  const before = share(cases.map((entry) => entry.old));
  const after = share(cases.map((entry) => entry.new));
  const bound = cases.length > 0 ? newcombe(after, before).low : null;
  const inOrder: [VerdictName, boolean][] = [
    ["regressed", significant(drop, level)],
    ["improved", significant(gain) && !brokenCase],
    ["unchanged", bound !== null && bound >= -margin / 100 && !brokenCase],
  ];
  const verdict = inOrder.find(([, holds]) => holds)?.[0] ?? "inconclusive";
  const open = verdict === "inconclusive" && bound !== null && !brokenCase;
  return {
    verdict,
    old_rate: bound === null ? null : before.rate,
    new_rate: bound === null ? null : after.rate,
    p_drop: drop,
    p_gain: gain,
    lower_bound: bound,
    repeats_needed: open ? repeatsNeeded(before, after, cases.length, margin) : null,
    case_p_drop: caseDrops,
    case_p_gain: holm(each.map((tails) => tails.gain)),
  };
}

/** Tests fresh trials of the cases that looked worse: together, for a broad loss, and singly, for one broken case. */
export function confirmDrop(fresh: Paired[]): { confirmed: boolean; p_together: number; p_worst_case: number } {
  const together = permutationTest(fresh).drop;
  const worstCase = worstCaseTest(fresh);
  return {
    confirmed: significant(together, LEVELS.freshTogether) || significant(worstCase, LEVELS.freshWorstCase),
    p_together: together,
    p_worst_case: worstCase,
  };
}

export function rateChange(entry: Paired): number {
  return entry.new.passes / entry.new.valid - entry.old.passes / entry.old.valid;
}

/** Cases weigh alike, so errors that thin out the hard cases cannot raise the rate. Equal repeats give passes/trials. */
function share(tallies: Tally[]): Share {
  return {
    rate: mean(tallies.map(({ passes, valid }) => passes / valid)),
    trials: tallies.length ** 2 / sum(tallies.map(({ valid }) => 1 / valid)),
  };
}

function repeatsNeeded(before: Share, after: Share, cases: number, margin: number): number | null {
  const made = Math.round(Math.min(before.trials, after.trials) / cases);
  for (let repeats = made + 1; repeats <= MOST_REPEATS; repeats++) {
    const trials = repeats * cases;
    const { low, high } = newcombe({ rate: after.rate, trials }, { rate: before.rate, trials });
    if (low >= -margin / 100 || high < 0) return repeats;
  }
  return null;
}
