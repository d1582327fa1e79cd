import { isUndecided, isValidTrial } from "../store/results/derive.js";
import type { RunResult, TrialResult } from "../store/results/types.js";
import {
  bothSides,
  type CasePair,
  countAnswers,
  isGatedCase,
  pairConfigurations,
  type Sides,
  tally,
  testableCases,
  withAllTrials,
  worstCases,
} from "./pairs.js";
import type { Levels } from "./stats/alarms.js";
import { judgeCase, needsAnotherRound, ONE_ROUND, roundLevels, testErrors } from "./stats/gate.js";
import { meanMerit, permutationTest } from "./stats/permutation.js";
import { significant } from "./stats/tails.js";

/** A case with no valid trial on one side is tried this often a side before it fails the gate. */
const TRIES = 3;
/** A case that must pass once is tried this often a side, so that a flaky one seldom fails the gate. */
const TRIES_TO_PASS = 10;
/** After this many errors in its fresh trials, a case gets no more. */
const MOST_ERRORS = 6;

/** How far a run with `--against` has got. Undecided trials of the new side count as failures here. */
export interface Progress {
  levels: Levels;
  /** The cases that fell by more than chance explains, each on its own. */
  broken: string[];
  needsRound: boolean;
  /** The cases whose fall is neither shown nor cleared. */
  suspects: string[];
  /** By case, how many fresh trials each side should have in all, where that is more than it has. */
  fresh: Map<string, Sides<number>>;
  /** By case, the numbers of the old skill's stored trials that must be played again before a fall counts. */
  stale: Map<string, number[]>;
}

export function measureProgress(result: RunResult): Progress {
  const { share = 1, adaptive: rounds = ONE_ROUND, confirm = 0 } = result.against ?? {};
  const levels = roundLevels(rounds, share);
  const pairs = pairConfigurations(result, "old_skill").filter(isGatedCase);
  const [first, answers] = [worstCases(pairs), countAnswers(pairs)];
  const count = result.against?.cases ?? pairs.length;
  const states = new Map(
    worstCases(pairs.map(withAllTrials)).map((entry) => [entry.case_id, judgeCase(entry, count, share)]),
  );
  const listIn = (wanted: string): string[] => [...states].flatMap(([id, state]) => (state === wanted ? id : []));
  const broken = listIn("broken");
  const settled: Progress = { levels, broken, needsRound: false, suspects: [], fresh: new Map(), stale: new Map() };
  // A shard sees only some cases, so their sum settles nothing.
  const hasFailed =
    !result.shard &&
    (significant(permutationTest(first).drop, levels.drop) || significant(testErrors(answers), levels.errors));
  if (hasFailed || broken.length > 0) {
    // Stored trials can only call for new ones. A test that counts has none of them, so it keeps its level.
    const blamed = result.against?.trusts_stored
      ? []
      : pairs.filter((pair) => hasFailed || broken.includes(pair.case_id));
    const stale = blamed.map((pair): [string, number[]] => [pair.case_id, listStaleTrials(pair)]);
    return { ...settled, stale: new Map(stale.filter(([, trials]) => trials.length > 0)) };
  }
  if (pairs.length > 0 && needsAnotherRound(first, answers, rounds, levels)) return { ...settled, needsRound: true };
  const fell = new Set(first.flatMap((entry) => (meanMerit(entry.new) < meanMerit(entry.old) ? entry.case_id : [])));
  const fresh = pairs.flatMap((pair): [string, Sides<number>][] => {
    const isUntested = testableCases([withAllTrials(pair)]).length === 0 && pair.new.trials.length < TRIES;
    const isDoubted = doubtsStoredFailures(pair);
    if (isDoubted && freshTrials(pair).old.length === 0) return [[pair.case_id, { old: 1, new: 0 }]];
    const mayPass = !isExcusable(pair, result) && pair.new.trials.length < TRIES_TO_PASS;
    const isOpen = isUntested || isDoubted || mayPass || states.get(pair.case_id) === "suspect";
    const wanted = countFreshTrials(pair, isOpen, fell.has(pair.case_id) ? confirm : 0);
    return wanted ? [[pair.case_id, wanted]] : [];
  });
  return { ...settled, suspects: listIn("suspect"), fresh: new Map(fresh) };
}

/** A case that passes with neither skill is no regression, unless both have files that the edit may have broken. */
export function isExcusable({ old, new: now }: CasePair, { against }: RunResult): boolean {
  const { passes, valid } = tally([...old.trials, ...now.trials]);
  return !against?.ignored_files || passes > 0 || valid === 0;
}

export function freshTrials(pair: CasePair): Sides<TrialResult[]> {
  return bothSides(pair, ({ trials }) => trials.filter((trial) => trial.confirm));
}

/** The old side's trials from a run in which the new side did not play. They met another day's provider and tools. */
function listStaleTrials({ old, new: now }: CasePair): number[] {
  const shared = new Set([undefined, ...now.trials.map(({ reused_from }) => reused_from)]);
  return old.trials.filter(({ reused_from }) => !shared.has(reused_from)).map(({ trial }) => trial);
}

/** A stored old side that only failed may have had a bad night, and would then excuse a case that the edit broke. */
function doubtsStoredFailures(pair: CasePair): boolean {
  const isStored = ({ reused_from }: TrialResult): boolean => reused_from !== undefined;
  const { old, new: now } = pair.samples;
  const fresh = tally(freshTrials(pair).old);
  const hasOnlyFailed = tally([...old, ...pair.new.trials]).passes === 0;
  return old.every(isStored) && !now.some(isStored) && hasOnlyFailed && fresh.passes === fresh.valid;
}

function countFreshTrials(pair: CasePair, isOpen: boolean, fewest: number): Sides<number> | undefined {
  const fresh = freshTrials(pair);
  if (Math.min(fresh.old.length, fresh.new.length) < fewest)
    return bothSides(fresh, ({ length }) => Math.max(length, fewest));
  const errors = [...fresh.old, ...fresh.new.filter((trial) => !isUndecided(trial))].filter(
    (trial) => !isValidTrial(trial),
  );
  if (!isOpen || errors.length >= MOST_ERRORS) return undefined;
  // Most suspects are cleared by one pass of the new side, so that trial goes first and alone.
  if (fresh.new.length === 0) return { old: 0, new: 1 };
  const next = fresh.new.length + Math.ceil(pair.new.trials.length / 4);
  return { old: next, new: next };
}
