import { rmSync } from "node:fs";
import { join } from "node:path";
import { isToolCache } from "../../base/files/caches.js";
import { findCli } from "../../engines/built-in.js";
import { readsActions } from "../../grade/checks/checks.js";
import { findBannedServer } from "../../grade/dead-bans.js";
import { vetoedStanding } from "../../grade/score.js";
import { isCurrent } from "../../plan/changes.js";
import { findVariant } from "../../plan/plan.js";
import type { RegradePlan } from "../../plan/regrade.js";
import { voidIfContaminated } from "../../play/transcript/contamination.js";
import type { Attempt } from "../../play/types.js";
import { describeUnconnected, refuseUndecidable } from "../../play/undecidable.js";
import type { Manifest, PlannedTrial } from "../../store/manifest.js";
import { GRADING_FILES } from "../../store/paths.js";
import type { Assessment, TrialResult } from "../../store/results/types.js";
import { NOT_PLAYED } from "../../store/results/usage.js";
import { decodeWarnings, encodeWarnings } from "../../store/results/warnings.js";
import { copyTrialFiles, writeTrial } from "../../store/store.js";
import { asReused, carryOver, type StoredTrial, storedTrials } from "../../store/trials.js";
import { hasGitState } from "../../store/workspace-state.js";
import {
  hasOpenJudge,
  isModelJudge,
  judgeIsShown,
  listChecks,
  needsTranscript,
  readsWorkspace,
} from "../../suite/case-rules.js";
import { filterNamed } from "../../suite/named-files.js";
import type { Case } from "../../suite/types.js";
import { witnessInterest } from "../../suite/witness-interest.js";
import type { Performed, PerformTrial } from "../batch.js";
import { gradeStored, needsStoredGit } from "./rebuild.js";
import { checksMeetRedaction } from "./redacted.js";

/** Every key that the earlier grading may have set. */
const UNGRADED = {
  score: undefined,
  threshold: undefined,
  vetoed: undefined,
  error: undefined,
  error_kind: undefined,
  undecided: undefined,
  skip_reason: undefined,
  gates: undefined,
  judge_results: undefined,
  judge_recovery: undefined,
  judge_skills: undefined,
  judge_duration_ms: undefined,
  judge_input_tokens: undefined,
  judge_output_tokens: undefined,
  judge_cost_usd: undefined,
} satisfies Record<Exclude<keyof Assessment, "status" | "grading">, undefined>;

export type Regrading = Omit<RegradePlan, "manifest">;

interface RegradeTask extends Pick<Attempt, "testCase" | "onActivity"> {
  stored: StoredTrial;
  planned: PlannedTrial;
  runDir: string;
}

/** Grades the stored trials into `runDir`. */
export function regradedTrials(plan: RegradePlan, runDir: string): PerformTrial {
  const cases = new Map(plan.players.suite.cases.map((testCase) => [testCase.id, testCase]));
  return async (planned, { onActivity }) => {
    const [stored] = storedTrials(plan.source.dir, [planned]) as [StoredTrial];
    const testCase = cases.get(planned.entry.identity.case_id);
    // A case of the old suite keeps its checks.
    if (!testCase) return { result: carryOver(stored, runDir, planned, asReused(stored, runDir)), outcome: NOT_PLAYED };
    return regradeStored(plan, { testCase, stored, planned, runDir, onActivity });
  };
}

/** If a new verdict could not be trusted, it gives nothing, and adds the case to the plan's `stale`. */
export async function regradeStored(plan: Regrading, task: RegradeTask): Promise<Performed | undefined> {
  const { players, source, variants, stale } = plan;
  const { testCase, stored, planned, runDir, onActivity } = task;
  const { case_id, configuration } = planned.entry.identity;
  if (testCase.skip !== undefined) {
    const outcome = { ...NOT_PLAYED, skip_reason: players.redactor.text(testCase.skip) };
    const result = { ...outcome, trial: planned.trial, dir: planned.dir };
    writeTrial(runDir, planned, result);
    return { result, outcome };
  }
  const refusal = hasAnswer(stored.result) && refuseUndecidable(players, testCase, source.manifest.info.engine_name);
  if (refusal) {
    // As a judge's error, so that the answer can be graded again once the ban is mended.
    const marks = { ...UNGRADED, status: "ERROR", error_kind: "judge", error: refusal.error, grading: null } as const;
    return {
      result: carryOver(stored, runDir, planned, { ...asReused(stored, runDir), ...marks }),
      outcome: NOT_PLAYED,
    };
  }
  const isGraded = hasAnswer(stored.result) || (stored.result.halted && stored.result.stopped_early);
  const obstacle = isGraded ? obstacleToGrading(plan, testCase, stored) : undefined;
  // Unchanged file rules saw the real workspace, of which a rebuilt one may lack a part.
  const onlyFileRules = readsWorkspace(testCase) && testCase.judges.members.every(({ type }) => type === "rule_based");
  const mayStand = plan.sameChecks.has(case_id) && stored.result.status !== "ERROR";
  const keep = (): Performed => {
    // A halted trial is not graded again, but the threshold that it is held to may be new.
    const marks = { ...asReused(stored, runDir), ...(stored.result.halted && vetoedStanding(testCase.threshold)) };
    return { result: carryOver(stored, runDir, planned, marks), outcome: NOT_PLAYED };
  };
  if ((mayStand && onlyFileRules) || !isGraded) return keep();
  const attempt = {
    players,
    testCase,
    variant: findVariant(variants, configuration),
    dir: join(runDir, planned.dir),
    onActivity,
  };
  const performed = obstacle ?? (await regradeTrial(attempt, task, source.manifest.info.engine_name, mayStand));
  if (typeof performed !== "string") return performed;
  if (mayStand) return keep();
  stale.set(case_id, performed);
  return undefined;
}

