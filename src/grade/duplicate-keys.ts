import { parseDocument } from "yaml";

/** `JSON.parse` silently keeps the last of two equal keys. JSON is also YAML, whose parser reports them. */
export function hasDuplicateKey(json: string): boolean {
  return parseDocument(json).errors.some(({ code }) => code === "DUPLICATE_KEY");
}
