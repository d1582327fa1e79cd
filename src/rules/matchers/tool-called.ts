import * as z from "zod";
import { callShape, checkCalls, NEVER, rangeOf, timesSchema } from "../calls.js";
import { matcher } from "../matcher.js";

export const toolCalled = matcher({
  schema: z.strictObject({ ...callShape, times: timesSchema.optional() }),
  check: (spec, subject) => checkCalls(spec, rangeOf(spec.times), subject),
  facts: ({ name, times, args = {} }) => ({
    tools: [name],
    arguments: Object.keys(args),
    forbidsOnly: rangeOf(times).min === 0,
  }),
});

export const toolNotCalled = matcher({
  schema: z.strictObject(callShape),
  check: (spec, subject) => checkCalls(spec, NEVER, subject),
  facts: ({ name, args = {} }) => ({ tools: [name], arguments: Object.keys(args), forbidsOnly: true }),
});
