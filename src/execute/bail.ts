import { isValidTrial, reachesMean, reachesRate } from "../results/derive.js";
import type { TrialResult } from "../results/types.js";
import type { PlannedCase, PlannedTrial } from "../store/manifest.js";
import type { Scheduler } from "./scheduler.js";

/** Stops the run at the first case that can no longer pass. */
export function bailer(scheduler: Scheduler): (planned: PlannedTrial, result: TrialResult) => void {
  const misses = new Map<PlannedCase, TrialResult[]>();
  return ({ entry, confirm }, result) => {
    const counts = entry.repeat === 1 ? result.status !== "SKIP" : isValidTrial(result);
    if (entry.identity.configuration !== "with_skill" || confirm || result.status === "PASS" || !counts) return;
    const missed = [...(misses.get(entry) ?? []), result];
    misses.set(entry, missed);
    if (canStillPass(entry, missed)) return;
    scheduler.stop({ kind: "bail", message: `--bail: the case ${entry.identity.case_id} did not pass` });
  };
}

/** Supposes that every other trial is perfect. */
function canStillPass({ repeat, min_pass_rate, min_mean_score }: PlannedCase, missed: TrialResult[]): boolean {
  const others = repeat - missed.length;
  if (min_mean_score === undefined) return reachesRate(others, repeat, min_pass_rate);
  const perfect = Array.from({ length: others }, () => ({ status: "PASS", score: 1 }) as const);
  return reachesMean([...missed, ...perfect], min_mean_score);
}
