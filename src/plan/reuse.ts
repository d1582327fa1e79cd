import { caseKey, type Manifest, type PlannedCase, type RunFolder, trialsOf } from "../store/manifest.js";
import { type StoredTrial, storedTrials } from "../store/trials.js";
import { bothExact, differIn, variantChanges } from "./changes.js";
import { needsRun } from "./resume.js";

/**
 * For `--changed`: the newest stored result of the same case on the same variant, by the planned trial's folder. `runs`
 * are newest first. After an error it looks further back. After a timeout it does not, and the trial runs again.
 */
export function reusableTrials(
  today: Manifest,
  runs: Iterable<RunFolder>,
  format1Suffices: (entry: PlannedCase, stored: Manifest) => boolean,
): Map<string, StoredTrial> {
  const confirm = today.info.against?.confirm;
  const wanted = new Map(today.cases.map((entry) => [caseKey(entry), trialsOf({ ...entry, confirm })]));
  const reusable = new Map<string, StoredTrial>();
  for (const { dir, manifest } of runs) {
    if (variantChanges(manifest, today).length > 0) continue;
    for (const was of manifest.cases) {
      const open = wanted.get(caseKey(was)) ?? [];
      const entry = open[0]?.entry;
      const [before, now] = [was.identity.fingerprint, entry?.identity.fingerprint];
      if (!entry || differIn(["inputs", "checks", "skill", "variables"], before, now)) continue;
      if (!bothExact(before, now) && !format1Suffices(entry, manifest)) continue;
      const stored = storedTrials(dir, trialsOf(was)).filter(
        ({ result }) => !needsRun(result) && !result.inputs_edited,
      );
      const missing = open.filter((trial) => {
        const last = stored.find(({ planned }) => planned.trial === trial.trial && planned.confirm === trial.confirm);
        if (last && last.result.status !== "ERROR") reusable.set(trial.dir, last);
        return !last;
      });
      // A shard, or a run that stopped early, has only some of a case's trials.
      if (missing.some((trial) => !trial.confirm)) wanted.set(caseKey(was), missing);
      else wanted.delete(caseKey(was));
    }
    if (wanted.size === 0) break;
  }
  return reusable;
}
