import * as z from "zod";
import { amount, openEnum, optionalText, storedObject } from "./fields.js";
import { assessmentSchema } from "./grading.js";
import { witnessSourceSchema } from "./witness.js";

const turnResult = storedObject({
  turn_number: amount.describe("From 1."),
  content: z.string().default("").describe("What the user said."),
  source: openEnum(["fixed", "simulated"]).optional().describe("Whether the case or the simulated user wrote that."),
  response: z.string().default("").describe("The agent's reply."),
  status: openEnum(["completed", "failed", "skipped", "error"]).describe("How the turn ended."),
  reason: optionalText.describe("Why it did not complete."),
  stop_reason: optionalText.describe("Why the simulated user ended the conversation."),
});

const phases = storedObject({
  setup_ms: z.number().describe("Preparing the workspace and the servers."),
  engine_start_ms: z.number().describe("Starting the engine."),
  model_ms: z.number().describe("Waiting for the model."),
  builtin_tools_ms: z.number().describe("In the engine's own tools."),
  tools_ms: z.record(z.string(), z.number()).describe("By MCP server."),
  grading_ms: z.number().describe("Grading."),
});

const fileChange = storedObject({
  path: z.string().describe("From the workspace, with `/`."),
  change: openEnum(["added", "modified", "deleted"]).describe("What happened to the file."),
  bytes: amount.describe("Its size."),
  stored: z
    .boolean()
    .describe("Whether the change is stored in `outputs/changes/`, so that the workspace can be rebuilt."),
});

const skillUse = storedObject({
  name: z.string().describe("The skill's name."),
  via: openEnum(["skill_event", "read", "prompt"]).describe("How its text reached the model."),
  evidence: z.string().describe("What showed that."),
});

const footprint = storedObject({
  tools: z.array(z.string()).describe("The tools that were called."),
  own_skill: openEnum(["used", "unused", "unwanted"])
    .optional()
    .describe("Whether the skill or plugin under test was used. `unwanted` is for a case that forbids its use."),
  failed_tools: z.array(z.string()).describe("Those that gave an error."),
  skill_files: z
    .array(z.string())
    .optional()
    .describe(
      "The files of the skill under test, besides SKILL.md, that were read or run. Absent if that is not known.",
    ),
});

const usage = storedObject({
  input_tokens: amount.describe("All input, cached or not; the two cache figures are parts of it."),
  output_tokens: amount.describe("All output."),
  cache_read_tokens: amount.optional().describe("The input that was read from the provider's cache."),
  cache_write_tokens: amount.optional().describe("The input that was written to it."),
  cost_usd: amount.optional().describe("An estimate. Absent if the model has no price."),
});

const earlierAttempt = storedObject({
  ...assessmentSchema.pick({ status: true, error: true, error_kind: true }).shape,
  duration_ms: amount.describe("The time that it took."),
  dir: optionalText.describe("Its folder."),
});

