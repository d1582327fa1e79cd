import * as z from "zod";
import { deriveCase, summarize } from "../results/derive.js";
import type { CaseIdentity, CaseResult, RunResult, TrialResult } from "../results/types.js";
import { sum } from "../stats/describe.js";
import type { ParsedCase, ParsedResult } from "./schema.js";

/** Adds what a file from the Go skill-up lacks. One of ours comes back as it was. */
export function completeResult(parsed: ParsedResult): RunResult {
  const cases = parsed.case_results.map(completeCase);
  const totalTokens = parsed.total_tokens ?? sum(cases.map((entry) => entry.input_tokens + entry.output_tokens));
  const unknown = [
    ...(["input_tokens", "output_tokens"] as const).filter((key) =>
      parsed.case_results.some((entry) => typeof entry[key] !== "number"),
    ),
    ...(typeof parsed.total_tokens === "number" ? [] : (["total_tokens"] as const)),
  ];
  return {
    ...(parsed as unknown as RunResult),
    summary: summarize(cases),
    case_results: cases,
    total_tokens: totalTokens,
    overall_tokens: parsed.overall_tokens ?? totalTokens + parsed.judge_tokens,
    ...(unknown.length > 0 && { unknown_tokens: unknown }),
  };
}

function completeCase(parsed: ParsedCase): CaseResult {
  const entry = { ...parsed, input_tokens: parsed.input_tokens ?? 0, output_tokens: parsed.output_tokens ?? 0 };
  if (entry.trials && entry.trial_stats) return entry as unknown as CaseResult;
  const { case_id, title, configuration, prompt, ...outcome } = entry;
  const trial = { ...outcome, ...(timedOut(parsed) && { error_kind: "timeout" }), trial: 1 };
  return deriveCase({
    identity: { case_id, title, configuration, prompt } as CaseIdentity,
    min_pass_rate: 1,
    trials: (entry.trials?.length ? entry.trials : [trial]) as unknown as TrialResult[],
  });
}

/** The Go skill-up has no `error_kind`. Its later releases name the cause; earlier ones only quote Go's error. */
function timedOut({ status, error = "", execution }: ParsedCase): boolean {
  if (status !== "ERROR") return false;
  const cause = z.object({ termination_cause: z.string() }).safeParse(execution).data?.termination_cause;
  return cause
    ? cause === "deadline_expiry"
    : /deadline exceeded|timed out/i.test(error) && !/judge|setup/i.test(error);
}
