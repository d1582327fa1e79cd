import { cpSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { storedPath } from "../base/files/stored-path.js";
import { writing } from "../base/files/write-error.js";
import { clip } from "../base/text/printable.js";
import { listEarlierAttempts } from "./attempts.js";
import { claimRunDir } from "./claim.js";
import {
  type Manifest,
  type PlannedCase,
  type PlannedTrial,
  plannedTrials,
  type RunFolder,
  writeManifest,
} from "./manifest.js";
import { CASE_METADATA, TRIAL_FILES, trialPath } from "./paths.js";
import { sumRetries } from "./results/attempts.js";
import { deriveResult } from "./results/derive.js";
import { trialSchema } from "./results/schema/trial.js";
import type { Transcript } from "./results/transcript.js";
import type { StoredRun, TrialResult } from "./results/types.js";
import { readStoredFile, tryReading, UnreadableFile } from "./stored-file.js";
import { clearForFile, clearForFolder, makeFolder, writeContent, writeJson } from "./write.js";

const RECORD = TRIAL_FILES.record;
/** Folders in a trial's folder that are not part of its latest attempt. */
const NESTED = /^(attempt|trial)-\d+$/;
const TRIAL_FOLDER = /^trial-\d+$/;
/** Once a run's answers add up to this, result.json holds only the start of each further long one. */
const MAX_ANSWER_CHARACTERS = 48 * 2 ** 20;
const CLIPPED_ANSWER = 4000;

export function writeTranscript(trialDir: string, transcript: Transcript): void {
  const file = trialPath(trialDir, "transcript");
  makeFolder(dirname(file));
  writeJson(file, transcript);
}

export function writeOutputs(trialDir: string, transcript: Transcript, response: string): void {
  writeTranscript(trialDir, transcript);
  writeContent(trialPath(trialDir, "response"), `${response}\n`);
}

/** The record goes last: a trial that has one is whole. */
export function writeTrial(runDir: string, planned: PlannedTrial, result: TrialResult): void {
  const dir = join(runDir, planned.dir);
  const { case_id, title, prompt, configuration } = planned.entry.identity;
  const { grading, gates, judge_results, status, threshold } = result;
  makeFolder(dir);
  if (grading) {
    const expectations = grading.assertion_results.map(({ text, passed, skipped, evidence }) => ({
      text,
      passed,
      skipped,
      evidence,
    }));
    writeJson(trialPath(dir, "grading"), { expectations, summary: grading.summary });
  }
  if (judge_results) {
    const aggregation = { strategy: threshold === undefined ? "all_required" : "threshold", status };
    writeJson(trialPath(dir, "evaluation"), { version: 1, gates, judge_results, aggregation });
  }
  if (configuration === "with_skill") {
    const assertions = grading?.assertion_results.map(({ text }) => text) ?? null;
    const eval_id = parseEvalId(case_id) ?? 0;
    const file = join(runDir, case_id, CASE_METADATA);
    clearForFile(file);
    writeJson(file, { eval_id, eval_name: title, prompt, assertions });
  }
  writeJson(join(dir, RECORD), result);
}

/** A trial whose record is missing or damaged is unfinished. A power cut can tear one, since none is synced to disk. */
export function readTrial(runDir: string, { dir }: Pick<PlannedTrial, "dir">): TrialResult | undefined {
  const file = join(runDir, dir, RECORD);
  const trial = existsSync(file) ? tryReading(() => readStoredFile(file, trialSchema, "trial")) : undefined;
  return trial instanceof UnreadableFile ? undefined : trial;
}

/** Moves what an earlier attempt left into a folder of its own, its record first. */
export function shelveAttempt(trialDir: string): void {
  clearForFolder(trialDir);
  if (!existsSync(trialDir)) return;
  const names = readdirSync(trialDir);
  const latest = names.filter((name) => !NESTED.test(name)).sort((a, b) => Number(b === RECORD) - Number(a === RECORD));
  if (latest.length === 0) return;
  const taken = names.map((name) => Number(/^attempt-(\d+)$/.exec(name)?.[1] ?? 0));
  const shelf = join(trialDir, `attempt-${Math.max(...taken) + 1}`);
  makeFolder(shelf);
  for (const name of latest) renameSync(join(trialDir, name), join(shelf, name));
}

/** Copies all of a trial's files but its record and those that `skip` names, by their path from its folder. */
export function copyTrialFiles(from: string, to: string, skip: string[] = []): void {
  const left = new Set([RECORD, ...skip].map((path) => join(from, path)));
  const otherTrial = (path: string): boolean =>
    path === join(from, basename(path)) && TRIAL_FOLDER.test(basename(path));
  const filter = (path: string): boolean => !left.has(path) && !otherTrial(path);
  writing(to, () => cpSync(from, to, { recursive: true, verbatimSymlinks: true, filter }));
}

/** Its record goes first, so that a run which is killed meanwhile owes the trial. */
export function discardTrial(runDir: string, planned: PlannedTrial): void {
  const dir = join(runDir, planned.dir);
  for (const name of [RECORD, ...readdirSync(dir).filter((each) => !TRIAL_FOLDER.test(each))])
    writing(dir, () => rmSync(join(dir, name), { recursive: true, force: true }));
}

/** The result of the trials that a run has finished, even while it goes on. It writes nothing. */
export function readRunSoFar({ dir, manifest }: RunFolder, endTime = new Date().toISOString()): StoredRun {
  const finished = new Map<PlannedCase, TrialResult[]>(manifest.cases.map((entry) => [entry, []]));
  const unfinished = [];
  let room = MAX_ANSWER_CHARACTERS;
  for (const planned of plannedTrials(manifest)) {
    const stored = readTrial(dir, planned);
    const trial = stored && { ...stored, earlier_attempts: listEarlierAttempts({ dir }, stored) };
    const { case_id, configuration } = planned.entry.identity;
    if (!trial) {
      unfinished.push({ case_id, configuration, trial: planned.trial });
      continue;
    }
    room -= trial.response?.length ?? 0;
    finished.get(planned.entry)?.push(room < 0 ? { ...trial, response: shortenAnswer(trial.response ?? "") } : trial);
  }
  const cases = [...finished].map(([entry, trials]) => ({ ...entry, trials }));
  const result = deriveResult({
    info: manifest.info,
    end_time: endTime,
    cases,
    unfinished,
    stop_reason: manifest.stop_reason,
  });
  return { dir, result: { ...result, retries: sumRetries(cases.flatMap(({ trials }) => trials)) } };
}

/** A copy: a slice would keep the whole answer in memory. */
function shortenAnswer(answer: string): string {
  return structuredClone(clip(answer, CLIPPED_ANSWER));
}

/** Gives a plan the next folder of `outputDir`. */
export function createRunFolder(outputDir: string, plan: Manifest, root: string): RunFolder {
  const { dir, iteration } = claimRunDir(outputDir);
  const folder = { dir, manifest: { ...plan, root: storedPath(dir, root), info: { ...plan.info, iteration } } };
  writeManifest(folder);
  return folder;
}

/** The number that an `evals.json` gave the case, if its id still shows one. */
export function parseEvalId(caseId: string): number | undefined {
  const digits = /^(?:case-)?(\d+)$/.exec(caseId)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