export const outcomeSchema = storedObject({
  ...assessmentSchema.shape,
  ...usage.shape,
  response: optionalText.describe("The agent's last answer."),
  duration_ms: amount.describe("Agent time: from the engine's start to its last answer."),
  turns: amount.describe("How many turns the conversation had."),
  exit_code: z.number().optional().describe("The engine's exit code."),
  turn_results: z.array(turnResult).optional().describe("Each turn of a conversation."),
  observed_model: optionalText.describe("The model that the engine reported."),
  observed_version: optionalText.describe("The version that it reported."),
  phases: phases.optional().describe("Where the attempt's time went. The parts do not overlap."),
  start_time: optionalText.describe("When the attempt began, RFC 3339."),
  end_time: optionalText.describe("When it ended."),
  slot: amount.optional().describe("The parallel slot, from 1."),
  dir: optionalText.describe("The trial's folder from the run folder, with `/`. It holds `outputs/transcript.json`."),
  timeout_seconds: z.number().optional().describe("The time that the agent was allowed."),
  pending: storedObject({
    on: z.string().describe("A tool's name, `model` or `engine start`."),
    waited_ms: z.number().describe("How long it had waited."),
  })
    .optional()
    .describe("On a timeout: what the agent was waiting for."),
  mcp_servers: z
    .array(
      storedObject({
        name: z.string().describe("The server's name."),
        mode: openEnum(["real", "mocked"]).describe("Whether it was a mock."),
        unconnected: z.boolean().optional().describe("The engine never connected to it."),
      }),
    )
    .optional()
    .describe("The servers that the agent had."),
  tool_calls: amount.optional().describe("How many calls the agent made."),
  denied_tools: z.array(z.string()).optional().describe("The tools that the CLI refused it."),
  refused_hosts: z
    .array(z.string())
    .optional()
    .describe("The hosts that `network_policy` blocked, as `host:port`. An undeclared host on a web port has no port."),
  witness: witnessSourceSchema
    .optional()
    .describe("The source of `outputs/witness.json`. Absent if the trial had no witness."),
  skills_used: z.array(skillUse).optional().describe("The skills whose text reached the model."),
  footprint: footprint
    .optional()
    .describe("Absent in a baseline, in a trigger test, and where the play failed or calls may be missing."),
  contaminated: optionalText.describe(
    "Why the trial may not measure what it should: it read the suite, or a baseline read the skill.",
  ),
  changed_files: z.array(fileChange).optional().describe("What the agent changed in the workspace."),
  warnings: z.array(z.string()).optional().describe("What a reader of this result should know."),
  grading_warnings: z
    .array(z.string())
    .optional()
    .describe("Those of `warnings` that came from grading, which a regrade replaces."),
  attempts: amount.optional().describe("Above 1 after a retry. Earlier attempts are in `attempt-N/`."),
  earlier_attempts: z
    .array(earlierAttempt)
    .optional()
    .describe("Oldest first. It is only in `result.json`, and `duration_ms` is agent time."),
  retry_usage: usage.optional().describe("What the earlier attempts used. Counted in the run's totals."),
  reused_from: optionalText.describe("The earlier run that this trial was copied from. A copy is not a new sample."),
  inputs_edited: z
    .boolean()
    .optional()
    .describe("An input that could not be frozen was edited during the run, so `--changed` never reuses this trial."),
  unlisted_folder: optionalText.describe(
    "A folder of the workspace whose changes are not all in `changed_files`, since it is unreadable or too large.",
  ),
  git_changed: z
    .boolean()
    .optional()
    .describe("The agent changed a git repository. `outputs/git.json` has the repositories, if they could be stored."),
  halted: z
    .boolean()
    .optional()
    .describe(
      "The conversation was cut short by a failed check, such as `max_steps`, so there is nothing to grade again.",
    ),
  omits_calls: z
    .boolean()
    .optional()
    .describe("A custom engine gave no transcript, so only its calls to mocks are known."),
  stopped_early: z
    .boolean()
    .optional()
    .describe(
      "The agent was ended once no later step could change these checks. Its time and tokens are those until then.",
    ),
  unknown: z
    .boolean()
    .optional()
    .describe("A trigger test's crash or timeout: it says nothing about whether the skill fires."),
  workspace: optionalText.describe("The workspace, if it was kept."),
});

/** `trial.json`. */
export const trialSchema = storedObject({
  trial: amount.describe("From 1."),
  confirm: z
    .boolean()
    .optional()
    .describe("A fresh trial of a case that fell. It enters only the gate's test of that case."),
  ...outcomeSchema.shape,
});

export type TurnResult = z.infer<typeof turnResult>;
/** Where an attempt's wall time went. The parts do not overlap. */
export type Phases = z.infer<typeof phases>;
export type FileChange = z.infer<typeof fileChange>;
export type SkillUse = z.infer<typeof skillUse>;
export type Footprint = z.infer<typeof footprint>;
export type Usage = z.infer<typeof usage>;
/** One trial's last attempt. Optional keys may also be absent because the Go skill-up wrote the file. */
export type Outcome = z.infer<typeof outcomeSchema>;
export type TrialResult = z.infer<typeof trialSchema>;
