import { join } from "node:path";
import type { Job, Variant } from "../plan/job.js";
import type { TrialLabel } from "../results/events.js";
import type { Outcome, TrialResult, Usage } from "../results/types.js";
import { addUsage } from "../results/usage.js";
import type { PlannedTrial, RunFolder } from "../store/manifest.js";
import { readTrial, shelveAttempt, writeTrial } from "../store/store.js";
import type { Case } from "../suite/types.js";
import { type AttemptResult, runAttempt } from "./attempt/attempt.js";
import { needsSimulator } from "./attempt/converse.js";
import { retryDelay } from "./retry.js";
import type { Scheduler } from "./scheduler.js";

interface TrialTask {
  job: Job;
  folder: RunFolder;
  planned: PlannedTrial;
  testCase: Case;
  variant: Variant;
  scheduler: Scheduler;
  /** Runs an attempt when its turn comes. */
  inSlot: Scheduler["inSlot"];
  /** Gets the final result while its slot is still held. */
  onFinished(result: TrialResult): void;
  /** The attempt could not be stored. Also called while its slot is held, so that no other starts in vain. */
  onFault(error: unknown): void;
}

/** Tries a trial until it has a result worth keeping. Each attempt is stored at once, and waits hold no slot. */
export async function runTrial(task: TrialTask): Promise<void> {
  const { job, scheduler } = task;
  const trial = labelOf(task);
  const kinds: Outcome["error_kind"][] = [];
  let last: TrialResult | undefined;
  const finish = (result: TrialResult): void => {
    job.settings.listener({ type: "trial_finished", trial, result });
    task.onFinished(result);
  };
  while (true) {
    const retry = await task.inSlot(async (slot) => {
      if (!last) job.settings.listener({ type: "trial_started", trial });
      try {
        last = await attemptAndStore(task, trial, slot, kinds.length + 1);
      } catch (error) {
        task.onFault(error);
        return { delay: undefined };
      }
      kinds.push(last.error_kind);
      const delay = scheduler.stopReason ? undefined : retryDelay(kinds, job.suite.retry);
      if (delay === undefined) finish(last);
      else job.settings.listener({ type: "trial_retried", trial, reason: last.error ?? "", wait_ms: delay });
      return { delay };
    });
    // The run stopped before this attempt's turn.
    if (retry === undefined && last) finish(last);
    if (retry?.delay === undefined) return;
    await scheduler.wait(retry.delay);
  }
}

/** The result of a case that a script cannot play. */
function scriptedSkip({ engine }: Job, testCase: Case): Outcome | undefined {
  if (!engine.scripted) return undefined;
  const reasons = [
    !testCase.reference && "the case has no reference steps for a scripted run to play",
    needsSimulator(testCase) && "the user simulator needs a model, and this run is scripted",
  ];
  const skip_reason = reasons.find((reason) => reason !== false);
  if (!skip_reason) return undefined;
  return { status: "SKIP", skip_reason, grading: null, duration_ms: 0, turns: 0, input_tokens: 0, output_tokens: 0 };
}

async function attemptAndStore(
  task: TrialTask,
  trial: TrialLabel,
  slot: number,
  attempts: number,
): Promise<TrialResult> {
  const { job, folder, planned, testCase, variant } = task;
  const dir = join(folder.dir, planned.dir);
  const earlier = readTrial(folder.dir, planned);
  shelveAttempt(dir);
  const skipped = scriptedSkip(job, testCase);
  const onActivity = (activity: string): void =>
    job.settings.listener({ type: "trial_activity", trial, activity: job.redactor.text(activity) });
  onActivity("set-up");
  const attempt: AttemptResult = skipped
    ? { outcome: skipped }
    : await runAttempt({ job, testCase, variant, dir, onActivity });
  const result: TrialResult = {
    trial: planned.trial,
    confirm: planned.confirm || undefined,
    ...attempt.outcome,
    slot,
    dir: planned.dir,
    attempts,
    retry_usage:
      earlier && addUsage([earlier, earlier.retry_usage].filter((usage): usage is Usage => usage !== undefined)),
  };
  writeTrial(folder.dir, planned, result);
  task.scheduler.account(attempt);
  return result;
}

function labelOf({ folder: { manifest }, planned: { entry, trial } }: TrialTask): TrialLabel {
  const { case_id, title, configuration } = entry.identity;
  const { skill_name, iteration = 1 } = manifest.info;
  return { skill_name, iteration, case_id, title, configuration, trial, repeat: entry.repeat + (entry.confirm ?? 0) };
}
