import * as z from "zod";
import { REPORT_FORMATS } from "./results/formats.js";
import { caseIdentitySchema } from "./results/schema/case.js";
import { amount, openEnum, optionalText, share, storedObject } from "./results/schema/fields.js";
import { runInfoSchema, shardSchema, stopReasonSchema } from "./results/schema/run.js";

const texts = z.array(z.string());
/** Bounded, because a list of this length is made from it. */
const trialCount = z.int().min(0).max(100_000);

const choices = storedObject({
  include: texts,
  exclude: texts,
  tags: texts,
  /** Case ids, from `--only-failed`. */
  only: texts,
  engine: z.string(),
  provider: z.string(),
  model: z.string(),
  effort: openEnum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]),
  /** Each is `engine[:model][@effort]`. */
  matrix: texts,
  kwargs: z.record(z.string(), z.string()),
  offline: z.boolean(),
  record: z.boolean(),
  replay: z.boolean(),
  allowStale: z.boolean(),
  stopEarly: z.boolean(),
  runtime: openEnum(["none", "sandbox", "docker", "opensandbox"]),
  repeat: trialCount,
  threshold: share,
  scaffold: z.boolean(),
  allowTools: texts,
  baseline: z.boolean(),
  against: z.string(),
  adaptive: z.boolean(),
  acceptCaseEdits: z.boolean(),
  since: z.string(),
  confirm: trialCount,
  margin: z.number(),
  shard: shardSchema,
}).partial();

const plannedCase = storedObject({
  identity: caseIdentitySchema,
  min_pass_rate: amount,
  /** Set if the mean score decides the case, in place of `min_pass_rate`. */
  min_mean_score: share.optional(),
  repeat: trialCount,
  /** How many fresh trials the gate added. */
  confirm: trialCount.optional(),
});

/** `run.json`. */
export const manifestSchema = storedObject({
  format_version: z.number().min(1),
  info: runInfoSchema,
  /** The eval file, from the skill root. */
  suite: z.string(),
  /** The skill root, from the run folder. */
  root: z.string(),
  /** Where in a workspace the skills went. */
  skill_dir: z.string(),
  /** The suite's report formats. */
  formats: z.array(z.enum(REPORT_FORMATS)),
  /** All that played the trials besides their cases: a digest or a value, by the fact's name. */
  variant: z.record(z.string(), z.string()),
  /** With `--against`: the commit or the folder that the old skill came from. */
  old_skill: optionalText,
  choices,
  /** All of them, in a shard too. */
  cases: z.array(plannedCase),
  /** In a shard: the folders of its own trials. */
  assigned: texts.optional(),
  stop_reason: stopReasonSchema.optional(),
});

/** A run's plan, written before its first trial. With the trials' records it gives `result.json`. */
export type Manifest = z.infer<typeof manifestSchema>;
/** The options that decide which trials a run has and what plays them. They are stored, so that it can go on. */
export type Choices = z.infer<typeof choices>;
export type PlannedCase = z.infer<typeof plannedCase>;

/** The choices among a command's options. Nothing else, such as a key, may be stored. */
export function pickChoices(options: Choices): Choices {
  return Object.fromEntries(Object.entries(options).filter(([name]) => Object.hasOwn(choices.shape, name)));
}
