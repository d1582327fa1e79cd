import { readPathKind } from "../base/files/text-file.js";
import { gradeAttempt, hasChecks, type Judged, needsModel } from "../grade/grade.js";
import { vetoedStanding } from "../grade/score.js";
import type { AskJudge, GradeInput } from "../grade/types.js";
import { readsSuite } from "../plan/freeze/suite.js";
import { deadline, pause } from "../play/deadline.js";
import { settle } from "../play/early-stop.js";
import type { Evidence } from "../play/evidence.js";
import { createLlmAsker } from "../play/llm-asker.js";
import { askOnce, sessionBasis, startSession } from "../play/session.js";
import { chargeSession } from "../play/spending.js";
import { lastAnswer, Transcriber } from "../play/transcript/transcriber.js";
import type { Attempt } from "../play/types.js";
import { judgeView } from "../play/visibility.js";
import { installSkills, removeSkills } from "../play/workspace/skills.js";
import { withSuiteView } from "../play/workspace/suite-view.js";
import type { InstalledSkill } from "../play/workspace/types.js";
import { buildGrading } from "../store/results/grading.js";
import { TrialError } from "../store/results/trial-error.js";
import type { Assessment, ErrorKind, Outcome } from "../store/results/types.js";
import { type TrialWarning, tagWarnings } from "../store/results/warnings.js";
import { narrowChecks } from "../suite/case-rules.js";
import type { Judge } from "../suite/types.js";
import { sum } from "../verdict/stats/describe.js";
import { chooseRetryDelay } from "./retry.js";

export interface Graded {
  assessment: Assessment & Pick<Outcome, "halted" | "pending">;
  /** What kept a judge from its verdict, such as a rejected key. */
  fault?: TrialError | undefined;
  warnings: TrialWarning[];
}

const STOPPED_TOO_SOON: Assessment = {
  status: "ERROR",
  error_kind: "judge",
  error: "the agent was stopped early, but its whole record leaves a check open. Give the case stop_early: false",
  undecided: true,
  grading: null,
};

/** Applies the case's checks to what a play left, now or in an earlier run. */
export async function grade(attempt: Attempt, { halt: failure, stoppedEarly, ...evidence }: Evidence): Promise<Graded> {
  const { testCase } = attempt;
  attempt.onActivity("grading");
  // The witness and the CLI's own log may contradict the events on which the agent was stopped.
  const settled = stoppedEarly ? await settle(attempt, evidence, attempt.players.host.signal) : {};
  if (!settled) return { assessment: STOPPED_TOO_SOON, warnings: [] };
  const halt = failure ?? settled.ban;
  if (halt) {
    const grading = buildGrading("FAIL", [halt], evidence.conduct.turns);
    return { assessment: { ...vetoedStanding(testCase.threshold), grading, halted: true }, warnings: [] };
  }
  const warnings: string[] = [];
  const judged = await judge(attempt, evidence, (message) => void warnings.push(`the judge: ${message}`));
  if (judged.assessment.status === "PASS" && !hasChecks(testCase))
    warnings.push("this case has no checks, so any answer passes");
  return { ...judged, warnings: tagWarnings("grading", warnings) };
}

/** A judge that fails is retried alone, under the suite's policy: the agent is paid for once. */
async function judge(
  attempt: Attempt,
  evidence: Evidence,
  warn: GradeInput["warn"],
): Promise<Omit<Graded, "warnings">> {
  const { players, testCase } = attempt;
  // A judge may run another CLI than the agent's, which looks for other names.
  evidence.workspace.stopUpwardSearch();
  if (needsModel(testCase)) await attempt.tape?.showFiles(evidence.workspace, evidence.changes.files);
  const askJudge = players.engine.scripted ? undefined : createJudgeAsker(attempt, evidence, warn);
  const askLlm = players.engine.scripted ? undefined : createLlmAsker(attempt, evidence.model, warn);
  const input = {
    ...evidence,
    isNative: readPathKind(players.suite.file) !== "folder",
    testCase: narrowChecks(testCase, attempt.variant.configuration),
    ...judgeView(players, testCase),
    takeTurn: <T>(run: () => Promise<T>, alone: boolean) =>
      players.inputs.judgeMirror.layTripwires().takeTurn(run, alone),
    trialDir: attempt.dir,
    redactor: players.redactor,
  };
  const seconds =
    testCase.timeoutSeconds && testCase.timeoutSeconds + sum(testCase.judges.members.map(countOwnSeconds));
  const expired = (): TrialError =>
    new TrialError("timeout", `grading took more than ${seconds} s: the case's timeout, and any that its judges have`);
  const history: Judged[] = [];
  const faults: ErrorKind[] = [];
  while (true) {
    const clock = deadline(players.host.signal, seconds, expired);
    const assessment = await gradeAttempt({ ...input, signal: clock.signal, askJudge, askLlm, warn }, history).finally(
      clock.clear,
    );
    if (assessment.error_kind !== "judge" || assessment.undecided) return { assessment };
    const cause = history.findLast(({ status }) => status === "ERROR")?.cause;
    const fault = cause instanceof TrialError ? cause : undefined;
    faults.push(retryKind(fault));
    const delay = chooseRetryDelay(faults, players.suite.retry);
    if (delay === undefined) return { assessment, fault };
    await pause(delay, players.host.signal);
  }
}

/** A command may run again: twice on the project's tests as they were, and once to tell the agent's from the others. */
function countOwnSeconds({ type, timeoutSeconds = 0 }: Judge): number {
  return type === "command" ? 4 * timeoutSeconds : timeoutSeconds;
}

/** As the retry policy sees it. Waiting does not bring back a quota. */
function retryKind(fault: TrialError | undefined): ErrorKind {
  return !fault || fault.limit.quota || fault.kind === "judge" ? "engine" : fault.kind;
}

function createJudgeAsker(
  attempt: Attempt,
  { workspace, installed: tested }: Evidence,
  warn: GradeInput["warn"],
): AskJudge {
  return async ({ judge: spec, prompt, outputDir, signal }) => {
    const engine = attempt.players.findJudgeEngine(spec);
    const log = new Transcriber();
    const about = { engine: engine.name, provider: engine.provider, model: engine.model };
    let skills: InstalledSkill[] = [];
    try {
      await removeSkills(tested.filter(({ discoverable }) => discoverable));
      skills = await installSkills(workspace, spec.skills, engine);
      const { skillRoot, expose } = judgeView(attempt.players, attempt.testCase);
      const seen = readsSuite(spec) ? withSuiteView(workspace, { skillRoot, expose }) : workspace;
      const session = await startSession(attempt, `judge ${spec.id}`.trim(), engine, {
        ...sessionBasis(attempt, seen),
        outputDir,
        skills,
      });
      const text = await askOnce(session, log, { prompt, signal, warn });
      return {
        ...about,
        model: log.switchedTo ?? about.model,
        text,
        usage: chargeSession(attempt.players, engine, log),
      };
    } catch (error) {
      return {
        ...about,
        text: lastAnswer(log.transcript),
        usage: chargeSession(attempt.players, engine, log),
        failure: error as Error,
      };
    } finally {
      await removeSkills(skills);
    }
  };
}
