import { shortPath } from "../base/errors/problems.js";
import { plural } from "../base/text/printable.js";
import { REFERENCE } from "../engines/built-in.js";
import { listCaseTrials, plannedTrials, type RunFolder } from "../store/manifest.js";
import { deriveCase } from "../store/results/derive.js";
import { readTrial } from "../store/store.js";
import { storedTrials } from "../store/trials.js";
import { resolveSuite } from "./chosen.js";
import type { EarlierRuns } from "./earlier.js";
import { unmarkId } from "./old-cases.js";
import type { Request } from "./request.js";
import { noRunYet } from "./resume.js";
import { nameTarget, retarget, type Target } from "./targets.js";

/** The targets with only the cases whose last result is a FAIL or an ERROR. A target that has none is left out. */
export function failedTargets(targets: Target[], earlier: EarlierRuns, request: Request): Target[] {
  const notify = (level: "info" | "warning", message: string): void =>
    request.host.listener({ type: "notice", level, message });
  if (targets.every((target) => earlier.ofTarget(target).next().done)) throw noRunYet("--only-failed", targets);
  return targets.flatMap((target) => {
    const last: RunFolder | undefined = earlier.ofTarget(target).next().value;
    if (!last) {
      notify("warning", `${nameTarget(target)} has no run yet, so --only-failed leaves it out. --changed runs it.`);
      return [];
    }
    const left = plannedTrials(last.manifest).filter((planned) => !readTrial(last.dir, planned)).length;
    if (left > 0) {
      const what = `the ${plural(left, "trial")} that it never finished`;
      notify(
        "warning",
        `${shortPath(last.dir)} is partial, and --only-failed leaves out ${what}. --changed runs those.`,
      );
    }
    const scripted = target.choices.offline || target.choices.replay || target.requested.engine === REFERENCE;
    // A live run ignores scripted results: a scripted pass must not hide a live failure, and a scripted failure is no
    // reason to pay for a model.
    const only = failedCases(target, earlier, (run) => scripted || !run.manifest.info.scripted);
    const staysScripted = only.length === 0 && !scripted && !target.choices.record && last.manifest.info.scripted;
    const { engine, model, provider, offline, replay } = last.manifest.choices;
    const choices = staysScripted
      ? {
          ...target.choices,
          engine: engine ?? last.manifest.info.engine_name,
          model,
          provider,
          offline,
          replay,
          only: failedCases(target, earlier, () => true),
        }
      : { ...target.choices, only };
    if (choices.only.length === 0) {
      notify("info", `${shortPath(last.dir)} has no failed case to run again.`);
      return [];
    }
    if (staysScripted)
      notify("warning", `These failures are of a scripted run (${shortPath(last.dir)}), so they run scripted again.`);
    return [retarget(target, choices, resolveSuite(target.suite, choices, request))];
  });
}

/** The ids of the selected cases whose latest result with the skill is a FAIL or an ERROR. A SKIP is not a result. */
function failedCases(target: Target, earlier: EarlierRuns, counts: (run: RunFolder) => boolean): string[] {
  const last: RunFolder | undefined = earlier.ofTarget(target).next().value;
  const { against, acceptCaseEdits } = target.choices;
  const old = (against !== undefined && !acceptCaseEdits && last?.manifest.info.against?.old_cases) || [];
  const open = new Set([...target.suite.cases.map(({ id }) => id), ...old]);
  const failed: string[] = [];
  for (const run of earlier.ofTarget(target)) {
    if (open.size === 0) break;
    for (const entry of counts(run) ? run.manifest.cases : []) {
      const { case_id, configuration } = entry.identity;
      if (configuration !== "with_skill" || !open.has(case_id)) continue;
      const trials = storedTrials(run.dir, listCaseTrials(entry)).map(({ result }) => result);
      const status = trials.length > 0 ? deriveCase({ ...entry, trials }).status : "SKIP";
      const expectedTrials = run.manifest.info.against?.adaptive?.round ?? entry.repeat;
      // Look further back after a PASS with trials missing, as in a shard or a stopped run. Those may have failed
      // before.
      if (status === "SKIP" || (status === "PASS" && trials.length < expectedTrials)) continue;
      open.delete(case_id);
      if (status !== "PASS") failed.push(old.includes(case_id) ? unmarkId(case_id) : case_id);
    }
  }
  return failed;
}
