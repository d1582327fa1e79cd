import type { Levels } from "./alarms.js";
import { sum } from "./describe.js";
import { type Paired, permutationTest } from "./permutation.js";
import { significant } from "./tails.js";

export const DEFAULT_ROUNDS = 6;

/** With fewer trials a side, no sign of a drop says too little to stop on. */
const FEWEST_TRIALS = 20;
/** A gain this unlikely by chance is worth another round. */
const PROMISING_GAIN = 0.1;

/** Where a run that goes in rounds has got to. Each round adds one trial a side to every case. */
export interface Rounds {
  /** From 1. */
  round: number;
  /** The most that there may be. */
  rounds: number;
  /** This run's part of the command's false alarms, from 0 to 1. */
  share: number;
}

/**
 * The p-values that count in this round. They grow with the round, and over all rounds add up to those of one test,
 * so looking again and again raises no more false alarms, whatever the suite.
 */
export function roundLevels({ round, rounds, share }: Rounds, { drop, gain }: Levels): Levels {
  const part = (2 * round) / (rounds * (rounds + 1));
  return { drop: drop * share * part, gain: gain * part };
}

/** Whether to pay for another round. Stopping without a change can miss one, but can raise no false alarm. */
export function needsAnotherRound(cases: Paired[], { round, rounds }: Rounds, levels: Levels): boolean {
  const { drop, gain } = permutationTest(cases);
  if (round >= rounds || cases.length === 0 || significant(drop, levels.drop) || significant(gain, levels.gain))
    return false;
  const trials = sum(cases.map((entry) => Math.min(entry.old.valid, entry.new.valid)));
  // A real drop grows clearer with each round, so more is asked of it. The curve was chosen by simulation.
  return trials < FEWEST_TRIALS || drop <= 0.6 / round ** 0.8 || gain <= PROMISING_GAIN;
}
