import { basename, dirname } from "node:path";
import { identifyJudge } from "../../plan/judges.js";
import { describePrompt } from "../../plan/manifest.js";
import type { Players } from "../../plan/players.js";
import { buildVariant } from "../../plan/variant.js";
import type { Label } from "../../store/labels.js";
import type { Comparison } from "../../store/results/agreement.js";
import type { Assertion, Assessment, Status } from "../../store/results/types.js";
import { NOT_PLAYED } from "../../store/results/usage.js";
import type { StoredTrial } from "../../store/trials.js";
import { isModelJudge, judgeIsShown, listChecks, readsWorkspace } from "../../suite/case-rules.js";
import { canFail } from "../../suite/scoring.js";
import type { Case, Judge } from "../../suite/types.js";
import type { AttemptStart, Performed } from "../batch.js";
import type { Graded } from "../grade.js";
import { gradeStored, needsStoredGit } from "../regrade/rebuild.js";
import { checksMeetRedaction } from "../regrade/redacted.js";
import { pathHider, restoreEvidence } from "./evidence.js";

export interface Calibrated {
  comparisons: Comparison[];
  /** Why a label, or a part of one, counts for nothing. */
  notCounted: string[];
  warnings: string[];
  /** Whether a judge gave no verdict, so that asking again might count more. */
  failed: boolean;
}

interface Task extends Pick<AttemptStart, "onActivity"> {
  players: Players;
  testCase: Case;
  label: Label;
  /** An empty folder. */
  dir: string;
}

/** Has today's checks grade a label's evidence, and sets their verdicts beside the person's. */
export async function calibrateTrial(task: Task): Promise<Calibrated & Performed> {
  const { players, testCase, label, dir, onActivity } = task;
  const { evidence } = label;
  const result = restoreEvidence(evidence, dir);
  // An llm judge with no model of its own would ask for this one, which another engine may not have.
  if (evidence.engine !== players.engine.name) result.observed_model = undefined;
  const identity = { case_id: testCase.id, title: testCase.title, configuration: "with_skill" as const };
  const planned = { entry: { identity, min_pass_rate: 1, repeat: 1 }, trial: 1, confirm: false, dir: basename(dir) };
  const stored = { runDir: dirname(dir), planned, result };
  const obstacle = findObstacle(task, stored);
  const leaveOut = (reason: string): Calibrated & Performed => ({
    comparisons: [],
    notCounted: [reason],
    warnings: [],
    failed: false,
    result,
    outcome: NOT_PLAYED,
  });
  if (obstacle) return leaveOut(obstacle);

  const variant = evidence.with_skill
    ? buildVariant(players, "with_skill", players.suite.skills)
    : buildVariant(players, "without_skill", []);
  const grade = (graded: Case): Promise<Graded | string> =>
    gradeStored({ players, testCase: graded, variant, dir, onActivity }, stored, evidence.engine);
  const whole = await grade(testCase);
  if (typeof whole === "string") return leaveOut(whole);
  // A failed `expect` keeps the judges from running, and their criteria are labelled all the same.
  const gated = whole.assessment.gates?.passed === false && label.criteria?.some(({ verdict }) => verdict);
  const judged = gated ? await grade({ ...testCase, expect: [] }) : whole;
  if (typeof judged === "string") return leaveOut(judged);
  const found = compare(task, whole.assessment, judged.assessment);
  return {
    ...players.redactor.value({ ...found, warnings: judged.warnings.map(({ message }) => message) }),
    result,
    outcome: { ...NOT_PLAYED, ...players.redactor.value(judged.assessment) },
    fault: judged.fault,
  };
}

