import { plural } from "../base/text/printable.js";
import type { Manifest } from "../store/manifest.js";
import { hasChanged } from "../store/results/identity.js";
import type { Fingerprint } from "../store/results/types.js";
import { alarmWeight } from "../verdict/stats/alarms.js";
import { sum } from "../verdict/stats/describe.js";
import type { Plan } from "./plan.js";

/**
 * Divides the command's false alarms among its runs. It must be done up front, because each run needs its levels to know
 * when to stop.
 */
export function shareAlarms(manifests: Manifest[], iterations: number): void {
  const weigh = (manifest: Manifest): number => (manifest.info.against ? alarmWeight(isEdited(manifest)) : 0);
  const total = sum(manifests.map(weigh)) * iterations;
  for (const manifest of manifests) {
    const cases = manifest.cases.filter(({ identity }) => identity.configuration === "old_skill").length;
    if (manifest.info.against) Object.assign(manifest.info.against, { share: weigh(manifest) / total, cases });
  }
}

/** Tells the user how many trials the runs in rounds may take. */
export function announceRounds(plans: Plan[], iterations: number): void {
  const adaptive = plans.filter(({ manifest, resumed }) => manifest.info.against?.adaptive && !resumed);
  const [first] = adaptive;
  if (!first) return;
  const perRound = sum(adaptive.map(({ manifest }) => manifest.cases.length)) * iterations;
  const most = sum(adaptive.flatMap(({ manifest }) => manifest.cases.map(({ repeat }) => repeat))) * iterations;
  const message = `--against runs ${plural(perRound, "trial")} a round, and at most ${most} in all, besides fresh trials of cases that fall.`;
  first.players.host.listener({ type: "notice", level: "info", message });
}

export function isEdited({ cases }: Manifest): boolean {
  const fingerprintOf = (side: string): Fingerprint | undefined =>
    cases.find(({ identity }) => identity.configuration === side)?.identity.fingerprint;
  return hasChanged(fingerprintOf("old_skill"), fingerprintOf("with_skill"), ["skill"]) ?? true;
}
