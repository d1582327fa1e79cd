import * as z from "zod";
import { isSet } from "../../json/values.js";
import { ruleSchema } from "../../rules/index.js";
import { path, seconds, share, skillsSchema, text } from "./common.js";
import { engineSchema } from "./engine.js";

const type = z.enum(["rule_based", "script", "agent_judge"]);
const material = z.enum(["include", "truncate", "file_ref", "omit"]);
// An id makes the JSON Schema define it once.
const rules = z.array(ruleSchema.meta({ id: "rule" }));
const limit = z.int().min(0);

const contextSchema = z
  .strictObject({
    profile: z.enum(["standard", "minimal"]),
    final_message: material,
    transcript: material,
    workspace_diff: material,
    generated_files: z.enum(["index", "include", "omit"]),
    limits: z
      .strictObject({ max_bytes: limit, transcript_max_turns: limit, workspace_diff_max_lines: limit })
      .partial(),
    attachments: z.array(z.strictObject({ path, label: z.string().optional() })),
  })
  .partial();

// Which keys are required is known only once a case's judge is merged with the suite's.
const judgeSchema = z
  .strictObject({
    type,
    id: z.string(),
    timeout_seconds: seconds,
    success: rules.describe("rule_based: every rule must hold."),
    failure: rules.describe("rule_based: no rule may hold."),
    script_path: z.union([z.literal(""), path]).describe("script: exit code 0 passes."),
    metrics: z
      .unknown()
      .refine((metrics) => !isSet(metrics), "is not supported. Remove it, and let the script's exit code decide"),
    criteria: z.array(text).describe("agent_judge: statements for a model to check."),
    model: z.string().describe("agent_judge: provider/name, run on the suite's engine."),
    engine: engineSchema,
    pass_threshold: share.describe("agent_judge: the share of criteria that must pass. Default 0.7."),
    skills: skillsSchema,
    output: z.strictObject({ mode: z.enum(["final_message", "file"]).optional() }),
    context: contextSchema,
  })
  .partial();

export const judgesShape = {
  judge: judgeSchema.optional(),
  judges: z
    .array(
      judgeSchema.extend({
        type,
        id: z.string().regex(/^[a-z][a-z0-9_-]{0,63}$/, "must be a-z, then up to 63 of a-z, 0-9, _ and -"),
      }),
    )
    .min(1)
    .optional()
    .describe("Several judges, all of which must pass."),
};

export type WrittenJudge = z.output<typeof judgeSchema>;
export type WrittenJudges = z.output<z.ZodObject<typeof judgesShape>>;
