import { readErrorMessage } from "../base/errors/problems.js";
import { within } from "../base/time/deadline.js";
import { TRIAL_FILES } from "../store/paths.js";
import { nameJudgeCheck } from "../store/results/check-names.js";
import { buildGrading } from "../store/results/grading.js";
import { isIndicator } from "../store/results/score.js";
import { TrialError } from "../store/results/trial-error.js";
import type { Assertion, Assessment, Grading, JudgeResult, Status } from "../store/results/types.js";
import { sumKnown } from "../store/results/usage.js";
import { isModelJudge, listPostConditions } from "../suite/case-rules.js";
import { canFail } from "../suite/scoring.js";
import type { Case, Judge } from "../suite/types.js";
import { sum } from "../verdict/stats/describe.js";
import { evaluate } from "./checks/evaluate.js";
import { buildAssertion, type Subject, skippedAssertion } from "./checks/finding.js";
import { listKeys, type Rule, translateRule } from "./checks/spellings.js";
import { commandLabel } from "./command/verdict.js";
import { explainUndecided, isPlainFailure, type Judgement, malfunction, undecided } from "./grading.js";
import { judgeByRules, ruleChecks } from "./rule-judge.js";
import { standingOf, vetoedStanding } from "./score.js";
import { judgeByScript, nameScriptCheck } from "./script-judge.js";
import { buildSubject } from "./subject.js";
import type { GradeInput } from "./types.js";

const NO_MODEL = "the agent judge needs a model, and this run is scripted";
const NO_LLM = "the llm judge needs a model, and this run is scripted";
const GATE_FAILED = "gate_failed";

export type Judged = Judgement & { judge: Judge; ms: number };

export function hasChecks(testCase: Case): boolean {
  return testCase.expect.length + listPostConditions(testCase).length > 0 || testCase.judges.members.some(canFail);
}

export function needsModel(testCase: Case): boolean {
  return modelJudges(testCase).length > 0;
}

export function modelJudges({ judges }: Case): Judge[] {
  return judges.members.filter(isModelJudge);
}

/**
 * Checks `expect`, and runs the judges unless it fails. A judge that breaks gives an ERROR; this does not throw for it.
 * Each judge's result is added to `history`, and a judge that already has a verdict there is not run again.
 */
export async function gradeAttempt(input: GradeInput, history: Judged[]): Promise<Assessment> {
  const { testCase, conduct } = input;
  const subject = buildSubject(input);
  const expectResults = await checkExpect(testCase.expect, subject, input.signal);
  const failures = expectResults
    .filter(({ assertion }) => isPlainFailure(assertion))
    .map(({ rule, assertion }) => ({ rule, detail: assertion.evidence }));
  const expectDoubt = explainUndecided(expectResults.map(({ assertion }) => assertion));
  for (const judge of testCase.judges.members) {
    if (history.some((result) => result.judge === judge && (result.status !== "ERROR" || result.undecided))) continue;
    const start = Date.now();
    const judgement =
      failures.length > 0
        ? skipped(judge, GATE_FAILED, "an expect check failed")
        : requireWholeEvidence(judge, await runJudge(judge, input, subject), input);
    history.push({ ...judgement, judge, ms: Date.now() - start });
  }

  const judged = testCase.judges.members.flatMap((judge) => history.findLast((result) => result.judge === judge) ?? []);
  const scored = failures.length > 0 ? vetoedStanding(testCase.threshold) : standingOf(judged, testCase.threshold);
  // Other trials can make up for a FAIL that is only under the threshold, and what is undecided may be a ban.
  const isSettled =
    scored.status === "ERROR" || (scored.status === "FAIL" && (scored.vetoed || (scored.threshold ?? 1) === 1));
  const doubt = isSettled ? undefined : (expectDoubt ?? findDoubt(judged));
  const standing = doubt ? { status: "ERROR" as const } : scored;
  const { status } = standing;
  const { list } = testCase.judges;
  const fromJudges = list ? judged.map(memberAssertion) : judged.flatMap(judgeAssertions);
  const assertions = [
    ...(list && failures.length === 0 && !expectDoubt ? [] : expectResults.map(({ assertion }) => assertion)),
    ...fromJudges,
  ];
  const deciding = doubt
    ? undecided(doubt)
    : (judged.find((result) => result.status === status && !result.undecided) ?? partlySkipped(judged, status));
  const first = list ? undefined : judged[0];
  return {
    ...standing,
    error: deciding?.error,
    error_kind: deciding?.error_kind,
    undecided: deciding?.undecided,
    skip_reason: deciding?.skip_reason,
    grading: withReasons(buildGrading(status, assertions, conduct.turns), { ...deciding, context: first?.context }),
    gates:
      failures.length > 0 || (expectResults.length > 0 && !expectDoubt)
        ? {
            passed: failures.length === 0,
            failures: failures.length > 0 ? failures : null,
            configured_rules: expectResults.map(({ rule }) => rule),
          }
        : undefined,
    judge_results: list ? judged.map((result) => judgeResult(result, input)) : undefined,
    ...first?.extras,
    ...judgeTotals(history),
  };
}

