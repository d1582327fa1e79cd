import { sampleTrials } from "../store/results/derive.js";
import { isComparable } from "../store/results/times.js";
import type { CaseResult, RunResult, TrialResult } from "../store/results/types.js";
import { countTokens } from "../store/results/usage.js";
import { type Cause, findCause, type Parts, timeParts, tokenParts } from "./cause.js";
import { bothSides, type CasePair, type Sides } from "./pairs.js";
import { mean, median, sum } from "./stats/describe.js";
import { type Samples, shuffleInterval } from "./stats/shuffle-interval.js";
import { SECOND_LOOK_LEVEL } from "./stats/tails.js";
import type { Bounds } from "./stats/wilson.js";

/** Time, tokens or cost in two runs, from each shared case's median trial. */
export interface Measure extends Change {
  /** How many cases have a measurement on both sides. `old` and `new` are their sums. */
  measured: number;
  /** The geometric mean of new / old over the cases. */
  ratio: number | null;
  /** The ratio's 95% interval. Null with too few cases and repeats to test. */
  interval: Bounds | null;
  /** What the interval rests on: one median a case, or every trial. */
  evidence: "cases" | "repeats" | null;
  /** Null where there is no interval: a change that could not be tested may be of any size. */
  within_noise: boolean | null;
  /** Timeouts first, then the largest change. */
  cases: CaseMeasure[];
}

interface Change extends Sides<number | null> {
  change_percent: number | null;
  cause: Cause | null;
}

export interface CaseMeasure extends Change {
  case_id: string;
  /** The number of trials that timed out. They are left out of the medians. */
  timeouts: Sides<number>;
  /** What the first timed-out trial was waiting for, taken from the new run if it has one. */
  waiting_on?: string;
}

export interface Measures {
  duration_ms: Measure;
  /** Null where a run has no such figures. */
  tokens: Measure | null;
  cost_usd: Measure | null;
}

type Figure = (trial: TrialResult) => number | undefined;

/** `runs` are the runs that the pairs come from. */
export function measureCases(pairs: CasePair[], runs: RunResult[], tokensKnown: boolean): Measures {
  const hasModel = runs.some(({ scripted }) => scripted !== "reference");
  const ifAny = (found: Measure): Measure | null => (found.old || found.new ? found : null);
  return {
    duration_ms: measure(
      pairs,
      runs.length === 1 ? timeSideBySide(pairs) : (trial) => trial.duration_ms,
      timeParts(hasModel),
    ),
    tokens: tokensKnown ? ifAny(measure(pairs, countTokens, tokenParts)) : null,
    cost_usd: ifAny(measure(pairs, (trial) => trial.cost_usd)),
  };
}

/** A trial that was reused on one side alone met another hour's machine and provider, so its time says nothing. */
function timeSideBySide(pairs: CasePair[]): Figure {
  const [old, now] = (["old", "new"] as const).map(
    (side) => new Set(pairs.flatMap((pair) => sampleTrials(pair[side]).map(({ reused_from }) => reused_from))),
  );
  return ({ reused_from, duration_ms }) => (old?.has(reused_from) && now?.has(reused_from) ? duration_ms : undefined);
}

/** Null if a value is missing, or if it grew from 0. */
export function percentChange({ old, new: now }: Sides<number | null>): number | null {
  if (old === null || now === null) return null;
  if (old === 0) return now === 0 ? 0 : null;
  return ((now - old) * 100) / old;
}

function measure(pairs: CasePair[], figure: Figure, parts: Parts = () => undefined): Measure {
  const values = (trials: TrialResult[]): number[] =>
    trials.filter(isComparable).flatMap((trial) => figure(trial) ?? []);
  const typical = (trials: TrialResult[]): number | null => {
    const known = values(trials);
    return known.length > 0 ? median(known) : null;
  };
  const rows = pairs.map((pair) => {
    const trials = bothSides<CaseResult, TrialResult[]>(pair, sampleTrials);
    return {
      pair,
      trials,
      ended: bothSides(trials, (side) => side.filter(isComparable)),
      ...bothSides(trials, typical),
    };
  });
  const measured = rows.filter(hasBoth);
  const total = (side: "old" | "new"): number | null =>
    measured.length > 0 ? sum(measured.map((row) => row[side] ?? 0)) : null;
  const change = (values: Sides<number | null>, ended: Sides<TrialResult[]>[]): Change => ({
    old: values.old,
    new: values.new,
    change_percent: percentChange(values),
    cause: findCause(values, ended, parts),
  });
  const cases = rows
    .map((row) => ({ case_id: row.pair.case_id, ...change(row, [row.ended]), ...timeoutsOf(row.trials) }))
    .filter((row) => hasBoth(row) || timedOut(row))
    .sort((a, b) => Number(timedOut(b)) - Number(timedOut(a)) || distance(b) - distance(a));
  return {
    measured: measured.length,
    ...change(
      { old: total("old"), new: total("new") },
      measured.map((row) => row.ended),
    ),
    ...typicalRatio(pairs.map((pair) => bothSides(pair.samples, values))),
    cases,
  };
}

type Ratio = Pick<Measure, "ratio" | "interval" | "evidence" | "within_noise">;

/** Tests the cases' medians first. If they are too few or show no change, tests the individual trials. */
export function typicalRatio(samples: Samples[]): Ratio {
  const byCase = ratioOf(
    samples.map((entry) => bothSides(entry, (side) => [median(side)])),
    "cases",
  );
  if (byCase.within_noise === false || samples.every((entry) => entry.old.length + entry.new.length <= 2))
    return byCase;
  const byRepeat = ratioOf(samples, "repeats", byCase.interval ? SECOND_LOOK_LEVEL : undefined);
  const better = byCase.interval ? byRepeat.within_noise === false : byRepeat.interval !== null;
  return better ? byRepeat : byCase;
}

function ratioOf(samples: Samples[], evidence: Measure["evidence"], level?: number): Ratio {
  const logs = samples
    .map((entry) => bothSides(entry, (side) => side.filter((value) => value > 0).map(Math.log)))
    .filter((entry) => entry.old.length > 0 && entry.new.length > 0);
  const ratio = logs.length > 0 ? Math.exp(mean(logs.map((entry) => mean(entry.new) - mean(entry.old)))) : null;
  const bounds = shuffleInterval(logs, level);
  if (!bounds) return { ratio, interval: null, evidence: null, within_noise: null };
  return {
    ratio,
    interval: { low: Math.exp(bounds.low), high: Math.exp(bounds.high) },
    evidence,
    // Sums of the same logarithms in another order may differ in their last digits.
    within_noise: bounds.low <= 1e-12 && bounds.high >= -1e-12,
  };
}

function timeoutsOf(trials: Sides<TrialResult[]>): Pick<CaseMeasure, "timeouts" | "waiting_on"> {
  const timedOutTrials = bothSides(trials, (side) => side.filter((trial) => trial.error_kind === "timeout"));
  return {
    timeouts: bothSides(timedOutTrials, (side) => side.length),
    waiting_on: (timedOutTrials.new[0] ?? timedOutTrials.old[0])?.pending?.on,
  };
}

export function timedOut({ timeouts }: CaseMeasure): boolean {
  return timeouts.old + timeouts.new > 0;
}

function hasBoth(values: Sides<number | null>): boolean {
  return values.old !== null && values.new !== null;
}

function distance(values: Sides<number | null>): number {
  return Math.abs((values.new ?? 0) - (values.old ?? 0));
}
