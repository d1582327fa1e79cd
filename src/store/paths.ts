import { join } from "node:path";

/** What a run folder holds besides its reports and its cases' folders. */
export const RUN_FILES = {
  manifest: "run.json",
  result: "result.json",
  owner: "running.json",
  benchmark: "benchmark.json",
  benchmarkText: "benchmark.md",
};

/** In an output folder. The runs in it lie too deep to be taken for the skill's own. */
export const EXPERIMENTS = "experiments";
export const EXPERIMENT_RECORD = "experiment.json";
export const EXPERIMENT_OUTCOME = "outcome.json";

/** From the skill root: what a person thought of stored trials, and how the judges did against that. */
export const LABELS_DIR = "evals/judge-labels";

/** In a case's folder, for skill-creator's viewer. */
export const CASE_METADATA = "eval_metadata.json";

/** What a trial's folder holds, with `/`. */
export const TRIAL_FILES = {
  record: "trial.json",
  grading: "grading.json",
  evaluation: "evaluation.json",
  transcript: "outputs/transcript.json",
  mockCalls: "outputs/mock-calls.json",
  witness: "outputs/witness.json",
  /** The answers of mocks that a model played, by server. */
  mockRecordings: "outputs/mock-recordings",
  response: "outputs/response.md",
  /** The files that go with the prompt or the turns, numbered in that order. */
  attachments: "outputs/attachments",
  /** Only if `environment.prepare` failed. */
  prepareLog: "outputs/prepare.log",
  agentLogs: "outputs/agent/run",
  artifacts: "outputs/workspace",
  judges: "outputs/judge",
  changes: "outputs/changes",
  /** What the agent did to the files that were there before it, as `git diff` prints it. */
  diff: "outputs/changes.diff",
  /** The images that the agent edited, as they were before. A diff cannot show them. */
  before: "outputs/before",
  /** Lists the stored files that are a link's target. Real links would let a reader of the run folder out of it. */
  changedLinks: "outputs/changed-links.json",
  emptyFolders: "outputs/empty-folders.json",
  layout: "outputs/layout.json",
  outside: "outputs/outside.json",
  git: "outputs/git.json",
};

export type TrialFile = keyof typeof TRIAL_FILES;

/** What grading writes, and so what grading again replaces. */
export const GRADING_FILES = [TRIAL_FILES.grading, TRIAL_FILES.evaluation, TRIAL_FILES.judges];

export function runPath(runDir: string, file: keyof typeof RUN_FILES): string {
  return join(runDir, RUN_FILES[file]);
}

export function trialPath(trialDir: string, file: TrialFile, ...below: string[]): string {
  return join(trialDir, TRIAL_FILES[file], ...below);
}

export function runFolderName(iteration: number): string {
  return `iteration-${iteration}`;
}

/** The N of `iteration-N`. It is bounded, so that N + 1 is always another number. */
export function parseIteration(folderName: string): number | undefined {
  const digits = /^iteration-(\d{1,15})$/.exec(folderName)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
