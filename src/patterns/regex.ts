import type { RE2JS } from "re2js";
import * as z from "zod";
import { messageOf } from "../errors/problems.js";
import { loadLibrary } from "../libraries/on-demand.js";

/** A regular expression in Go's syntax, matched in linear time. As JSON it is its source. */
export interface Regex {
  source: string;
  compiled: RE2JS;
  /** Unanchored. */
  test(text: string): boolean;
  toJSON(): string;
}

const engine = (): typeof RE2JS => loadLibrary<typeof import("re2js")>("re2js").RE2JS;

/** The source of a regex that matches exactly this text. */
export function quoteRegex(text: string): string {
  return engine().quote(text);
}

export function compileRegex(source: string): Regex {
  const compiled = engine().compile(source);
  return { source, compiled, test: (text) => compiled.matcher(text).find(), toJSON: () => source };
}

export const regexSchema = z
  .string()
  .min(1)
  .transform((source, context): Regex => {
    try {
      return compileRegex(source);
    } catch (error) {
      context.addIssue({ code: "custom", message: `is not a valid regex (Go syntax): ${messageOf(error)}` });
      return z.NEVER;
    }
  });
