import * as z from "zod";
import { caseResultSchema, configurationSchema, intervalSchema } from "./case.js";
import { amount, openEnum, optionalText, share, storedObject, time } from "./fields.js";
import { runJudgeSchema } from "./judges.js";

const engineConfiguration = storedObject({
  role: optionalText.describe("What the engine was for."),
  engine: optionalText.describe("The engine's name."),
  protocol: optionalText.describe("The model's API."),
  provider: optionalText.describe("The model's provider."),
  model: optionalText.describe("The model's name."),
  version: optionalText.describe("The version of the engine's CLI."),
});

export const shardSchema = storedObject({
  index: amount.describe("Which shard it is, from 1."),
  count: amount.describe("How many there are."),
});

export const runInfoSchema = storedObject({
  kind: openEnum(["eval", "trigger", "scenario"]).describe("`scenario` is `skill-up mcp test`."),
  skill_name: z.string().min(1).describe("The skill under test."),
  skill_path: optionalText.describe("Where it was."),
  commit: optionalText.describe(
    "The checked-out commit, which the skill's files may differ from. Absent outside a repository.",
  ),
  touched: z
    .array(z.string())
    .optional()
    .describe("With `--since`: the changed files for which the skill was chosen, from the repository's top."),
  schema_version: z.string().describe("That of the eval file."),
  engine_name: z.string().describe("The engine that played the agent."),
  engine_version: optionalText.describe("The version of its CLI."),
  model_name: z.string().describe("The model that was asked for."),
  effort: optionalText.describe("The reasoning effort that the agent was given. Absent for the engine's default."),
  endpoint: optionalText.describe("Where the model was reached."),
  runtime: optionalText.describe("Where the agent ran."),
  requested_configuration: engineConfiguration
    .optional()
    .describe("The engine and model that the suite and the flags asked for."),
  applied_configuration: engineConfiguration.optional().describe("Those that the engine was given."),
  scripted: openEnum(["reference", "offline", "replay"])
    .optional()
    .describe("Set when a script played the agent: the run tested fixtures and checks, not a model."),
  parallelism: amount.optional().describe("How many trials could run at once."),
  iteration: amount.optional().describe("The N of `iteration-N`."),
  shard: shardSchema.optional().describe("Set if the run is one part of a whole."),
  filter: optionalText.describe(
    "How cases were left out, if any were, as in `including a, b`. The run's figures are then not the suite's.",
  ),
  against: storedObject({
    ref: z.string().describe("The git ref or folder of the old skill."),
    margin: z.number().describe("The drop in pass rate, in points, that `unchanged` must rule out."),
    confirm: amount.optional().describe("With `--confirm`: the fewest fresh trials a side for each case that fell."),
    adaptive: storedObject({
      round: amount.describe("The current round."),
      rounds: amount.describe("The most rounds allowed."),
    })
      .optional()
      .describe("For a run in rounds: the current round, and the most rounds allowed."),
    share: amount.optional().describe("This run's share of the command's false alarms, from 0 to 1."),
    cases: amount
      .optional()
      .describe("How many cases divide the false alarms of single cases. A shard has only some of them."),
    old_cases: z
      .array(z.string())
      .optional()
      .describe("The cases that are played as the old suite has them, since the edit changes or deletes them."),
    old_suite_fault: optionalText.describe("Why the old suite could not be played. It fails the gate."),
    ignored_files: z
      .array(z.string())
      .optional()
      .describe(
        "The first of the skill's files that no commit has, so that both sides had today's. A case that never passes then fails the gate.",
      ),
    trusts_stored: z
      .boolean()
      .optional()
      .describe(
        "In `improve` and `ablate`: a fall counts against the trials of an earlier step, which are not played again.",
      ),
    needs_gain: z.boolean().optional().describe("In the final comparison of `improve`: the gate passes only a gain."),
    verdict: openEnum(["regressed", "improved", "unchanged", "inconclusive"])
      .optional()
      .describe("What the comparison concludes."),
    failures: z.array(z.string()).optional().describe("Why the gate failed. Empty if it passed."),
  })
    .optional()
    .describe(
      "With `--against`: where `old_skill` came from, and once the run is reported, how the skill compares with it.",
    ),
  skill_diff: optionalText.describe(
    "With `--against`: how the skill's files differ from the old skill's, as `git diff` prints it, without secrets.",
  ),
  judges: z
    .array(runJudgeSchema)
    .optional()
    .describe("The judges, and whether `skill-up calibrate` had checked each when the run was planned."),
  regraded: storedObject({
    from: z.string().describe("The run that was graded again."),
    other_release: z.boolean().describe("Whether another release of skill-up played it."),
  })
    .optional()
    .describe("Set if the agent did not run again: the run that was graded, and whether another release played it."),
  notes: z.array(z.string()).optional().describe("Things that a reader of the report must know."),
  start_time: time.describe("When the run began, RFC 3339."),
});

