import * as z from "zod";
import { amount, nullableList, openEnum, optionalText, share, storedObject } from "./fields.js";

export const STATUSES = ["PASS", "FAIL", "ERROR", "SKIP"] as const;
const status = z.enum(STATUSES);

export const errorKind = openEnum([
  "timeout",
  "auth",
  "rate_limit",
  "provider",
  "engine",
  "context_overflow",
  "max_turns",
  "mcp_unavailable",
  "skill_not_loaded",
  "setup",
  "judge",
  "cancelled",
  "stale_recording",
  "contaminated",
  "mock_bypassed",
]);

const assertion = storedObject({
  text: z.string().describe("What was checked."),
  label: optionalText.describe("What reports print in place of `text`, if that has a full path."),
  passed: z.boolean().describe("Whether it held."),
  skipped: z.boolean().optional().describe("Set if it was not checked."),
  evidence: z.string().default("").describe("What showed that."),
  error: optionalText.describe("Why it could not be decided."),
  expected: optionalText.describe("On a failure: what was wanted, short enough to print."),
  actual: optionalText.describe("On a failure: what came, or the nearest miss."),
  call: optionalText.describe("On a failure: the id of the tool call that decided it, if one did."),
  reply: amount.optional().describe("On a failure: the turn whose reply it read, or 0 for the final answer."),
  file: optionalText.describe("On a failure: the path in the workspace that it looked at."),
  weight: amount
    .optional()
    .describe("Absent is 1. With 0 the check is an indicator: it counts for neither the score nor the status."),
  score: share.optional().describe("Set on a check that can be partly met: a metric, or a judge in a list."),
  votes: storedObject({
    passed: amount.describe("The votes for it."),
    failed: amount.describe("The votes against it."),
  })
    .optional()
    .describe("The votes on an llm judge's criterion."),
});

export const gradingSchema = storedObject({
  status: status.describe("What the checks conclude."),
  skip_reason: optionalText.describe("Why it is a SKIP."),
  error_reason: optionalText.describe("Why it is an ERROR."),
  turns_executed: amount.default(0).describe("The turns that were played."),
  turns_total: amount.default(0).describe("The turns that the case has."),
  assertion_results: nullableList(assertion).describe("Each check."),
  summary: storedObject({
    passed: amount.describe("Those that held."),
    failed: amount.describe("Those that did not."),
    total: amount.describe("All of them."),
    pass_rate: amount.describe("The share that held."),
  })
    .default({
      passed: 0,
      failed: 0,
      total: 0,
      pass_rate: 0,
    })
    .describe("Counts of the checks."),
  judge_context: z.record(z.string(), z.unknown()).optional().describe("What an agent judge was shown."),
});

const judgeSkill = storedObject({
  source: optionalText.describe("Where the skill came from."),
  path: optionalText.describe("Its path, as the suite gives it."),
  target: optionalText.describe("Where it was installed."),
  name: optionalText.describe("Its name."),
});
const recovery = storedObject({
  recovered: z.boolean().describe("Whether the judge's answer could be used all the same."),
  reason: z.string().default("").describe("What had gone wrong."),
});

const judgeResult = storedObject({
  id: z.string().describe("The judge's id."),
  type: z.string().describe("Its kind."),
  status: status.describe("What it concludes."),
  score: share.optional().describe("Its score, from 0 to 1."),
  weight: amount.optional().describe("Its share of the trial's score. Absent is 1."),
  result: gradingSchema.optional().describe("Its checks."),
  error: optionalText.describe("Why it is an ERROR."),
  skip_reason: optionalText.describe("Why it is a SKIP."),
  artifacts_dir: optionalText.describe("The folder with its own files."),
  duration_ms: amount.default(0).describe("How long it took."),
  recovery: recovery.optional().describe("Set if an agent judge's session went wrong."),
  judge_skills: z.array(judgeSkill).optional().describe("The skills that were installed for the judge."),
});

export const assessmentSchema = storedObject({
  status: status.describe("How it ended."),
  score: share
    .optional()
    .describe("The weighted share of the checks that were met. Absent on an ERROR, on a SKIP and in older results."),
  threshold: share.optional().describe("The score that was needed to pass, if the case sets one."),
  vetoed: z
    .boolean()
    .optional()
    .describe(
      "With a threshold: the trial failed `expect`, a `post_condition`, a `failure` rule or a `min_score`, so it fails at any score.",
    ),
  error: optionalText.describe("Why it is an ERROR."),
  error_kind: errorKind.optional().describe("The kind of an ERROR."),
  undecided: z
    .boolean()
    .optional()
    .describe("Set on an ERROR that may hide a FAIL. The case's other trials cannot pass in its place."),
  skip_reason: optionalText.describe("Why it is a SKIP."),
  grading: gradingSchema.nullable().describe("Null if never graded."),
  gates: storedObject({
    passed: z.boolean().describe("Whether all of it held."),
    failures: z
      .array(
        storedObject({ rule: z.string().describe("The check's key."), detail: z.string().describe("What was wrong.") }),
      )
      .nullable()
      .default(null)
      .describe("The checks that did not."),
    configured_rules: nullableList(z.string()).describe("The keys that `expect` has."),
  })
    .optional()
    .describe("The result of `expect`."),
  judge_results: z.array(judgeResult).optional().describe("One for each of `judges`."),
  judge_recovery: recovery.optional().describe("Set if an agent judge's session went wrong."),
  judge_skills: z.array(judgeSkill).optional().describe("The skills that were installed for the judge."),
  judge_duration_ms: amount.optional().describe("The judges' time."),
  judge_input_tokens: amount.optional().describe("The judges' input."),
  judge_output_tokens: amount.optional().describe("The judges' output."),
  judge_cost_usd: amount.optional().describe("An estimate of the judges' cost."),
});

export type Status = z.infer<typeof status>;
export type ErrorKind = z.infer<typeof errorKind>;
export type Assertion = z.infer<typeof assertion>;
export type Grading = z.infer<typeof gradingSchema>;
export type JudgeResult = z.infer<typeof judgeResult>;
/** What grading adds to a trial. */
export type Assessment = z.infer<typeof assessmentSchema>;
