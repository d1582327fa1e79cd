import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { messageOf } from "../../errors/problems.js";
import { parseJsonReply } from "../../json/reply.js";
import { compileJsonSchema } from "../../patterns/json-schema.js";
import { listOf } from "../../text/printable.js";
import { quote } from "../excerpt.js";
import { jsonPathSchema, queryJson } from "../json.js";
import { allOf, type Finding, matcher, needsOneOf, type Subject } from "../matcher.js";
import { answerOf } from "../text.js";

const jsonSchema = z.record(z.string(), z.unknown()).superRefine((schema, context) => {
  try {
    compileJsonSchema(schema);
  } catch (error) {
    context.addIssue({ code: "custom", message: `is not a valid JSON Schema: ${messageOf(error)}` });
  }
});

export const outputJson = matcher({
  schema: z
    .strictObject({ schema: jsonSchema.optional(), path: jsonPathSchema.optional(), equals: z.unknown().optional() })
    .refine(...needsOneOf("schema", "path"))
    .refine((spec) => spec.equals === undefined || spec.path !== undefined, "has equals, which needs a path"),
  check: ({ schema, path, equals }, subject) => {
    const answer = answerOf(subject);
    const json = parseJsonReply(answer.content);
    if ("problem" in json) {
      const actual = `the answer ${json.problem}: ${quote(answer.shown)}`;
      return { holds: false, expected: "the answer should be JSON", actual };
    }
    return allOf([
      ...(schema ? [checkSchema(json.value, schema)] : []),
      ...(path ? [checkPath(json.value, path, equals, subject)] : []),
    ]);
  },
});

function checkSchema(value: unknown, schema: unknown): Finding {
  const errors = compileJsonSchema(schema)(value);
  return {
    holds: errors.length === 0,
    expected: "the answer should fit the schema",
    actual: errors.length === 0 ? "the answer fits the schema" : listOf(errors, 5),
  };
}

function checkPath(value: unknown, path: string, equals: unknown, { redactor }: Subject): Finding {
  const expected = `${path} should ${equals === undefined ? "exist" : `be ${quote(equals)}`}`;
  const nodes = queryJson(value, path);
  if (nodes.length === 0) return { holds: false, expected, actual: `no ${path} in ${quote(redactor.value(value))}` };
  // A path such as $.items[*].id gives a list, even where there happens to be one item.
  const found = nodes.length === 1 ? nodes[0] : nodes;
  const isList = /[*?:]|\.\./.test(path) && isDeepStrictEqual(nodes, equals);
  return {
    holds: equals === undefined || isList || isDeepStrictEqual(found, equals),
    expected,
    actual: `${path} is ${quote(redactor.value(found))}`,
  };
}
