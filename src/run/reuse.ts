import { basename, join } from "node:path";
import { deriveCase } from "../results/derive.js";
import type { TrialResult } from "../results/types.js";
import { earlierRuns } from "./earlier.js";
import { engineChanges, sameFingerprint } from "./fingerprint.js";
import type { Target } from "./job.js";
import { caseKey, type Manifest, type PlannedTrial, plannedTrials, type RunFolder, trialsOf } from "./manifest.js";
import { copyTrialFiles, readTrial, writeTrial } from "./store.js";

export interface StoredTrial {
  runDir: string;
  planned: PlannedTrial;
  result: TrialResult;
}

/** For `--changed`: by a planned trial's folder, the stored trial that stands for it. Errors never do. */
export function reusableTrials(target: Target, today: Manifest): Map<string, StoredTrial> {
  const wanted = new Map(today.cases.map((entry) => [caseKey(entry), entry]));
  const reusable = new Map<string, StoredTrial>();
  for (const { dir, manifest } of earlierRuns(target)) {
    if (wanted.size === 0) break;
    // A scripted run in between must not make the next live one pay again.
    if (manifest.info.scripted !== today.info.scripted) continue;
    const sameEngine = engineChanges(manifest.engine, today.engine).length === 0;
    for (const was of manifest.cases) {
      const entry = wanted.get(caseKey(was));
      const stored = entry ? storedTrials(dir, trialsOf({ ...was, confirm: 0 })) : [];
      if (!entry || stored.length === 0) continue;
      wanted.delete(caseKey(entry));
      if (!sameEngine || !sameFingerprint(was.identity.fingerprint, entry.identity.fingerprint)) continue;
      for (const { trial, dir: folder } of trialsOf(entry)) {
        const match = stored.find(({ planned, result }) => planned.trial === trial && result.status !== "ERROR");
        if (match) reusable.set(folder, match);
      }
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
