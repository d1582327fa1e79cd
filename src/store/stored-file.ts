import type * as Jsonc from "jsonc-parser";
import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { messageOf, shortPath, UsageError } from "../errors/problems.js";
import { readOrdinaryFile } from "../files/text-file.js";
import { tryTo } from "../files/try-to.js";
import { loadLibrary } from "../libraries/on-demand.js";
import { FORMAT_VERSION } from "../results/types.js";
import { oneLine } from "../text/printable.js";

export const MERGE_CONFLICT = /^(<{7}|={7}|>{7})( |$)/m;
const SHOWN_PROBLEMS = 5;
const versioned = z.object({ format_version: z.number() });

/** A stored file that is torn, has the wrong shape, or comes from a later release. The message names it. */
export class UnreadableFile extends UsageError {}

/** `kind` is what a message calls such a file: "result", "transcript". */
export function readStoredFile<T>(file: string, schema: z.ZodType<T>, kind: string): T {
  return parseStored(readJson(file), file, schema, kind);
}

export function parseStored<T>(
  data: unknown,
  file: string,
  schema: z.ZodType<T>,
  kind: string,
  newest: number = FORMAT_VERSION,
): T {
  const version = formatVersionOf(data);
  if (version > newest) {
    throw new UnreadableFile(
      `${shortPath(file)} has format_version ${version}, and this skill-up reads up to ${newest}. Upgrade skill-up.`,
    );
  }
  const parsed = schema.safeParse(data, { error: (issue) => (issue.input === undefined ? "is missing" : undefined) });
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const lines = issues
    .slice(0, SHOWN_PROBLEMS)
    .map(({ path, message }) => `  ${toDotPath(path) || "the top level"}: ${message}`);
  if (issues.length > SHOWN_PROBLEMS) lines.push(`  and ${issues.length - SHOWN_PROBLEMS} more`);
  throw new UnreadableFile([`${shortPath(file)} is not a skill-up ${kind}:`, ...lines].join("\n"));
}

/** 0 if the file states none. */
export function formatVersionOf(data: unknown): number {
  return versioned.safeParse(data).data?.format_version ?? 0;
}

export function readJson(file: string): unknown {
  let text = "";
  try {
    text = new TextDecoder().decode(readOrdinaryFile(file));
    return JSON.parse(text);
  } catch (error) {
    const cause = error instanceof SyntaxError ? syntaxFault(text, error) : `cannot be read: ${messageOf(error)}`;
    throw new UnreadableFile(`${shortPath(file)} ${cause}`);
  }
}

/** JSON.parse often gives no position, so a second parser finds the line. */
function syntaxFault(text: string, error: SyntaxError): string {
  const errors: Jsonc.ParseError[] = [];
  tryTo(() => loadLibrary<typeof Jsonc>("jsonc-parser").parse(text, errors, { disallowComments: true }));
  const conflict = MERGE_CONFLICT.exec(text);
  const line = text.slice(0, conflict?.index ?? errors[0]?.offset ?? 0).split("\n").length;
  const cause = conflict ? "a merge left a conflict here" : oneLine(error.message, 200);
  return `is not valid JSON in UTF-8, at line ${line}: ${cause}`;
}

/** What `read` gives, or the reason why the file cannot be read. */
export function tryReading<T>(read: () => T): T | UnreadableFile {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnreadableFile) return error;
    throw error;
  }
}
