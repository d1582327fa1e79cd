import * as z from "zod";
import { AT_LEAST_ONCE, callShape, checkCalls, NEVER, type Range } from "../calls.js";
import { countSchema, matcher, needsOneOf } from "../matcher.js";

const timesSchema = z.union([
  countSchema,
  z
    .strictObject({ min: countSchema.optional(), max: countSchema.optional() })
    .refine(...needsOneOf("min", "max"))
    .refine(({ min = 0, max = Infinity }) => min <= max, "has a min above its max"),
]);

export const toolCalled = matcher({
  schema: z.strictObject({ ...callShape, times: timesSchema.optional() }),
  check: (spec, subject) => checkCalls(spec, rangeOf(spec.times), subject),
  facts: ({ name, times }) => ({ tools: [name], forbidsOnly: rangeOf(times).min === 0 }),
});

export const toolNotCalled = matcher({
  schema: z.strictObject(callShape),
  check: (spec, subject) => checkCalls(spec, NEVER, subject),
  facts: ({ name }) => ({ tools: [name], forbidsOnly: true }),
});

function rangeOf(times: z.infer<typeof timesSchema> | undefined): Range {
  if (times === undefined) return AT_LEAST_ONCE;
  return typeof times === "number" ? { min: times, max: times } : { min: times.min ?? 0, max: times.max ?? Infinity };
}
