import { UsageError } from "../errors/problems.js";
import { trialTime } from "../results/times.js";
import { mean } from "../stats/describe.js";
import { caseId, caseKey, type Manifest, type PlannedTrial, plannedTrials } from "../store/manifest.js";
import { readRun } from "../store/read.js";
import { latestRun } from "./earlier.js";
import type { Target } from "./job.js";
import { storedTrials } from "./reuse.js";

/** Milliseconds by `caseKey`. */
type Durations = Map<string, number>;

/** By case id, the longest trial of the latest run. It is only a hint, so a run that cannot be read stops nothing. */
export function lastDurations(target: Target): Map<string, number> {
  const longest = new Map<string, number>();
  try {
    const last = latestRun(target);
    for (const { planned, result } of last ? storedTrials(last.dir, plannedTrials(last.manifest)) : [])
      longest.set(caseId(planned), Math.max(longest.get(caseId(planned)) ?? 0, trialTime(result)));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
  }
  return longest;
}

/**
 * Longest cases first, so that none is left running alone at the end; one with no known duration may be long.
 * A case's configurations take turns, so that a provider's slow hour falls on all alike.
 */
export function startOrder(trials: PlannedTrial[], longest: Map<string, number>): PlannedTrial[] {
  const position = new Map([...new Set(trials.map(caseId))].map((id, index) => [id, index]));
  const duration = (planned: PlannedTrial): number => longest.get(caseId(planned)) ?? Number.MAX_SAFE_INTEGER;
  const place = (planned: PlannedTrial): number => position.get(caseId(planned)) ?? 0;
  return trials.toSorted((a, b) => duration(b) - duration(a) || place(a) - place(b) || a.trial - b.trial);
}

/**
 * The folders of one shard's trials: each trial, longest first, goes to the shard that has the least so far.
 * `first` turns the shards, so that many small suites do not all begin on the same one.
 */
export function assignShard(
  manifest: Manifest,
  { index, count }: { index: number; count: number },
  timings: string | undefined,
  first: number,
): string[] {
  const durations = timings === undefined ? new Map<string, number>() : readTimings(timings);
  const usual = durations.size > 0 ? mean([...durations.values()]) : 1;
  const units = new Map<string, { dirs: string[]; ms: number }>();
  for (const planned of plannedTrials({ cases: manifest.cases })) {
    // An old skill's trial stays with the current one's, so that one machine's faults do not read as a change.
    const key = manifest.info.against ? `${caseId(planned)}/${planned.trial}` : planned.dir;
    const { dirs, ms } = units.get(key) ?? { dirs: [], ms: 0 };
    const own = Math.max(1, durations.get(caseKey(planned.entry)) ?? usual);
    units.set(key, { dirs: [...dirs, planned.dir], ms: ms + own });
  }
  // By code unit: a locale could differ between machines.
  const weighed = [...units].sort(([keyA, a], [keyB, b]) => b.ms - a.ms || (keyA < keyB ? -1 : 1));
  const loads = Array.from({ length: Math.min(count, weighed.length) }, () => 0);
  return weighed.flatMap(([, { dirs, ms }]) => {
    const lightest = loads.indexOf(Math.min(...loads));
    loads[lightest] = (loads[lightest] as number) + ms;
    return (lightest + first) % count === index - 1 ? dirs : [];
  });
}

function readTimings(file: string): Durations {
  const results = readRun(file).result.case_results;
  return new Map(results.map((result) => [caseKey({ identity: result }), trialTime(result)]));
}
