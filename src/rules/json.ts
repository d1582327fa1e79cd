import type * as JsonPath from "jsonpath-rfc9535";
import { messageOf } from "../errors/problems.js";
import { loadLibrary } from "../libraries/on-demand.js";
import { textSchema } from "./matcher.js";

export const jsonPathSchema = textSchema.superRefine((path, context) => {
  try {
    queryJson(null, path);
  } catch (error) {
    context.addIssue({
      code: "custom",
      message: `is not a valid JSONPath, such as $.items[0].id: ${messageOf(error)}`,
    });
  }
});

export function queryJson(value: unknown, path: string): unknown[] {
  const { query } = loadLibrary<typeof JsonPath>("jsonpath-rfc9535");
  return query(value as JsonPath.JsonValue, standardPath(path));
}

/** Rewrites common shorthand as standard JSONPath: adds a missing `$`, and turns `.build-id` into `['build-id']`. */
function standardPath(path: string): string {
  const rooted = path.startsWith("$") ? path : `$${path.startsWith("[") || path.startsWith(".") ? "" : "."}${path}`;
  return rooted.replace(/\[[^\]]*\]|(\.\.?)([\p{L}\p{N}_@$-]+)/gu, (whole, dots?: string, key?: string) =>
    key === undefined ? whole : `${dots === ".." ? dots : ""}['${key}']`,
  );
}