function findObstacle({ players, testCase, label: { evidence } }: Task, stored: StoredTrial): string | undefined {
  if (players.redactor.text(pathHider(players.suite.root)(describePrompt(testCase))) !== evidence.prompt)
    return "the case's prompt has changed since it was labelled";
  if (checksMeetRedaction(testCase, stored)) return "its checks read text that was stored with a secret redacted";
  if (evidence.skill_dir !== players.engine.skillDir && listChecks(testCase).some(({ kind }) => kind === "read"))
    return "the files that it read lay in another engine's folder of skills";
  if (testCase.mocks && !evidence.mock_calls) return "the case had no mocks when it was labelled";
  if (needsStoredGit(testCase, stored.result))
    return "its checks may read what the agent did in git, which a label does not hold";
  // Of all the checks, only an llm judge says beforehand which files it reads.
  const others = testCase.judges.members.filter(({ type }) => type !== "llm");
  const mayReadAny = readsWorkspace({ ...testCase, judges: { ...testCase.judges, members: others } });
  const missing = stored.result.changed_files?.find(
    (file) => !file.stored && (mayReadAny || judgeIsShown(testCase, file.path)),
  );
  return missing && `its checks may read ${missing.path}, which the label does not hold`;
}

/** `whole` is what a run would have said. `judged` is the same, unless the judges were asked in spite of `expect`. */
function compare(
  { players, testCase, label }: Task,
  whole: Assessment,
  judged: Assessment,
): Omit<Calibrated, "warnings"> {
  const comparisons: Comparison[] = [];
  const notCounted = new Set<string>();
  const { members } = testCase.judges;
  const hasVerdict = (status: Status | undefined): boolean => status === "PASS" || status === "FAIL";
  const unjudged = [whole, judged].find(({ status }) => !hasVerdict(status));
  if (unjudged) notCounted.add(`there is no verdict: ${unjudged.error ?? unjudged.skip_reason}`);

  if (label.trial?.verdict && hasVerdict(whole.status)) {
    const mark = { label: label.trial.verdict, note: label.trial.note ?? undefined };
    const passed = whole.status === "PASS";
    comparisons.push({ ...mark, passed, reason: explainAssertions(whole.grading?.assertion_results ?? [], passed) });
    for (const judge of members.filter(canFail)) {
      const { status, assertions } = buildFinding(judge, testCase, judged);
      // Wrong work that another check caught may be wrong in a way that this judge is not asked about.
      const caughtElsewhere = mark.label === "wrong" && status === "PASS" && !passed;
      if (!hasVerdict(status) || caughtElsewhere) continue;
      const reason = explainAssertions(assertions, status === "PASS");
      comparisons.push({ ...mark, judge: identifyJudge(players, judge), passed: status === "PASS", reason });
    }
  }

  for (const { text, judge: id, verdict, note } of label.criteria ?? []) {
    if (!verdict) continue;
    const isIt = (criterion: string): boolean => players.redactor.text(criterion) === text;
    const asking = members.filter((judge) => isModelJudge(judge) && judge.criteria.some(isIt));
    const judge = asking.find((each) => each.id === (id ?? "")) ?? asking[0];
    if (!judge) {
      notCounted.add(`the case no longer has the criterion "${text}"`);
      continue;
    }
    const { status, assertions } = buildFinding(judge, testCase, judged);
    const found = hasVerdict(status) ? assertions.findLast((each) => isIt(each.text) && !each.skipped) : undefined;
    if (!found) {
      if (!unjudged) notCounted.add(`there is no verdict on the criterion "${text}"`);
      continue;
    }
    const mark = { criterion: text, label: verdict, note: note ?? undefined };
    comparisons.push({ ...mark, judge: identifyJudge(players, judge), passed: found.passed, reason: found.evidence });
  }
  return { comparisons, notCounted: [...notCounted], failed: unjudged !== undefined };
}

function buildFinding(
  judge: Judge,
  { judges }: Case,
  assessment: Assessment,
): { status?: Status; assertions: Assertion[] } {
  const ofJudge = assessment.judge_results?.find(({ id }) => id === judge.id);
  if (judges.list) return { status: ofJudge?.status, assertions: ofJudge?.result?.assertion_results ?? [] };
  // A lone judge's checks follow those of `expect`.
  const assertions = assessment.grading?.assertion_results.slice(assessment.gates?.configured_rules.length ?? 0) ?? [];
  return { status: assessment.gates?.passed === false ? "SKIP" : assessment.status, assertions };
}

function explainAssertions(assertions: Assertion[], passed: boolean): string {
  const telling = assertions.filter((each) => each.passed === passed && !each.skipped);
  return telling.map(({ text, evidence }) => `${text}: ${evidence}`).join("; ");
}
