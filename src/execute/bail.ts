import { isValidTrial, reachesRate } from "../results/derive.js";
import type { TrialResult } from "../results/types.js";
import type { PlannedCase, PlannedTrial } from "../store/manifest.js";
import type { Scheduler } from "./scheduler.js";

/** Stops the run at the first case that can no longer pass. */
export function bailer(scheduler: Scheduler): (planned: PlannedTrial, result: TrialResult) => void {
  const misses = new Map<PlannedCase, number>();
  return ({ entry, confirm }, result) => {
    const counts = entry.repeat === 1 ? result.status !== "SKIP" : isValidTrial(result);
    if (entry.identity.configuration !== "with_skill" || confirm || result.status === "PASS" || !counts) return;
    const missed = (misses.get(entry) ?? 0) + 1;
    misses.set(entry, missed);
    if (reachesRate(entry.repeat - missed, entry.repeat, entry.min_pass_rate)) return;
    scheduler.stop({ kind: "bail", message: `--bail: the case ${entry.identity.case_id} did not pass` });
  };
}
