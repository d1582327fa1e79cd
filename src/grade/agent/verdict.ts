import { parseDocument } from "yaml";
import * as z from "zod";
import { parseJsonReply } from "../../json/reply.js";
import type { Assertion } from "../../results/types.js";

const remark = z.string().trim().min(1);
const current = z
  .strictObject({
    criterion_id: z.string(),
    passed: z.boolean(),
    evidence: z.array(remark).min(1),
    failures: z.array(remark),
  })
  .refine(
    ({ passed, failures }) => passed === (failures.length === 0),
    "failures must be empty exactly when passed is true",
  );
/** Judge skills written for early versions of the Go tool still answer so. */
const earlier = z.strictObject({ criterion: z.string(), passed: z.boolean(), evidence: remark });

export function criterionId(index: number): string {
  return `criterion-${index + 1}`;
}

export function verdictTemplate(criteria: string[]): string {
  const results = criteria.map((_, index) => ({
    criterion_id: criterionId(index),
    passed: null,
    evidence: [],
    failures: [],
  }));
  return JSON.stringify({ results }, null, 2);
}

/** One assertion per criterion. `problem` completes "the verdict …". */
export function readVerdict(reply: string, criteria: string[]): { assertions: Assertion[] } | { problem: string } {
  const json = parseJsonReply(reply);
  if ("problem" in json) return json;
  // JSON.parse would keep the last of two `passed` keys; YAML, of which JSON is a part, notices.
  if (parseDocument(json.source).errors.some(({ code }) => code === "DUPLICATE_KEY"))
    return { problem: "has a key twice" };
  const items = itemsIn(json.value, criteria);
  if ("problem" in items) return items;
  const ids = criteria.map((_, index) => criterionId(index));
  const whole = items.length === ids.length && ids.every((id) => items.some((item) => item.criterion_id === id));
  if (!whole) return { problem: `does not give each of ${ids.join(", ")} exactly once` };
  const assertions = criteria.map((text, index): Assertion => {
    const { passed, evidence, failures } = items.find((item) => item.criterion_id === ids[index]) as z.output<
      typeof current
    >;
    if (passed) return { text, passed, evidence: evidence.join("; ") };
    return {
      text,
      passed,
      evidence: [...new Set([...evidence, ...failures])].join("; "),
      expected: text,
      actual: failures.join("; "),
    };
  });
  return { assertions };
}

function itemsIn(value: unknown, criteria: string[]): z.output<typeof current>[] | { problem: string } {
  const parsed = z.strictObject({ results: z.array(current) }).safeParse(value);
  if (parsed.success) return parsed.data.results;
  const old = z.strictObject({ results: z.array(earlier) }).safeParse(value).data;
  const [issue] = parsed.error.issues;
  if (!old)
    return { problem: `is not in the form asked for (${issue?.path.join(".") || "at the top"}: ${issue?.message})` };
  return old.results.map(({ criterion, passed, evidence }) => ({
    criterion_id: criteria.includes(criterion) ? criterionId(criteria.indexOf(criterion)) : criterion,
    passed,
    evidence: [evidence],
    failures: passed ? [] : [evidence],
  }));
}
