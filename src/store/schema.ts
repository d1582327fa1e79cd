import * as z from "zod";
import { STATUSES } from "../results/types.js";

// Objects are loose: keys that a later release adds pass through. Only what readers rely on is checked.
const status = z.enum(STATUSES);
const amount = z.number().nonnegative();
const text = z.string().optional();
const time = z.string().refine((value) => !Number.isNaN(Date.parse(value)), "expected an RFC 3339 time");

/** Go writes an empty list as null. */
function list<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const grading = z.looseObject({
  assertion_results: list(z.looseObject({ text: z.string(), passed: z.boolean(), evidence: z.string().default("") })),
  summary: z
    .looseObject({ passed: amount, failed: amount, total: amount, pass_rate: amount })
    .default({ passed: 0, failed: 0, total: 0, pass_rate: 0 }),
});

const outcome = {
  status,
  error: text,
  error_kind: text,
  response: text,
  dir: text,
  grading: grading.nullable().default(null),
  duration_ms: amount.default(0),
  turns: amount.default(0),
  input_tokens: amount.nullish(),
  output_tokens: amount.nullish(),
  cost_usd: amount.optional(),
  phases: z
    .looseObject({
      setup_ms: z.number(),
      engine_start_ms: z.number(),
      model_ms: z.number(),
      builtin_tools_ms: z.number(),
      tools_ms: z.record(z.string(), z.number()),
      grading_ms: z.number(),
    })
    .optional(),
};

const caseResult = z.looseObject({
  ...outcome,
  case_id: z.string().min(1),
  title: z.string().default(""),
  configuration: text.transform((name) => name || "with_skill"),
  prompt: text,
  trials: z.array(z.looseObject({ ...outcome, trial: amount })).optional(),
  trial_stats: z.looseObject({ passes: amount, valid: amount, errors: amount }).optional(),
});

/** A result.json, ours or the Go skill-up's. */
export const resultSchema = z
  .looseObject({
    format_version: amount.default(0),
    kind: z.string().default("eval"),
    skill_name: z.string().min(1),
    schema_version: z.string(),
    engine_name: z.string(),
    model_name: z.string().default(""),
    start_time: time,
    end_time: time,
    partial: z.boolean().default(false),
    case_results: list(caseResult),
    total_tokens: amount.nullish(),
    judge_tokens: amount.default(0),
    overall_tokens: amount.optional(),
    cost_usd: amount.optional(),
  })
  .superRefine((result, context) => {
    const refuse = (path: PropertyKey[], message: string): void => context.addIssue({ code: "custom", path, message });
    if (Date.parse(result.end_time) < Date.parse(result.start_time)) refuse(["end_time"], "is before start_time");
    const seen = new Set<string>();
    for (const [index, { case_id, configuration }] of result.case_results.entries()) {
      const key = `"${case_id}" (${configuration})`;
      if (seen.has(key)) refuse(["case_results", index], `repeats the case ${key}`);
      seen.add(key);
    }
  });

export type ParsedResult = z.output<typeof resultSchema>;
export type ParsedCase = z.output<typeof caseResult>;

export const transcriptSchema = z.array(z.looseObject({ role: z.string() }));
