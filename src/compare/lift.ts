import type { RunResult } from "../results/types.js";
import { mean } from "../stats/describe.js";
import { signFlipTest } from "../stats/sign-flip.js";
import { significant } from "../stats/tails.js";
import { rateChange } from "../stats/verdict.js";
import { pairConfigurations, type TalliedCase, testableCases } from "./pairs.js";

/** What the skill adds to the baseline, on the cases with a valid trial both ways. Rates are 0–1. */
interface Lift {
  cases: number;
  with_rate: number;
  without_rate: number;
  delta: number;
  /** Of an exact sign-flip test over the cases, one-sided in the direction of `delta`. */
  p_value: number;
  significant: boolean;
  /** Cases that pass just as well without the skill. */
  no_benefit: string[];
  /** Cases that pass more often without it. */
  worse: string[];
}

/** Undefined for a run with no baseline. */
export function lift(result: RunResult): Lift | undefined {
  const cases = testableCases(pairConfigurations(result, "without_skill"));
  if (cases.length === 0) return undefined;
  const changes = cases.map(rateChange);
  const { drop, gain } = signFlipTest(changes);
  const p = Math.min(drop, gain);
  const named = (holds: (entry: TalliedCase) => boolean): string[] => cases.filter(holds).map((entry) => entry.case_id);
  return {
    cases: cases.length,
    with_rate: mean(cases.map((entry) => entry.new.passes / entry.new.valid)),
    without_rate: mean(cases.map((entry) => entry.old.passes / entry.old.valid)),
    delta: mean(changes),
    p_value: p,
    significant: significant(p),
    no_benefit: named((entry) => rateChange(entry) === 0 && entry.old.passes > 0),
    worse: named((entry) => rateChange(entry) < 0),
  };
}
