import type { VerdictName } from "../stats/verdict.js";

/** The stored results. Keys only ever get added: programs and old run folders depend on them. */
export const FORMAT_VERSION = 1;

export const STATUSES = ["PASS", "FAIL", "ERROR", "SKIP"] as const;
export type Status = (typeof STATUSES)[number];

export type ErrorKind =
  | "timeout"
  | "auth"
  | "rate_limit"
  | "provider"
  | "engine"
  | "mcp_unavailable"
  | "skill_not_loaded"
  | "setup"
  | "judge"
  | "cancelled";

export type Configuration = "with_skill" | "without_skill" | "old_skill";

export interface Assertion {
  text: string;
  passed: boolean;
  skipped?: boolean;
  evidence: string;
  error?: string;
  /** On a failure: what was wanted and what came (the nearest miss), each short enough to print. */
  expected?: string;
  actual?: string;
}

export interface Grading {
  status: Status;
  skip_reason?: string;
  error_reason?: string;
  turns_executed: number;
  turns_total: number;
  assertion_results: Assertion[];
  summary: { passed: number; failed: number; total: number; pass_rate: number };
  judge_context?: Record<string, unknown>;
}

export interface JudgeSkill {
  source?: string;
  path?: string;
  target?: string;
  name?: string;
}

export interface JudgeResult {
  id: string;
  type: string;
  status: Status;
  result?: Grading;
  error?: string;
  skip_reason?: string;
  artifacts_dir?: string;
  duration_ms: number;
  recovery?: { recovered: boolean; reason: string };
  judge_skills?: JudgeSkill[];
}

export interface TurnResult {
  turn_number: number;
  content: string;
  source?: "fixed" | "simulated";
  response: string;
  status: "completed" | "failed" | "skipped" | "error";
  reason?: string;
  stop_reason?: string;
}

/** Where an attempt's wall time went. The parts do not overlap. */
export interface Phases {
  setup_ms: number;
  engine_start_ms: number;
  model_ms: number;
  builtin_tools_ms: number;
  /** By MCP server. */
  tools_ms: Record<string, number>;
  grading_ms: number;
}

export interface FileChange {
  /** From the workspace, with `/`. */
  path: string;
  change: "added" | "modified" | "deleted";
  bytes: number;
  /** Whether `outputs/changes/` holds what is needed to rebuild it. */
  stored: boolean;
}

export interface SkillUse {
  name: string;
  via: "skill_event" | "read" | "prompt";
  evidence: string;
}

/** What grading adds to a trial. */
export interface Verdict {
  status: Status;
  error?: string;
  error_kind?: ErrorKind;
  skip_reason?: string;
  /** Null if never graded. */
  grading: Grading | null;
  gates?: { passed: boolean; failures: { rule: string; detail: string }[] | null; configured_rules: string[] };
  judge_results?: JudgeResult[];
  judge_recovery?: { recovered: boolean; reason: string };
  judge_skills?: JudgeSkill[];
  judge_duration_ms?: number;
  judge_input_tokens?: number;
  judge_output_tokens?: number;
  judge_cost_usd?: number;
}

export interface Usage {
  /** All input, cached or not; the two cache figures are parts of it. */
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens?: number;
  cache_write_tokens?: number;
  /** Absent where the engine reports none. */
  cost_usd?: number;
}

/** One trial's last attempt. Optional keys may also be absent because the Go skill-up wrote the file. */
export interface Outcome extends Verdict, Usage {
  response?: string;
  /** Agent time: from the engine's start to its last answer. */
  duration_ms: number;
  turns: number;
  exit_code?: number;
  turn_results?: TurnResult[];
  observed_model?: string;
  observed_version?: string;
  phases?: Phases;
  /** The whole attempt, RFC 3339. */
  start_time?: string;
  end_time?: string;
  /** The parallel slot, from 1. */
  slot?: number;
  /** The trial's folder from the run folder, with `/`. It holds `outputs/transcript.json`. */
  dir?: string;
  timeout_seconds?: number;
  /** On a timeout: what the agent was waiting for. `on` is a tool's name, `model` or `engine start`. */
  pending?: { on: string; waited_ms: number };
  mcp_servers?: { name: string; mode: "real" | "mocked" }[];
  tool_calls?: number;
  denied_tools?: string[];
  skills_used?: SkillUse[];
  /** Why the trial may not measure what it should: it read the suite, or a baseline read the skill. */
  contaminated?: string;
  changed_files?: FileChange[];
  warnings?: string[];
  /** Above 1 after a retry. Earlier attempts are in `attempt-N/`. */
  attempts?: number;
  /** What the earlier attempts used. Counted in the run's totals. */
  retry_usage?: Usage;
  /** The run that paid for this trial, if not this one. Such a trial is no new sample. */
  reused_from?: string;
  /** The conversation was cut short by a `post_condition` or `max_steps`, so there is nothing to grade again. */
  halted?: boolean;
  /** A trigger test's crash or timeout: it says nothing about whether the skill fires. */
  unknown?: boolean;
  /** The workspace, if it was kept. */
  workspace?: string;
}