export const stopReasonSchema = storedObject({
  kind: openEnum([
    "interrupted",
    "max_cost",
    "max_total_tokens",
    "bail",
    "auth",
    "quota",
    "rate_limit",
    "needs_run",
  ]).describe("What stopped it."),
  message: z.string().describe("The same, for people."),
});

const runSummary = storedObject({
  total: amount.describe("All the cases."),
  passed: amount.describe("Those that are a PASS."),
  failed: amount.describe("Those that are a FAIL."),
  errored: amount.describe("Those that are an ERROR."),
  skipped: amount.describe("Those that are a SKIP."),
  pass_rate: amount
    .nullable()
    .describe("Passed cases among those that passed, failed or timed out. Null if there are none."),
  score: share.optional().describe("The mean score of those cases."),
});

const rate = storedObject({
  hits: amount.describe("The queries that were right."),
  total: amount.describe("The queries that were counted."),
  rate: amount.nullable().describe("Their ratio. Null if there are none."),
  interval: intervalSchema.optional().describe("Its 95% interval."),
});

/** Precision and recall count queries, not trials: a query's trials are not independent of each other. */
const triggerSummary = storedObject({
  precision: rate.describe("Of the queries on which the skill fired, those on which it should have."),
  recall: rate.describe("Of the queries on which it should fire, those on which it did."),
  unknown: amount.describe("Trials that crashed or timed out."),
  neighbours: z
    .record(z.string(), amount)
    .describe("How often each other skill fired instead, on queries that should trigger."),
  skills: z
    .array(
      storedObject({
        name: z.string().describe("The skill's name."),
        precision: rate.describe("Of the queries on which the skill fired, those on which it should have."),
        recall: rate.describe("Of the queries on which it should fire, those on which it did."),
        taken_by: z.record(z.string(), amount).describe("How many of its queries each other skill took."),
      }),
    )
    .optional()
    .describe(
      "Set if several skills have queries: each one's own figures, and how many of its queries each other skill took.",
    ),
});

/** `result.json`. */
export const runResultSchema = storedObject({
  format_version: amount.describe("0 for a file from the Go skill-up."),
  ...runInfoSchema.shape,
  observed_configuration: engineConfiguration.optional().describe("The model and version that the engine reported."),
  end_time: time.describe("When the run ended, RFC 3339."),
  partial: z.boolean().describe("Whether planned trials are missing."),
  passed: z
    .boolean()
    .optional()
    .describe("The run's verdict, which decides the exit code. Absent while the run goes on, and in older files."),
  stop_reason: stopReasonSchema.optional().describe("Why the run ended early, if it did."),
  unfinished: z
    .array(
      storedObject({
        case_id: z.string().describe("The case's id."),
        configuration: configurationSchema.describe("Which skill the agent had."),
        trial: amount.describe("The trial's number, from 1."),
      }),
    )
    .optional()
    .describe("The planned trials that have no result."),
  summary: runSummary.describe("Counts of the cases. Baselines are not counted."),
  trigger: triggerSummary.optional().describe("The figures of a trigger test."),
  retries: storedObject({
    attempts: amount.describe("How many attempts were followed by another."),
    timeouts: amount.describe("How many of those timed out."),
    duration_ms: amount.describe("The time that they took."),
  })
    .optional()
    .describe("The attempts that a retry or `--resume` replaced, and their agent time."),
  total_tokens: amount.describe("The agent's tokens."),
  judge_tokens: amount.describe("The judges' tokens."),
  overall_tokens: amount.describe("The sum of the two."),
  unknown_tokens: z
    .array(openEnum(["input_tokens", "output_tokens", "total_tokens"]))
    .optional()
    .describe("The token counts that were missing from the file. They are read as 0, so they must not be compared."),
  cost_usd: amount
    .optional()
    .describe("An estimate, for the agent and the judges. Absent if none of them has a price."),
  case_results: z
    .array(caseResultSchema)
    .describe(
      "One for each case in each configuration. With repeats, tokens and cost are sums, `duration_ms` is the median, `score` is the mean, and the other keys are those of the first trial that shows the case's status.",
    ),
});

/** What is known of a run before its first trial. */
export type RunInfo = z.infer<typeof runInfoSchema>;
export type StopReason = z.infer<typeof stopReasonSchema>;
/** Counts of a run's cases. Baselines are not counted. */
export type RunSummary = z.infer<typeof runSummary>;
export type Rate = z.infer<typeof rate>;
export type RunResult = z.infer<typeof runResultSchema>;
