import { mkdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { storedPath } from "../base/files/stored-path.js";
import { tryTo } from "../base/files/try-to.js";
import { isValues } from "../base/json/values.js";
import { readRun } from "./read.js";
import { columnComparisonSchema } from "./results/schema/columns.js";
import { FORMAT_VERSION, type StoredRun } from "./results/types.js";
import { listRunDirs } from "./runs.js";
import { readJson, readStoredFile } from "./stored-file.js";
import { writeJson } from "./write.js";

const SUMMARY = "summary.json";

const changeSchema = z.object({
  verdict: z.string(),
  /** Whether the skill's files differ from the old skill's. */
  edited: z.boolean(),
  /** The share of trials that passed. Null with no case to compare. */
  old_rate: z.number().nullable(),
  new_rate: z.number().nullable(),
  /** The cases that passed with the old skill and no longer do, even if the gate allows for that as chance. */
  new_failures: z.array(z.string()),
});

export type SkillChange = z.output<typeof changeSchema>;

const summarySchema = z.object({
  format_version: z.number(),
  passed: z.boolean(),
  /** Those of the latest command. `dir` is from the summary's folder, with `/`. */
  runs: z.array(
    z.object({
      skill: z.string(),
      engine: z.string(),
      model: z.string(),
      effort: z.string().optional(),
      dir: z.string(),
      passed: z.boolean(),
      /** How cases were left out, if any were. */
      filter: z.string().optional(),
      against: changeSchema.optional(),
    }),
  ),
  /** Skills with no suite. */
  untested: z.array(z.string()),
  /** Those of them that `--since` found touched, or all under `--require-suite` alone, and whether they fail the command. */
  missing_suites: z
    .object({ skills: z.array(z.string()), required: z.boolean(), deleted: z.array(z.string()).optional() })
    .optional(),
  /** Skills that `--since` left out. */
  unchanged: z.array(z.string()).optional(),
  /** After a filtered command: the cases that failed in the summary which it replaced, and that it did not run. */
  left_failing: z.array(z.string()).optional(),
  /** Under a matrix. */
  comparison: columnComparisonSchema.optional(),
});

/** `summary.json`, at the top of the output folder of a command on a folder of skills or a matrix. */
type Summary = z.output<typeof summarySchema>;

/** All that one such command gave. */
export interface CommandResults {
  /** The top folder. */
  dir: string;
  runs: StoredRun[];
  untested: string[];
  missing_suites?: Summary["missing_suites"];
  unchanged: string[];
  left_failing?: Summary["left_failing"];
  comparison?: Summary["comparison"];
}

export function summaryPath(dir: string): string {
  return join(dir, SUMMARY);
}

/** Gives the file's path. */
export function writeSummary(
  { dir, runs, untested, missing_suites, unchanged, left_failing, comparison }: CommandResults,
  verdict: { passed: boolean; runs: { passed: boolean; change?: SkillChange | undefined }[] },
): string {
  const summary: Summary = {
    format_version: FORMAT_VERSION,
    passed: verdict.passed,
    runs: runs.map(({ dir: runDir, result }, index) => ({
      skill: result.skill_name,
      engine: result.engine_name,
      model: result.model_name,
      effort: result.effort,
      dir: storedPath(dir, runDir),
      passed: verdict.runs[index]?.passed === true,
      filter: result.filter,
      against: verdict.runs[index]?.change,
    })),
    untested,
    missing_suites,
    left_failing,
    unchanged: unchanged.length > 0 ? unchanged : undefined,
    comparison,
  };
  mkdirSync(dir, { recursive: true });
  writeJson(summaryPath(dir), summary);
  return summaryPath(dir);
}

/**
 * The top folder, if `path` is one or is its summary.json. A folder in which a single suite has run since then stands
 * for that suite's runs again.
 */
export function findSummaryDir(path: string): string | undefined {
  if (basename(path) === SUMMARY) return dirname(resolve(path));
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  const modified = (...parts: string[]): number => statSync(join(...parts), { throwIfNoEntry: false })?.mtimeMs ?? -1;
  const written = modified(path, SUMMARY);
  if (written < 0 || isForeign(path)) return undefined;
  const latest = listRunDirs(path).at(-1)?.dir;
  const later = latest !== undefined && modified(latest, "result.json") > written;
  return later && !readSummary(path).runs.some(({ dir }) => resolve(path, dir) === latest) ? undefined : resolve(path);
}

/** Another tool's, such as an Allure report's. A torn one may be ours, and is reported when it is read. */
function isForeign(dir: string): boolean {
  const data = tryTo(() => readJson(summaryPath(dir)));
  return isValues(data) && !("format_version" in data) && !("runs" in data);
}

export function readSummary(dir: string): Summary {
  return readStoredFile(summaryPath(dir), summarySchema, "summary");
}

/** Every listed run must open: an overview without one of them could pass where the command failed. */
export function readCommandResults(dir: string): CommandResults {
  const { runs, untested, missing_suites, unchanged = [], left_failing, comparison } = readSummary(dir);
  const stored = runs.map((run) => readRun(resolve(dir, run.dir)));
  return { dir: resolve(dir), runs: stored, untested, missing_suites, unchanged, left_failing, comparison };
}

/** Where a copy of a run goes, from a new top folder. A run that lay beside its skill comes inside it. */
export function placeOfRun(top: string, runDir: string): string {
  const path = storedPath(top, runDir);
  return path.startsWith("../") ? path.replace(/^(\.\.\/)+/, "").replace(/-workspace(?=\/)/, "") : path;
}