export interface TrialResult extends Outcome {
  /** From 1. */
  trial: number;
  /** A fresh trial of `--confirm`. It enters only the confirmation test. */
  confirm?: boolean;
}

/** Digests of what a result depends on. They are the same on every machine. */
export interface Fingerprint {
  /** Prompt, context, MCP servers and fixtures, environment: all that the agent meets but the skill. */
  inputs: string;
  /** Checks, judges and their scripts. */
  checks: string;
  /** The installed skills' files. */
  skill: string;
}

export interface Interval {
  low: number;
  high: number;
}

/** Of a case's valid trials: those that passed, failed or timed out. Rates are 0–1. */
export interface TrialStats {
  passes: number;
  valid: number;
  /** Trials with any other ERROR. */
  errors: number;
  min_pass_rate: number;
  /** Wilson, 95%. Absent with no valid trial. */
  interval?: Interval;
  flaky: boolean;
  /** Item k − 1 is for k trials. */
  pass_hat_k: number[];
  pass_at_k: number[];
}

export interface CaseIdentity {
  case_id: string;
  title: string;
  configuration: Configuration;
  prompt?: string;
  /** The case's file from the skill root, with `/`. */
  file?: string;
  fingerprint?: Fingerprint;
  /** In a trigger test. */
  should_trigger?: boolean;
}

/**
 * One case in one configuration. With repeats, tokens and cost are sums, `duration_ms` is the median, and the
 * other keys are those of the first trial that shows the case's status.
 */
export interface CaseResult extends CaseIdentity, Outcome {
  trials: TrialResult[];
  trial_stats: TrialStats;
}

export interface EngineConfiguration {
  role?: string;
  engine?: string;
  protocol?: string;
  provider?: string;
  model?: string;
  version?: string;
}

/** What is known of a run before its first trial. */
export interface RunInfo {
  /** `scenario` is `skill-up mcp test`. */
  kind: "eval" | "trigger" | "scenario";
  skill_name: string;
  skill_path?: string;
  schema_version: string;
  engine_name: string;
  engine_version?: string;
  model_name: string;
  requested_configuration?: EngineConfiguration;
  applied_configuration?: EngineConfiguration;
  /** Set when a script played the agent: the run tested fixtures and checks, not a model. */
  scripted?: "reference" | "offline";
  parallelism?: number;
  /** The N of `iteration-N`. */
  iteration?: number;
  shard?: { index: number; count: number };
  /** With `--against`: where `old_skill` came from, and once the run is reported, how the skill compares with it. */
  against?: { ref: string; margin: number; confirm?: number; verdict?: VerdictName };
  /** Things that a reader of the report must know. */
  notes?: string[];
  start_time: string;
}

export interface StopReason {
  kind: "interrupted" | "max_cost" | "max_total_tokens" | "bail" | "auth" | "quota" | "rate_limit" | "needs_run";
  message: string;
}

/** Of the primary results: baselines never count. */
export interface RunSummary {
  total: number;
  passed: number;
  failed: number;
  errored: number;
  skipped: number;
  /** Passed cases among those that passed, failed or timed out. Null if there are none. */
  pass_rate: number | null;
}

export interface Rate {
  hits: number;
  total: number;
  rate: number | null;
  interval?: Interval;
}

/** Precision and recall count queries, not trials: a query's trials are not independent of each other. */
export interface TriggerSummary {
  precision: Rate;
  recall: Rate;
  /** Trials that crashed or timed out. */
  unknown: number;
  /** How often each other skill fired instead, on queries that should trigger. */
  neighbours: Record<string, number>;
}

/** `result.json`. */
export interface RunResult extends RunInfo {
  /** 0 for a file from the Go skill-up. */
  format_version: number;
  observed_configuration?: EngineConfiguration;
  end_time: string;
  /** Whether planned trials are missing. */
  partial: boolean;
  stop_reason?: StopReason;
  unfinished?: { case_id: string; configuration: Configuration; trial: number }[];
  summary: RunSummary;
  trigger?: TriggerSummary;
  case_results: CaseResult[];
  total_tokens: number;
  judge_tokens: number;
  overall_tokens: number;
  /** Token figures that the file lacked. They read as 0, which must not be compared. */
  unknown_tokens?: ("input_tokens" | "output_tokens" | "total_tokens")[];
  /** Agent and judges. Absent where the engine reports no cost. */
  cost_usd?: number;
}

/** A result with the folder that its trials' `dir` start from. */
export interface StoredRun {
  dir: string;
  result: RunResult;
}
