import * as z from "zod";
import { fixtureFileSchema } from "./fixture-schema.js";
import { caseSchema } from "./schema/case.js";
import { ENGINE_NAME } from "./schema/engine.js";
import { evalSchema } from "./schema/eval.js";

const SCHEMAS = { eval: evalSchema, case: caseSchema, fixture: fixtureFileSchema };
const SCALARS = ["string", "number", "boolean"];

/** The JSON Schemas for editors, as text, by file name. `engines` are the names to offer for `engine.name`. */
export function editorSchemas(engines: string[]): Record<string, string> {
  const forEditors = (_: string, node: z.core.JSONSchema.BaseSchema | null): unknown =>
    asLoaded(node?.description === ENGINE_NAME ? { ...node, examples: engines } : node);
  const files = Object.entries(SCHEMAS).map(([name, schema]) => {
    const generated = z.toJSONSchema(schema, { target: "draft-7", io: "input", unrepresentable: "any" });
    const text = JSON.stringify({ title: `skill-up ${name} file`, ...generated }, forEditors, 2);
    return [`${name}.schema.json`, `${text}\n`];
  });
  return Object.fromEntries(files);
}

/** Makes the schema agree with the loader: any scalar is text, text is a list of one, and unknown keys are marked. */
function asLoaded(node: z.core.JSONSchema.BaseSchema | null): unknown {
  if (node?.type === "string" && !node.enum && node.const === undefined) return { ...node, type: SCALARS };
  if (node?.type === "array" && (node.items as z.core.JSONSchema.BaseSchema | undefined)?.type === "string") {
    return { ...node, type: ["array", ...SCALARS] };
  }
  if (node?.type === "object" && node.properties && node.additionalProperties === undefined) {
    return { ...node, patternProperties: { "^(x-|\\$schema$)": {} }, additionalProperties: false };
  }
  return node?.maximum === Number.MAX_SAFE_INTEGER ? { ...node, maximum: undefined } : node;
}
