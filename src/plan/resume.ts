import { shortPath, UsageError } from "../errors/problems.js";
import type { TrialResult } from "../results/types.js";
import { caseKey, type Manifest, type RunFolder } from "../store/manifest.js";
import { liveOwner, OWNER } from "../store/owner.js";
import { listOf } from "../text/printable.js";
import { engineChanges } from "./fingerprint.js";

/** A timeout is a result; any other error says nothing about the skill. */
export function needsRun(trial: TrialResult | undefined): boolean {
  return trial === undefined || (trial.error_kind !== undefined && trial.error_kind !== "timeout");
}

export function requireResumable({ dir, manifest }: RunFolder, today: Manifest): void {
  const changes = planChanges(manifest, today);
  if (changes.length > 0) {
    throw new UsageError(
      `Cannot resume ${shortPath(dir)}: ${changes.join("; ")}.\nTo keep the results that still hold, use --changed.`,
    );
  }
  const pid = liveOwner(dir);
  if (pid !== undefined) {
    throw new UsageError(
      `Cannot resume ${shortPath(dir)}: process ${pid} is still running it. If that is not skill-up, delete ${OWNER} there.`,
    );
  }
}

/** In words, why two plans' trials cannot share a run. */
export function planChanges(before: Manifest, after: Manifest): string[] {
  const old = new Map(before.cases.map((entry) => [caseKey(entry), entry]));
  const now = new Map(after.cases.map((entry) => [caseKey(entry), entry]));
  const reasons = new Map<string, Set<string>>();
  const note = (reason: string, id: string): void =>
    void reasons.set(reason, (reasons.get(reason) ?? new Set()).add(id));
  let skillChanged = false;
  for (const [key, { identity }] of old) if (!now.has(key)) note("cases were removed", identity.case_id);
  for (const [key, { identity, repeat, min_pass_rate }] of now) {
    const was = old.get(key);
    const [a, b] = [was?.identity.fingerprint, identity.fingerprint];
    if (!was) note("cases or configurations were added", identity.case_id);
    else if (a?.inputs !== b?.inputs || a?.checks !== b?.checks || was.min_pass_rate !== min_pass_rate) {
      note("cases changed", identity.case_id);
    } else if (was.repeat !== repeat) note("the number of repeats changed", identity.case_id);
    skillChanged ||= was !== undefined && a?.skill !== b?.skill;
  }
  const shard = (manifest: Manifest): string => JSON.stringify(manifest.choices.shard);
  return [
    ...(skillChanged ? ["the skill's files changed"] : []),
    ...[...reasons].map(([reason, ids]) => `${reason} (${listOf([...ids])})`),
    ...engineChanges(before.engine, after.engine),
    ...(shard(before) === shard(after) ? [] : ["the shard changed"]),
  ];
}
