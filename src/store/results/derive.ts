import { median, sum } from "../../verdict/stats/describe.js";
import { passAtK, passHatK } from "../../verdict/stats/repeats.js";
import { wilson } from "../../verdict/stats/wilson.js";
import { primaryResults } from "./primary.js";
import { meanScore, reachesScore } from "./score.js";
import { ranToEnd } from "./times.js";
import { summarizeTriggers } from "./trigger-summary.js";
import {
  type CaseIdentity,
  type CaseResult,
  FORMAT_VERSION,
  type Outcome,
  type RunInfo,
  type RunResult,
  type RunSummary,
  type Status,
  type TrialResult,
  type TrialStats,
} from "./types.js";
import { addUsage, countTokens, sumKnown } from "./usage.js";

export interface CaseTrials {
  identity: CaseIdentity;
  min_pass_rate: number;
  min_mean_score?: number | undefined;
  trials: TrialResult[];
}

interface RunParts extends Pick<RunResult, "end_time" | "unfinished" | "stop_reason"> {
  info: RunInfo;
  cases: CaseTrials[];
}

/** `result.json`, from a run's trials. A case with no finished trial is left out. */
export function deriveResult({ info, end_time, cases, unfinished = [], stop_reason }: RunParts): RunResult {
  const caseResults = cases
    .filter(({ trials }) => trials.length > 0)
    .map(deriveCase)
    .map((entry) => (info.scripted === "replay" ? withoutEstimates(entry) : entry));
  const trials = cases.flatMap((entry) => entry.trials);
  const agent = addUsage(trials.flatMap((trial) => (trial.retry_usage ? [trial, trial.retry_usage] : [trial])));
  const judgeTokens = sum(trials.map((trial) => (trial.judge_input_tokens ?? 0) + (trial.judge_output_tokens ?? 0)));
  const partial = unfinished.length > 0 || trials.some((trial) => trial.error_kind === "cancelled");
  const noted = info.regraded ? { ...info, notes: [...(info.notes ?? []), describeRegrade(info.regraded)] } : info;
  return {
    format_version: FORMAT_VERSION,
    ...noted,
    observed_configuration: info.applied_configuration && {
      role: "runner",
      engine: info.engine_name,
      model: unanimous(trials.map((trial) => trial.observed_model)),
      version: unanimous(trials.map((trial) => trial.observed_version)),
    },
    end_time,
    partial,
    stop_reason: partial ? stop_reason : undefined,
    unfinished: unfinished.length > 0 ? unfinished : undefined,
    summary: summarize(caseResults),
    ...(info.kind === "trigger" && summarizeTriggers(caseResults, noted)),
    total_tokens: countTokens(agent),
    judge_tokens: judgeTokens,
    overall_tokens: countTokens(agent) + judgeTokens,
    cost_usd: sumKnown([agent.cost_usd, ...trials.map((trial) => trial.judge_cost_usd)]),
    case_results: caseResults,
  };
}

function describeRegrade({ from, other_release }: NonNullable<RunInfo["regraded"]>): string {
  const caveat = " Another release played it, so of each case's inputs only the prompt is known to be the same.";
  return `Regraded from ${from}: the agent did not run again.${other_release ? caveat : ""}`;
}

/** A replay repeats recorded trials, so it cannot estimate how often a live trial would pass. */
function withoutEstimates(entry: CaseResult): CaseResult {
  return { ...entry, trial_stats: { ...entry.trial_stats, interval: undefined, pass_hat_k: [], pass_at_k: [] } };
}

/** `trials` must not be empty. */
export function deriveCase({ identity, min_pass_rate, min_mean_score, trials }: CaseTrials): CaseResult {
  const sample = sampleTrials({ trials });
  const stats = { ...trialStats(sample, min_pass_rate), min_mean_score };
  const status = caseStatus(sample, stats);
  const valid = sample.filter(isValidTrial);
  const counted = valid.length > 0 ? valid : sample;
  const representative =
    sample.find((trial) => trial.status === status && (trial.vetoed || trial.undecided)) ??
    sample.find((trial) => trial.status === status && !isValidTrial(trial) && sample.some(ranToEnd)) ??
    [...counted, ...sample].find((trial) => trial.status === status) ??
    counted.find((trial) => trial.status !== "PASS") ??
    trials[0];
  const { trial: _number, confirm: _confirm, ...outcome } = representative as TrialResult;
  // A mark excuses failures, and no error that is not the skill's. A replay may lack the case, if it crashed before its model replied.
  const hasFailed =
    status === "FAIL" ||
    (status === "ERROR" && sample.every((trial) => isValidTrial(trial) || trial.error_kind === "stale_recording"));
  const isExcused = identity.known_failure !== undefined && hasFailed;
  return {
    ...identity,
    ...outcome,
    status,
    score: status === "SKIP" ? undefined : meanScore(valid),
    ...(isExcused && {
      status: "SKIP",
      score: undefined,
      skip_reason: `failed, as is known: ${identity.known_failure}`,
    }),
    ...(sample.length > 1 && totals(sample, counted)),
    trial_stats: stats,
    trials,
  };
}