export function obstacleToGrading(
  { oldSkillLost, source: { manifest }, players }: Regrading,
  testCase: Case,
  stored: StoredTrial,
): string | undefined {
  if (stored.result.stopped_early)
    return "it was stopped early, so its record answers only the checks that it had then";
  if (checksMeetRedaction(testCase, stored)) return "its checks read text that was stored with a secret redacted";
  const checks = listChecks(testCase);
  const filesMoved = manifest.variant["--workspace"] || manifest.skill_dir !== players.engine.skillDir;
  if (filesMoved && checks.some(({ kind }) => kind === "read"))
    return "the files that it read lay in a --workspace folder, or in another engine's folder of skills";
  if (witnessInterest(testCase) && stored.result.witness !== "tracer" && stored.result.tool_calls !== 0)
    return "its checks need a tracer's record of the agent's commands";
  if (needsStoredGit(testCase, stored.result) && !hasGitState(join(stored.runDir, stored.planned.dir)))
    return "its checks may read what the agent did in git, which could not be stored";
  const { omits_calls, mcp_servers = [] } = stored.result;
  if (omits_calls && needsTranscript(testCase)) return "its checks need a transcript, and the engine gave none";
  const unconnected = findBannedServer(
    testCase,
    mcp_servers.flatMap((server) => (server.unconnected ? server.name : [])),
  );
  if (unconnected !== undefined) return `${describeUnconnected(unconnected)}, whose tools it bans`;
  if (
    !isCurrent(manifest) &&
    (hasOpenJudge(testCase) || checks.some(readsActions) || trustsSilence(testCase, manifest))
  )
    return "the release that stored it may have left out what its checks read";
  const unstored = stored.result.changed_files?.find((file) => !file.stored && judgeIsShown(testCase, file.path));
  if (unstored) return `its judge reads ${unstored.path}, which was too large to store`;
  const lost = stored.result.changed_files?.flatMap((file) => (file.stored ? [] : file.path));
  const [named] = filterNamed(testCase, lost ?? []);
  if (named) return `a check names ${named}, which was not stored`;
  const needsOldSkill = stored.planned.entry.identity.configuration === "old_skill" && readsWorkspace(testCase);
  return oldSkillLost && needsOldSkill ? "the old skill is no longer where the run found it" : undefined;
}

/** Whether a check would pass on a custom engine that gave no transcript, or that never connected to a server. */
function trustsSilence(testCase: Case, { info }: Manifest): boolean {
  if (info.scripted || findCli(info.engine_name)) return false;
  const servers = testCase.mcpServers.map(({ name }) => name);
  return needsTranscript(testCase) || findBannedServer(testCase, servers) !== undefined;
}

/** Gives the reason instead if too little of the trial was stored to trust a new verdict. */
async function regradeTrial(
  attempt: Attempt,
  { stored, planned, runDir }: RegradeTask,
  engine: string,
  sameChecks: boolean,
): Promise<Performed | string> {
  const { players, testCase, dir } = attempt;
  const before = stored.result;
  const discard = (reason: string): string => {
    rmSync(dir, { recursive: true });
    return reason;
  };
  copyTrialFiles(join(stored.runDir, stored.planned.dir), dir, GRADING_FILES);
  const graded = await gradeStored(attempt, stored, engine);
  if (typeof graded === "string") return discard(graded);
  const assessment = players.redactor.value(
    voidIfContaminated(graded.assessment, before.contaminated, players.suite.environment),
  );
  const rescored = before.score !== undefined && assessment.score !== before.score;
  const differs = assessment.status !== before.status || (rescored && assessment.threshold !== undefined);
  const lost = before.changed_files?.filter((file) => !file.stored) ?? [];
  // Tests that failed before may now fail only for want of a package that the agent installed.
  const mayLack =
    assessment.status !== "PASS" &&
    testCase.judges.members.some(({ type }) => type === "command") &&
    lost.some(({ path }) => !isToolCache(path));
  if (mayLack || (differs && readsWorkspace(testCase) && lost.length > 0))
    return discard("its checks need files that were too large to store");
  const earlier = decodeWarnings(before);
  // Only a model may change its mind. A script that does has read something that was not stored, such as a database.
  const isByScript = hasOpenJudge(testCase) && !testCase.judges.members.some(isModelJudge);
  if (differs && sameChecks && isByScript) {
    rmSync(dir, { recursive: true });
    const message = `its unchanged judge gave ${assessment.status} in the rebuilt workspace, so the first verdict stands. Run the case again for a new one`;
    const marks = {
      ...asReused(stored, runDir),
      ...encodeWarnings([...earlier, { source: "grading", message }]),
    };
    return { result: carryOver(stored, runDir, planned, marks), outcome: NOT_PLAYED };
  }
  const ofPlay = earlier.filter(({ source }) => source === "play");
  const ofGrading = graded.warnings.map((warning) => ({ ...warning, message: players.redactor.text(warning.message) }));
  const marks = { ...asReused(stored, runDir), ...encodeWarnings([...ofPlay, ...ofGrading]) };
  const result = { ...before, ...UNGRADED, ...assessment, ...marks, dir: planned.dir };
  writeTrial(runDir, planned, result);
  return { result, outcome: { ...NOT_PLAYED, ...assessment } };
}

export function hasAnswer({ error_kind, halted, exit_code }: TrialResult): boolean {
  return exit_code !== undefined && !halted && (error_kind === undefined || error_kind === "judge");
}
