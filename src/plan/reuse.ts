import { basename, join } from "node:path";
import { deriveCase } from "../results/derive.js";
import type { TrialResult } from "../results/types.js";
import {
  caseKey,
  type Manifest,
  type PlannedTrial,
  plannedTrials,
  type RunFolder,
  trialsOf,
} from "../store/manifest.js";
import { copyTrialFiles, readTrial, writeTrial } from "../store/store.js";
import { earlierRuns } from "./earlier.js";
import { engineChanges, sameFingerprint } from "./fingerprint.js";
import type { Target } from "./job.js";

export interface StoredTrial {
  runDir: string;
  planned: PlannedTrial;
  result: TrialResult;
}

/** For `--changed`: by a planned trial's folder, its last stored result, if that still stands for it. Errors never do. */
export function reusableTrials(target: Target, today: Manifest): Map<string, StoredTrial> {
  const confirm = today.info.against?.confirm;
  const wanted = new Map(today.cases.map((entry) => [caseKey(entry), trialsOf({ ...entry, confirm })]));
  const reusable = new Map<string, StoredTrial>();
  for (const { dir, manifest } of earlierRuns(target)) {
    if (wanted.size === 0) break;
    // A scripted run in between must not make the next live one pay again.
    if (manifest.info.scripted !== today.info.scripted) continue;
    const sameEngine = engineChanges(manifest.engine, today.engine).length === 0;
    for (const was of manifest.cases) {
      const open = wanted.get(caseKey(was)) ?? [];
      const stored = open.length > 0 ? storedTrials(dir, trialsOf(was)) : [];
      if (stored.length === 0) continue;
      wanted.delete(caseKey(was));
      if (!sameEngine || !sameFingerprint(was.identity.fingerprint, open[0]?.entry.identity.fingerprint)) continue;
      const missing = open.filter((trial) => {
        const last = stored.find(({ planned }) => planned.trial === trial.trial && planned.confirm === trial.confirm);
        if (last && last.result.status !== "ERROR") reusable.set(trial.dir, last);
        return !last;
      });
      // A shard, or a run that stopped early, has only some of a case's trials.
      if (missing.some((trial) => !trial.confirm)) wanted.set(caseKey(was), missing);
    }
  }
  return reusable;
}

/** Copies a stored trial into a run. */
export function carryOver(from: StoredTrial, runDir: string, planned: PlannedTrial, marks: Partial<TrialResult>): void {
  copyTrialFiles(join(from.runDir, from.planned.dir), join(runDir, planned.dir));
  writeTrial(runDir, planned, { ...from.result, ...marks, dir: planned.dir });
}

/** The mark of a trial that another run paid for. */
export function asReused({ runDir, result }: StoredTrial): Pick<TrialResult, "reused_from"> {
  return { reused_from: result.reused_from ?? basename(runDir) };
}

/** For `--only-failed`: the cases that failed or erred with the skill. */
export function failedCases({ dir, manifest }: RunFolder): string[] {
  return manifest.cases.flatMap((entry) => {
    if (entry.identity.configuration !== "with_skill") return [];
    const trials = storedTrials(dir, plannedTrials({ cases: [entry] })).map(({ result }) => result);
    const status = trials.length > 0 ? deriveCase({ ...entry, trials }).status : undefined;
    return status === "FAIL" || status === "ERROR" ? [entry.identity.case_id] : [];
  });
}

export function storedTrials(runDir: string, trials: PlannedTrial[]): StoredTrial[] {
  return trials.flatMap((planned) => {
    const result = readTrial(runDir, planned);
    return result ? [{ runDir, planned, result }] : [];
  });
}