/** The errors that a skill can cause. They count as failures. */
const SKILL_ERRORS: Outcome["error_kind"][] = ["timeout", "max_turns", "engine", "context_overflow"];

/** Whether a trial says something about the skill. */
export function isValidTrial({ status, error_kind, unknown }: Outcome): boolean {
  return ranToEnd({ status }) || (status === "ERROR" && SKILL_ERRORS.includes(error_kind) && !unknown);
}

/** Whether the agent was still at work when its time or its turns ran out. */
export function isOverrun({ error_kind }: Pick<Outcome, "error_kind">): boolean {
  return error_kind === "timeout" || error_kind === "max_turns";
}

/** An error that is the skill's only if the engine and the model can finish the case at all. */
export function isCrash({ error_kind }: Outcome): boolean {
  return error_kind === "engine" || error_kind === "context_overflow";
}

/** Whether the agent answered and the checks could not say how well. That may depend on the answer, so it may hide a FAIL. */
export function isUndecided({ status, error_kind, undecided, grading }: Outcome): boolean {
  return undecided === true || error_kind === "judge" || (status === "SKIP" && grading !== null);
}

/** The trials that decide a case. The gate's fresh trials are left out, because they run only for cases that looked bad. */
export function sampleTrials({ trials }: Pick<CaseResult, "trials">): TrialResult[] {
  return trials.filter((trial) => !trial.confirm);
}

export function summarize(caseResults: CaseResult[]): RunSummary {
  const primaries = primaryResults(caseResults);
  const count = (status: Status): number => primaries.filter((result) => result.status === status).length;
  const valid = primaries.filter(isValidTrial);
  return {
    total: primaries.length,
    passed: count("PASS"),
    failed: count("FAIL"),
    errored: count("ERROR"),
    skipped: count("SKIP"),
    pass_rate: valid.length > 0 ? count("PASS") / valid.length : null,
    score: meanScore(valid),
  };
}

function trialStats(sample: TrialResult[], minPassRate: number): TrialStats {
  const valid = sample.filter(isValidTrial).length;
  const passes = sample.filter((trial) => trial.status === "PASS").length;
  const ks = Array.from({ length: valid }, (_, index) => index + 1);
  return {
    passes,
    valid,
    errors: sample.filter((trial) => trial.status === "ERROR" && !isValidTrial(trial)).length,
    min_pass_rate: minPassRate,
    interval: valid > 0 ? wilson(passes, valid) : undefined,
    flaky: passes > 0 && passes < valid,
    pass_hat_k: ks.map((k) => passHatK(passes, valid, k)),
    pass_at_k: ks.map((k) => passAtK(passes, valid, k)),
  };
}

export function reachesRate(passes: number, trials: number, rate: number): boolean {
  return passes / trials >= rate - 1e-9;
}

function caseStatus(sample: TrialResult[], stats: TrialStats): Status {
  const { passes, valid, errors, min_pass_rate, min_mean_score } = stats;
  if (valid === 0) return errors > 0 ? "ERROR" : "SKIP";
  if (!sample.some(ranToEnd)) return "ERROR";
  // A stale recording makes the case an ERROR even if the other trials pass.
  const isStale = sample.some((trial) => trial.error_kind === "stale_recording");
  // The case is decided with its other trials as passes (1) and as failures (0), and does not pass if the two disagree.
  const undecided = sample.filter((trial) => !isValidTrial(trial) && (trial.status === "ERROR" || isUndecided(trial)));
  const reachesIf = (score: number): boolean => {
    if (min_mean_score === undefined)
      return reachesRate(passes + score * undecided.length, valid + undecided.length, min_pass_rate);
    const assumed = undecided.map(({ status }) => ({ status, score, vetoed: score === 0 && status === "ERROR" }));
    return reachesMean([...sample.filter(isValidTrial), ...assumed], min_mean_score);
  };
  if (!reachesIf(1)) return "FAIL";
  if (isStale) return "ERROR";
  if (reachesIf(0)) return "PASS";
  return undecided.some(({ status }) => status === "ERROR") ? "ERROR" : "SKIP";
}

/** Whether the mean score reaches the threshold. One vetoed trial fails the case, whatever the mean. */
export function reachesMean(valid: Pick<Outcome, "status" | "score" | "vetoed">[], threshold: number): boolean {
  return !valid.some(({ vetoed }) => vetoed) && reachesScore(meanScore(valid) ?? 0, threshold);
}

function totals(sample: TrialResult[], timed: TrialResult[]): Partial<Outcome> {
  return {
    ...addUsage(sample),
    duration_ms: Math.round(median(timed.map((trial) => trial.duration_ms))),
    judge_input_tokens: sumKnown(sample.map((trial) => trial.judge_input_tokens)),
    judge_output_tokens: sumKnown(sample.map((trial) => trial.judge_output_tokens)),
    judge_cost_usd: sumKnown(sample.map((trial) => trial.judge_cost_usd)),
  };
}

function unanimous(values: (string | undefined)[]): string | undefined {
  const distinct = new Set(values.filter((value) => value !== undefined));
  return distinct.size === 1 ? [...distinct][0] : undefined;
}
