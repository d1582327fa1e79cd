import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, shortPath, UsageError } from "../errors/problems.js";
import type { ReportFormat } from "../results/formats.js";
import { type CaseIdentity, FORMAT_VERSION, type RunInfo, type StopReason } from "../results/types.js";
import { writeJson } from "./write.js";

const MANIFEST = "run.json";

/** The options that decide which trials a run has and what plays them. They are stored, so that it can go on. */
export interface Choices {
  include?: string[];
  exclude?: string[];
  /** Case ids, from `--only-failed`. */
  only?: string[];
  engine?: string;
  provider?: string;
  model?: string;
  kwargs?: Record<string, string>;
  offline?: boolean;
  runtime?: "none" | "sandbox" | "docker" | "opensandbox";
  repeat?: number;
  baseline?: boolean;
  against?: string;
  confirm?: number;
  margin?: number;
  shard?: { index: number; count: number };
}

/** What must be equal for two runs' trials to have met the same engine, by the name a message gives it. */
export type EngineFacts = Record<string, string | undefined>;

/** `run.json`: a run's plan, written before its first trial. With the trials' records it gives `result.json`. */
export interface Manifest {
  format_version: number;
  info: RunInfo;
  /** The eval file, from the skill root. */
  suite: string;
  /** The skill root, from the run folder. */
  root: string;
  /** Where in a workspace the skills went. */
  skill_dir: string;
  /** The suite's report formats. */
  formats: ReportFormat[];
  engine: EngineFacts;
  choices: Choices;
  /** All of them, in a shard too. */
  cases: PlannedCase[];
  /** In a shard: the folders of its own trials. */
  assigned?: string[];
  stop_reason?: StopReason;
}

export interface PlannedCase {
  identity: CaseIdentity;
  min_pass_rate: number;
  repeat: number;
  /** How many fresh trials `--confirm` added. */
  confirm?: number;
}

export interface PlannedTrial {
  entry: PlannedCase;
  /** From 1. */
  trial: number;
  confirm: boolean;
  /** From the run folder, with `/`. */
  dir: string;
}

export interface RunFolder {
  dir: string;
  manifest: Manifest;
}

export function trialsOf(entry: PlannedCase): PlannedTrial[] {
  const base = caseKey(entry);
  return Array.from({ length: entry.repeat + (entry.confirm ?? 0) }, (_, index) => {
    const trial = index + 1;
    return {
      entry,
      trial,
      confirm: trial > entry.repeat,
      dir: entry.repeat + index === 1 ? base : `${base}/trial-${trial}`,
    };
  });
}

/** The trials that this run owes. */
export function plannedTrials({ cases, assigned }: Pick<Manifest, "cases" | "assigned">): PlannedTrial[] {
  const own = assigned && new Set(assigned);
  return cases.flatMap(trialsOf).filter(({ dir }) => own?.has(dir) ?? true);
}

export function caseId({ entry }: PlannedTrial): string {
  return entry.identity.case_id;
}

export function caseKey({ identity }: Pick<PlannedCase, "identity">): string {
  return `${identity.case_id}/${identity.configuration}`;
}

export function writeManifest({ dir, manifest }: RunFolder): void {
  writeJson(join(dir, MANIFEST), manifest);
}

export function hasManifest(dir: string): boolean {
  return existsSync(join(dir, MANIFEST));
}

export function readRunFolder(dir: string): RunFolder {
  const file = join(dir, MANIFEST);
  if (!hasManifest(dir)) {
    throw new UsageError(`${shortPath(dir)} is not a run folder: it has no ${MANIFEST}. Give an iteration-N folder.`);
  }
  const manifest = readStored<Manifest>(file);
  if (manifest.format_version !== FORMAT_VERSION) {
    throw new UsageError(
      `${shortPath(file)} has format version ${manifest.format_version}, and this skill-up reads ${FORMAT_VERSION}. Upgrade skill-up.`,
    );
  }
  // Run folders travel between machines, and these two name folders that are written to.
  const stray = plannedTrials(manifest).find((trial) => trial.dir.split(/[\\/]/).includes(".."));
  if (stray) throw new UsageError(`${shortPath(file)} is damaged: "${stray.dir}" leaves the run folder.`);
  return { dir, manifest };
}

/** A file that skill-up itself wrote. */
export function readStored<T>(file: string): T {
  try {
    return JSON.parse(readFileSync(file, "utf8")) as T;
  } catch (error) {
    throw new UsageError(`Cannot read ${shortPath(file)}: ${messageOf(error)}`);
  }
}