/** What a judge was not shown may break a criterion that it passed. Its FAIL stands, unless that earns a score. */
function requireWholeEvidence(judge: Judge, judgement: Judgement, input: GradeInput): Judgement {
  const { unseen, status, score = 0 } = judgement;
  if (unseen === undefined) return judgement;
  const counts = status === "PASS" || (status === "FAIL" && score > 0 && input.testCase.threshold !== undefined);
  if (counts && !isIndicator(judge))
    return { ...judgement, ...undecided(`the judge passed what it saw, but ${unseen}`) };
  input.warn(unseen);
  return judgement;
}

async function checkExpect(
  rules: Rule[],
  subject: Subject,
  signal: AbortSignal,
): Promise<{ rule: string; assertion: Assertion }[]> {
  const results = [];
  for (const rule of rules) {
    const key = listKeys(rule).join();
    const finding = await evaluate(translateRule(rule), subject, signal);
    results.push({ rule: key, assertion: buildAssertion(`expect.${key}`, finding) });
  }
  return results;
}

/** Why the judges leave something undecided. A skipped ban counts, because a SKIP does not fail a run. */
function findDoubt(judged: Judged[]): string | undefined {
  const [doubt] = judged.flatMap((result) => (result.undecided ? result.error : result.doubt) ?? []);
  const reason = judged.find(({ judge, skippedBan }) => skippedBan && !isIndicator(judge))?.skippedBan;
  const remedy = "command_not_ran, file_not_read and files_changed work on every engine";
  return doubt ?? (reason && `a ban could not be checked: ${reason}. ${remedy}`);
}

/** The reason for a trial's SKIP where no whole judge was skipped, but one of its rules. */
function partlySkipped(judged: Judged[], status: Status): Partial<Judgement> | undefined {
  return status === "SKIP" ? { skip_reason: judged.find(({ unchecked }) => unchecked)?.unchecked?.reason } : undefined;
}

async function runJudge(judge: Judge, input: GradeInput, subject: Subject): Promise<Judgement> {
  try {
    switch (judge.type) {
      case "rule_based": {
        const reason = new TrialError("timeout", `it timed out after ${judge.timeoutSeconds} s`);
        return await within({ signal: input.signal, seconds: judge.timeoutSeconds, reason }, (signal) =>
          judgeByRules(judge, subject, { ...input, signal }),
        );
      }
      case "script":
        return await judgeByScript(judge, input);
      case "command":
        return await (await import("./command/judge.js")).judgeByCommand(judge, input);
      case "llm":
        if (!input.askLlm) return skipped(judge, NO_LLM, NO_LLM);
        return await (await import("./llm/judge.js")).judgeByLlm(judge, input, input.askLlm);
      case "agent_judge":
        if (!input.askJudge) return skipped(judge, NO_MODEL, NO_MODEL);
        return await (await import("./agent/judge.js")).judgeByAgent(judge, input, input.askJudge);
    }
  } catch (error) {
    return malfunction(readErrorMessage(error), error);
  }
}

