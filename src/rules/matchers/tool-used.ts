import * as z from "zod";
import { jsRegexFault, jsRegexSchema } from "../../patterns/js-regex.js";
import { plural } from "../../text/printable.js";
import { describeRange, rangeOf, requireAllCalls, timesSchema } from "../calls.js";
import { type ClaudeCalls, claudeCalls } from "../claude-calls.js";
import { quote } from "../excerpt.js";
import { type Finding, matcher, type Subject, skippedFinding, textSchema } from "../matcher.js";

const useShape = {
  tool: textSchema.describe("Exactly as Claude Code names it. On another engine the name is mapped."),
  input_match: jsRegexSchema.optional().describe("A JavaScript regex on the arguments, as compact JSON."),
};
const useSchema = z.strictObject(useShape);

type Use = z.output<typeof useSchema>;

export const toolUsed = matcher({
  schema: z.strictObject({ ...useShape, times: timesSchema.optional() }),
  check: (spec, subject) => {
    const { min, max } = rangeOf(spec.times);
    const expected = `${describeRange({ min, max }, "call")} to ${labelOf(spec)}`;
    const found = matchingCalls(spec, subject);
    if ("holds" in found) return { ...found, expected };
    const count = found.calls.length;
    if (count <= max && (count < min || max !== Infinity)) {
      if (found.doubt) return skippedFinding(found.doubt);
      requireAllCalls(subject);
    }
    const first = count > 0 ? `: ${quote(subject.redactor.value(found.calls[0]?.inputs[0]))}` : "";
    return { holds: count >= min && count <= max, expected, actual: plural(count, "call") + first };
  },
  facts: ({ tool, times }) => ({ ...factsOf(tool), forbidsOnly: rangeOf(times).min === 0 }),
});

export const toolUsedBefore = matcher({
  schema: z.strictObject({ before: useSchema, after: useSchema }),
  check: (spec, subject) => {
    const expected = `the first ${labelOf(spec.before)} should come before the first ${labelOf(spec.after)}`;
    const places: number[] = [];
    for (const use of [spec.before, spec.after]) {
      const found = matchingCalls(use, subject);
      if ("holds" in found) return { ...found, expected };
      if (found.doubt) return skippedFinding(found.doubt);
      requireAllCalls(subject);
      if (found.calls.length === 0) return { holds: false, expected, actual: `no call to ${labelOf(use)}` };
      places.push(Math.min(...found.calls.map(({ place }) => place + 1)));
    }
    const [before = 0, after = 0] = places;
    return { holds: before < after, expected, actual: `they were calls ${before} and ${after}` };
  },
  facts: ({ before, after }) => factsOf(before.tool, after.tool),
});

function matchingCalls({ tool, input_match: source }: Use, subject: Subject): ClaudeCalls | Finding {
  const fault = source && jsRegexFault(source);
  if (fault) return { holds: undefined, expected: "", actual: `input_match ${fault}` };
  const found = claudeCalls(tool, source, subject);
  if ("meaningless" in found) return skippedFinding(found.meaningless);
  const regex = new RegExp(source ?? "");
  return {
    ...found,
    calls: found.calls.filter(({ inputs }) => inputs.some((input) => regex.test(JSON.stringify(input)))),
  };
}

function labelOf({ tool, input_match }: Use): string {
  return input_match === undefined ? tool : `${tool} matching /${input_match}/`;
}

/** Lists only MCP tools, because other names are mapped to each engine's own tools. */
function factsOf(...tools: string[]): { tools: string[]; readsActions: true } {
  return { tools: tools.filter((tool) => tool.startsWith("mcp__")), readsActions: true };
}
