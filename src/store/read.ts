import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { messageOf, shortPath, UsageError } from "../errors/problems.js";
import { confine } from "../files/confine.js";
import type { Transcript } from "../results/transcript.js";
import { FORMAT_VERSION, type Outcome, type StoredRun } from "../results/types.js";
import { completeResult } from "./complete.js";
import { listRunDirs } from "./runs.js";
import { resultSchema, transcriptSchema } from "./schema.js";

const SHOWN_PROBLEMS = 5;

/** Reads a result.json, or a run folder's. A file from the Go skill-up is filled up to a whole result. */
export function readRun(path: string): StoredRun {
  const file = resultFile(path);
  const data = readJson(file);
  const version = z.object({ format_version: z.number() }).safeParse(data).data?.format_version ?? 0;
  if (version > FORMAT_VERSION) {
    throw new UsageError(
      `${shortPath(file)} has format_version ${version}, and this skill-up reads up to ${FORMAT_VERSION}. Upgrade skill-up.`,
    );
  }
  const parsed = resultSchema.safeParse(data, {
    error: (issue) => (issue.input === undefined ? "is missing" : undefined),
  });
  if (!parsed.success) throw new UsageError(describeProblems(file, parsed.error));
  return { dir: dirname(file), result: completeResult(parsed.data) };
}

/** The file that `readRun` reads for this path. */
export function resultFile(path: string): string {
  const full = resolve(path);
  if (!existsSync(full)) throw new UsageError(`${path} does not exist. Expected a result.json or a run folder.`);
  if (!statSync(full).isDirectory()) return full;
  const file = join(full, "result.json");
  if (existsSync(file)) return file;
  const latest = listRunDirs(full).at(-1);
  const hint = latest
    ? `Name one of the runs in it, such as ${shortPath(latest.dir)}.`
    : "Expected a run folder (iteration-N). If that run was killed, `skill-up run --resume` finishes it.";
  throw new UsageError(`${path} has no result.json. ${hint}`);
}

/** Undefined if the trial has none. A result.json may come from anyone, so its paths never lead outside its folder. */
export function readTranscript(run: StoredRun, outcome: Pick<Outcome, "dir">): Transcript | undefined {
  if (outcome.dir === undefined) return undefined;
  try {
    const file = confine(run.dir, join(outcome.dir, "outputs", "transcript.json"));
    return file === undefined ? undefined : (transcriptSchema.parse(readJson(file)) as unknown as Transcript);
  } catch {
    return undefined;
  }
}

function readJson(file: string): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    const cause = error instanceof SyntaxError ? "is not valid JSON in UTF-8" : "cannot be read";
    throw new UsageError(`${shortPath(file)} ${cause}: ${messageOf(error)}`);
  }
}

function describeProblems(file: string, { issues }: z.ZodError): string {
  const lines = issues
    .slice(0, SHOWN_PROBLEMS)
    .map(({ path, message }) => `  ${toDotPath(path) || "the top level"}: ${message}`);
  if (issues.length > SHOWN_PROBLEMS) lines.push(`  and ${issues.length - SHOWN_PROBLEMS} more`);
  return [`${shortPath(file)} is not a skill-up result:`, ...lines].join("\n");
}
