import * as z from "zod";
import { countCalls } from "../../results/transcript.js";
import { plural } from "../../text/printable.js";
import { callsOf, requireAllCalls } from "../calls.js";
import { countSchema, type Matcher, type Subject } from "../matcher.js";

export const maxToolCalls = budget(countSchema, "tool call", (subject) => {
  requireAllCalls(subject);
  return countCalls(callsOf(subject));
});

// An engine that counts no tokens reports 0. The evidence then says so, instead of "0 tokens".
export const maxTokens = budget(countSchema, "token", ({ conduct }) => conduct.tokens || undefined);

export const maxDurationSeconds = budget(z.number().positive(), "second", ({ conduct }) => conduct.durationMs / 1000);

function budget(
  schema: z.ZodType<number>,
  unit: string,
  measure: (subject: Subject) => number | undefined,
): Matcher<number> {
  return {
    schema,
    check: (limit, subject) => {
      const used = measure(subject);
      const expected = `at most ${plural(limit, unit)}`;
      if (used === undefined) return { holds: true, expected, actual: `the engine reported no ${unit}s` };
      return { holds: used <= limit, expected, actual: plural(used, unit) };
    },
    facts: () => ({ forbidsOnly: true }),
  };
}
