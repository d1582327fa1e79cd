import pLimit from "p-limit";
import { shortPath } from "../errors/problems.js";
import type { Variant } from "../plan/job.js";
import { startOrder } from "../plan/order.js";
import type { Prepared } from "../plan/prepare.js";
import { needsRun } from "../plan/resume.js";
import { asReused, carryOver } from "../plan/reuse.js";
import { isValidTrial, reachesRate } from "../results/derive.js";
import type { RunResult, StoredRun, TrialResult } from "../results/types.js";
import {
  caseId,
  type PlannedCase,
  type PlannedTrial,
  plannedTrials,
  type RunFolder,
  writeManifest,
} from "../store/manifest.js";
import { markRunning } from "../store/owner.js";
import { createRunFolder, readTrial, writeResult } from "../store/store.js";
import type { Case } from "../suite/types.js";
import type { Scheduler } from "./scheduler.js";
import { runTrial } from "./trial.js";

/** Names the cases that got worse than with the old skill. */
export type FindWorse = (result: RunResult) => string[] | Promise<string[]>;

interface RunContext {
  scheduler: Scheduler;
  findWorse: FindWorse;
  /** Results can no longer be stored, so nothing more may be paid for. */
  fail(error: unknown, dir: string): void;
}

/** One suite's trials, into one `iteration-N`. */
export async function runSuite(prepared: Prepared, context: RunContext): Promise<StoredRun> {
  const { job } = prepared;
  const pending = prepared.pending.length;
  const { listener } = job.settings;
  const folder = openFolder(prepared);
  const release = markRunning(folder.dir);
  try {
    const { info } = folder.manifest;
    const kept = plannedTrials(folder.manifest).length - pending;
    listener({ type: "run_started", info, dir: folder.dir, credential: job.engine.credential, pending, kept });
    const owed = plannedTrials(folder.manifest).filter((planned) => needsRun(readTrial(folder.dir, planned)));
    await runTrials(prepared, folder, owed, context);
    await confirmWorse(prepared, folder, context);
    for (const file of (await job.recorder?.save()) ?? [])
      listener({ type: "notice", level: "info", message: `Recorded ${shortPath(file)}` });
    folder.manifest.stop_reason = context.scheduler.stopReason;
    if (folder.manifest.stop_reason) writeManifest(folder);
    const run = writeResult(folder);
    listener({ type: "run_finished", run });
    return run;
  } finally {
    release();
  }
}

function openFolder(prepared: Prepared): RunFolder {
  const { job, plan, last } = prepared;
  if (last) {
    const info = { ...last.manifest.info, parallelism: plan.info.parallelism };
    const folder = { dir: last.dir, manifest: { ...last.manifest, info, stop_reason: undefined } };
    writeManifest(folder);
    return folder;
  }
  const info = { ...plan.info, start_time: new Date().toISOString() };
  const folder = createRunFolder(job.outputDir, { ...plan, info, cases: structuredClone(plan.cases) }, job.suite.root);
  reuse(prepared, folder, plannedTrials(plan));
  return folder;
}

function reuse({ reusable }: Prepared, folder: RunFolder, trials: PlannedTrial[]): void {
  for (const planned of trials) {
    const stored = reusable.get(planned.dir);
    if (stored) carryOver(stored, folder.dir, planned, asReused(stored));
  }
}

async function runTrials(
  { job, variants, durations }: Prepared,
  folder: RunFolder,
  trials: PlannedTrial[],
  context: RunContext,
): Promise<void> {
  const { scheduler } = context;
  const { settings, suite } = job;
  const cases = new Map(suite.cases.map((testCase) => [testCase.id, testCase]));
  // Under the command's limit, a suite keeps its own: its cases may share a real server.
  const suiteLimit = pLimit(settings.parallelism ?? suite.parallelism);
  const inSlot: Scheduler["inSlot"] = (work) => suiteLimit(() => scheduler.inSlot(work));
  const bail = settings.bail ? bailer(scheduler) : () => {};
  await Promise.all(
    startOrder(trials, durations).map((planned) => {
      const { case_id, configuration } = planned.entry.identity;
      const testCase = cases.get(case_id) as Case;
      const variant = variants.find((item) => item.configuration === configuration) as Variant;
      const onFinished = (result: TrialResult): void => bail(planned, result);
      const onFault = (error: unknown): void => context.fail(error, folder.dir);
      return runTrial({ job, folder, planned, testCase, variant, scheduler, inSlot, onFinished, onFault });
    }),
  );
}

/** Stops the run at the first case that can no longer pass. */
function bailer(scheduler: Scheduler): (planned: PlannedTrial, result: TrialResult) => void {
  const misses = new Map<PlannedCase, number>();
  return ({ entry, confirm }, result) => {
    const counts = entry.repeat === 1 ? result.status !== "SKIP" : isValidTrial(result);
    if (entry.identity.configuration !== "with_skill" || confirm || result.status === "PASS" || !counts) return;
    const missed = (misses.get(entry) ?? 0) + 1;
    misses.set(entry, missed);
    if (reachesRate(entry.repeat - missed, entry.repeat, entry.min_pass_rate)) return;
    scheduler.stop({ kind: "bail", message: `--bail: the case ${entry.identity.case_id} did not pass` });
  };
}

/**
 * `--confirm`: fresh trials on both sides of the cases that got worse. They join the plan, so a stop resumes them.
 * After a resume or a regrade, more cases may have got worse.
 */
async function confirmWorse(prepared: Prepared, folder: RunFolder, context: RunContext): Promise<void> {
  const { manifest } = folder;
  const confirm = manifest.info.against?.confirm;
  if (!confirm) return;
  const { result } = writeResult(folder);
  if (result.partial) return;
  const worse = new Set(await context.findWorse(result));
  const added = manifest.cases.filter(
    (entry) => worse.has(entry.identity.case_id) && entry.identity.configuration !== "without_skill" && !entry.confirm,
  );
  if (added.length === 0) return;
  for (const entry of added) entry.confirm = confirm;
  writeManifest(folder);
  const fresh = plannedTrials({ cases: added }).filter((planned) => planned.confirm);
  // Only a case's whole confirmation is carried over: else its two sides would not have run side by side.
  const open = new Set(fresh.filter(({ dir }) => !prepared.reusable.has(dir)).map(caseId));
  const owed = fresh.filter((planned) => open.has(caseId(planned)));
  const kept = fresh.filter((planned) => !open.has(caseId(planned)));
  reuse(prepared, folder, kept);
  if (owed.length > 0) prepared.job.settings.listener({ type: "trials_added", count: owed.length });
  await runTrials(prepared, folder, owed, context);
}
