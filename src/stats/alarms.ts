import { adjustDrops } from "./many-tests.js";
import { type Paired, permutationTest } from "./permutation.js";
import { significant } from "./tails.js";

/** With a confirmation three tests can raise the alarm, so they share the 5%. */
export const LEVELS = { alone: 0.05, first: 0.02, freshTogether: 0.01, freshWorstCase: 0.02 };

/** The p-values at or below which a drop and a gain count. */
export interface Levels {
  drop: number;
  gain: number;
}

/** For the first trials of a run, which a confirmation may follow. */
export function firstLevels(confirms = false): Levels {
  return { drop: confirms ? LEVELS.first : LEVELS.alone, gain: LEVELS.alone };
}

/** A run whose two sides look the same can still differ in what no digest sees, so it keeps a small share. */
export function alarmWeight(edited: boolean): number {
  return edited ? 1 : 1 / 50;
}

/** One run's old side against its new one. */
export interface RunTrials {
  cases: Paired[];
  /** Of `--confirm`: the cases that ran again, each with the first trials that picked it. */
  fresh: (Paired & { first: Paired })[];
  /** False if both sides are known to have had the same skill, cases and engine. */
  edited: boolean;
}

/** A run's p-values for a drop, allowing for all the runs under the same gate. */
export interface DropEvidence {
  /** How many runs share the gate. */
  runs: number;
  p_drop: number;
  /** Of the fresh trials: all of them, and the clearest case. 1 if there are none. */
  p_together: number;
  p_worst_case: number;
}

/**
 * Shares one gate's false alarms among runs. Most go where a drop is likeliest to be real: to the runs that were
 * edited, and among fresh trials, to those whose first trials looked worst.
 */
export function weighDrops(runs: RunTrials[]): DropEvidence[] {
  const weightOf = ({ edited }: RunTrials): number => alarmWeight(edited);
  const suspicion = (run: RunTrials, first: Paired[]): number =>
    weightOf(run) / Math.max(1e-3, permutationTest(first).drop);
  const first = adjustDrops(runs.map((run) => ({ cases: run.cases, weight: weightOf(run) })));
  const together = adjustDrops(runs.map((run) => ({ cases: run.fresh, weight: suspicion(run, run.cases) })));
  const singly = adjustDrops(
    runs.flatMap((run) => run.fresh.map((entry) => ({ cases: [entry], weight: suspicion(run, [entry.first]) }))),
  );
  return runs.map((run, index) => ({
    runs: runs.length,
    p_drop: first[index] ?? 1,
    p_together: together[index] ?? 1,
    p_worst_case: singly.splice(0, run.fresh.length).reduce((least, p) => Math.min(least, p), 1),
  }));
}

/** Fresh trials are tested together, for a broad loss, and singly, for one broken case. */
export function confirmsDrop({ p_together, p_worst_case }: DropEvidence): boolean {
  return significant(p_together, LEVELS.freshTogether) || significant(p_worst_case, LEVELS.freshWorstCase);
}