function checksOf(judge: Judge): Pick<Assertion, "text" | "label" | "weight">[] {
  if (judge.type === "rule_based") return ruleChecks(judge);
  if (judge.type === "script") return [nameScriptCheck(judge)];
  if (judge.type === "command") return [{ text: commandLabel(judge) }];
  return judge.criteria.map((text, index) => ({ text, weight: judge.weights?.[index] }));
}

function skipped(judge: Judge, skip_reason: string, why: string): Judgement {
  const assertions = checksOf(judge).map(({ text, weight }) => ({ ...skippedAssertion(text, why), weight }));
  return { status: "SKIP", skip_reason, assertions };
}

/** A judge's assertions. If the judge has weight 0, all of them get weight 0 too. */
function judgeAssertions({ judge, assertions }: Judged): Assertion[] {
  return isIndicator(judge) ? assertions.map((assertion) => ({ ...assertion, weight: 0 })) : assertions;
}

function memberAssertion(judged: Judged): Assertion {
  return { ...memberFinding(judged), weight: judged.judge.weight, score: scoreOf(judged) };
}

function scoreOf({ status, score }: Judged): number | undefined {
  return status === "ERROR" ? undefined : score;
}

function memberFinding({ judge, status, assertions, error, skip_reason }: Judged): Assertion {
  const text = nameJudgeCheck(judge);
  if (status === "SKIP")
    return skippedAssertion(text, skip_reason === GATE_FAILED ? "an expect check failed" : (skip_reason ?? ""));
  const missed = assertions.filter((assertion) => !assertion.passed && !assertion.skipped);
  if (status === "PASS")
    return {
      text,
      passed: true,
      evidence: `${assertions.length - missed.length} of ${assertions.length} checks passed`,
    };
  const causes = missed.filter((assertion) => !isIndicator(assertion));
  const evidence = error ?? causes.map((assertion) => `${assertion.text}: ${assertion.evidence}`).join("\n");
  return { text, passed: false, evidence, error, expected: causes[0]?.expected, actual: causes[0]?.actual };
}

function withReasons(grading: Grading, { skip_reason, error, context }: Partial<Judgement>): Grading {
  return { ...grading, skip_reason, error_reason: error, judge_context: context };
}

function judgeResult(judged: Judged, { conduct }: GradeInput): JudgeResult {
  const { judge, status, error, skip_reason, extras, ms } = judged;
  const graded = status === "PASS" || status === "FAIL";
  return {
    id: judge.id,
    type: judge.type,
    status,
    score: scoreOf(judged),
    weight: judge.weight,
    result: graded ? withReasons(buildGrading(status, judgeAssertions(judged), conduct.turns), judged) : undefined,
    error,
    skip_reason,
    artifacts_dir: extras && `${TRIAL_FILES.judges}/${judge.id}`,
    duration_ms: ms,
    recovery: extras?.judge_recovery,
    judge_skills: extras?.judge_skills,
  };
}

function judgeTotals(judged: Judged[]): Partial<Assessment> {
  const total = (key: "judge_input_tokens" | "judge_output_tokens" | "judge_cost_usd"): number | undefined =>
    sumKnown(judged.map(({ extras }) => extras?.[key]));
  return {
    judge_duration_ms: sum(judged.map(({ ms }) => ms)) || undefined,
    judge_input_tokens: total("judge_input_tokens"),
    judge_output_tokens: total("judge_output_tokens"),
    judge_cost_usd: total("judge_cost_usd"),
  };
}
