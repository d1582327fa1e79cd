import { TrialError } from "../results/trial-error.js";
import type { Assertion, Assessment, Grading } from "../results/types.js";

/** What one judge found. */
export interface Judgement extends Pick<Assessment, "status" | "error" | "error_kind" | "skip_reason"> {
  assertions: Assertion[];
  /** What lay behind an ERROR. */
  cause?: unknown;
  /** An agent judge's own figures. */
  extras?: Pick<
    Assessment,
    "judge_recovery" | "judge_skills" | "judge_input_tokens" | "judge_output_tokens" | "judge_cost_usd"
  >;
  context?: Grading["judge_context"];
}

export function malfunction(error: string, cause: unknown): Judgement {
  const cancelled = cause instanceof TrialError && cause.kind === "cancelled";
  return { status: "ERROR", error, error_kind: cancelled ? "cancelled" : "judge", cause, assertions: [] };
}

export function allPassed(assertions: Assertion[]): Judgement {
  const error = assertions.find((assertion) => assertion.error)?.error;
  if (error) return { ...malfunction(error, undefined), assertions };
  return { status: assertions.every(({ passed }) => passed) ? "PASS" : "FAIL", assertions };
}
