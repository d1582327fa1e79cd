import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { tryTo } from "../../base/files/try-to.js";
import { listInputs } from "../../plan/changes.js";
import { WATCHED } from "../../plan/fingerprint.js";
import { findVariant, type Plan } from "../../plan/plan.js";
import type { Evidence } from "../../play/evidence.js";
import { listHollow } from "../../play/workspace/outside.js";
import { caseId, caseKey, type RunFolder } from "../../store/manifest.js";
import { isOverrun } from "../../store/results/derive.js";
import { groupBy } from "../../store/results/group-by.js";
import { changedInputs } from "../../store/results/identity.js";
import type { StoredTrial } from "../../store/trials.js";
import { readWitness } from "../../store/witness.js";
import { readOutside } from "../../store/workspace-state.js";
import { hasOpenJudge, isModelJudge, readsWorkspace } from "../../suite/case-rules.js";
import type { Case } from "../../suite/types.js";
import { witnessInterest } from "../../suite/witness-interest.js";
import type { PerformTrial } from "../batch.js";
import { grade } from "../grade.js";
import { needsStoredGit, withStoredEvidence } from "./rebuild.js";
import { hasAnswer, obstacleToGrading, type Regrading, regradeStored } from "./trial.js";

/**
 * For `--changed`: grades a stored trial again if only the checks differ, and else has the agent play. A case is
 * regraded whole or not at all, because playing only some of its trials again would keep a biased sample.
 */
export function regradeOrPlay(plan: Plan, folder: RunFolder, play: PerformTrial): PerformTrial {
  const { players, variants, regradable } = plan;
  const regrading: Regrading = {
    players,
    variants,
    source: folder,
    oldSkillLost: false,
    stale: new Map(),
    sameChecks: new Set(),
  };
  const cases = new Map(players.suite.cases.map((testCase) => [testCase.id, testCase]));
  const entries = new Map(folder.manifest.cases.map((entry) => [caseKey(entry), entry]));
  // Only the tracer sees what no check had asked about.
  const isWitnessed = (testCase: Case, { runDir, planned: { dir, entry } }: StoredTrial): boolean => {
    const changed = changedInputs(listInputs(entry), listInputs(entries.get(caseKey(entry))), ["checks"]);
    if (!witnessInterest(testCase) || !changed.some(({ name }) => name === WATCHED)) return true;
    return tryTo(() => readWitness(join(runDir, dir)))?.source === "tracer";
  };
  const canRegrade = (testCase: Case, stored: StoredTrial): boolean => {
    const { halted, stopped_early, changed_files = [] } = stored.result;
    if (stopped_early) return false;
    if (!hasAnswer(stored.result)) return isOverrun(stored.result) || halted === true;
    const lacksFiles =
      readsWorkspace(testCase) && (players.request.workspace || changed_files.some((file) => !file.stored));
    return !lacksFiles && isWitnessed(testCase, stored) && obstacleToGrading(regrading, testCase, stored) === undefined;
  };
  const whole = groupBy([...regradable.values()], ({ planned }) => caseId(planned)).filter(([id, trials]) =>
    trials.every((stored) => canRegrade(cases.get(id) as Case, stored)),
  );
  // Only a rebuilt workspace shows whether the stored history fits set-up, and what a judge needs from outside it.
  const canRebuild = async (testCase: Case, trials: StoredTrial[]): Promise<boolean> => {
    const answered = trials.filter(({ result }) => hasAnswer(result));
    const atRisk = hasOpenJudge(testCase) ? answered.filter(lostContent) : [];
    const first = answered.find(({ result }) => needsStoredGit(testCase, result)) ?? answered[0];
    const needsTry = first && (hasOpenJudge(testCase) || needsStoredGit(testCase, first.result));
    const members = testCase.judges.members.filter((judge) => !isModelJudge(judge));
    const unpaid = { ...testCase, judges: { ...testCase.judges, members } };
    for (const stored of new Set(needsTry ? [first, ...atRisk] : [])) {
      const variant = findVariant(variants, stored.planned.entry.identity.configuration);
      const dir = mkdtempSync(join(players.inputs.freezer.dir, "rehearsal-"));
      const attempt = { players, testCase, variant, dir, onActivity() {} };
      const rehearse = async (evidence: Evidence): Promise<void> => {
        if (atRisk.includes(stored)) await grade({ ...attempt, testCase: unpaid }, evidence);
      };
      if (await withStoredEvidence(attempt, stored, players.engine.name, rehearse).catch(() => true)) return false;
    }
    return true;
  };
  const [trialsById, fits] = [new Map(whole), new Map<string, Promise<boolean>>()];
  return async (planned, start) => {
    const id = caseId(planned);
    const [testCase, trials] = [cases.get(id) as Case, trialsById.get(id)];
    // Confirming trials are fresh ones, since the cases that got worse may be others under the new checks.
    const stored = planned.confirm ? undefined : regradable.get(planned.dir);
    if (!trials || !stored) return play(planned, start);
    if (!fits.has(id)) fits.set(id, canRebuild(testCase, trials));
    if (!(await fits.get(id))) return play(planned, start);
    const task = { testCase, stored, planned, runDir: folder.dir, onActivity: start.onActivity };
    return (await regradeStored(regrading, task)) ?? play(planned, start);
  };
}

/** Whether the agent left something outside its workspace that cannot be put back whole. */
function lostContent({ runDir, planned }: StoredTrial): boolean {
  const outside = tryTo(() => readOutside(join(runDir, planned.dir)));
  return outside !== undefined && (!outside.whole || listHollow(outside).length > 0);
}
