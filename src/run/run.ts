import { shortPath } from "../base/errors/problems.js";
import { forecastTrials } from "../plan/forecast.js";
import { startOrder } from "../plan/order.js";
import type { Plan } from "../plan/plan.js";
import { listOwed } from "../plan/resume.js";
import { scheduleNext } from "../plan/schedule.js";
import { type PlannedTrial, plannedTrials, type RunFolder, readRunFolder, writeManifest } from "../store/manifest.js";
import { markRunning } from "../store/owner.js";
import type { StoredRun } from "../store/results/types.js";
import { createRunFolder, discardTrial, readRunSoFar } from "../store/store.js";
import { asReused, carryOver } from "../store/trials.js";
import { describeCredential } from "../suite/config/credentials.js";
import { storeVerdict } from "../verdict/command.js";
import { explainStoreError, runBatch } from "./batch.js";
import type { Pool } from "./pool.js";
import { playTrials } from "./trial.js";

/** Carries out the plans side by side, each into an `iteration-N` of its own. */
export async function executePlans(plans: Plan[], pool: Pool): Promise<StoredRun[]> {
  const runs = await Promise.all(
    plans.map((plan) =>
      executePlan(plan, pool).catch((error: unknown) => pool.fail(explainStoreError(error, plan.players.outputDir))),
    ),
  );
  pool.throwIfFailed();
  return runs as StoredRun[];
}

async function executePlan(plan: Plan, pool: Pool): Promise<StoredRun> {
  const { players } = plan;
  const { listener } = players.host;
  const found = plan.resumed ?? createFolder(plan);
  const release = markRunning(found.dir);
  try {
    const folder = plan.resumed ? reopenFolder(plan, found.dir) : found;
    const trials = plannedTrials(folder.manifest);
    const owed = listOwed(folder);
    const counts = { pending: owed.length, kept: trials.length - owed.length };
    listener({
      type: "run_started",
      info: folder.manifest.info,
      dir: folder.dir,
      credential: describeCredential(players.engine.credential),
      ...counts,
      forecast: forecastTrials(
        players,
        owed.map(({ entry }) => entry.identity),
      ),
    });
    const played = await followSchedule(plan, folder, owed, pool);
    for (const file of (await players.recorder?.save()) ?? [])
      listener({ type: "notice", level: "info", message: `Recorded ${shortPath(file)}` });
    const run = storeVerdict(played);
    listener({ type: "run_finished", run });
    return run;
  } finally {
    release();
  }
}

/** Runs the first trials, and then each batch that the schedule adds. */
async function followSchedule(plan: Plan, start: RunFolder, owed: PlannedTrial[], pool: Pool): Promise<StoredRun> {
  const folder = { ...start };
  await runTrials(plan, folder, owed, pool);
  while (true) {
    folder.manifest = { ...folder.manifest, stop_reason: pool.stopReason };
    if (pool.stopReason) writeManifest(folder);
    const run = readRunSoFar(folder);
    const next = scheduleNext(folder.manifest, run.result, ({ dir }) => plan.reusable.has(dir));
    if (!next) return run;
    folder.manifest = next.manifest;
    writeManifest(folder);
    reuse(plan, folder, next.reused);
    if (next.replaces) discardReused(plan, folder, next.owed);
    if (next.owed.length > 0)
      plan.players.host.listener({ type: "trials_added", count: next.owed.length, round: next.round });
    await runTrials(plan, folder, next.owed, pool);
  }
}

/** The plan is read again, since another `--resume` may have added rounds before this one got the folder. */
function reopenFolder(plan: Plan, dir: string): RunFolder {
  const { manifest } = readRunFolder(dir);
  const info = { ...manifest.info, parallelism: plan.manifest.info.parallelism };
  const folder = { dir, manifest: { ...manifest, info, stop_reason: undefined } };
  writeManifest(folder);
  return folder;
}

function createFolder(plan: Plan): RunFolder {
  const { players, manifest } = plan;
  const info = { ...manifest.info, start_time: new Date().toISOString() };
  const folder = createRunFolder(players.outputDir, { ...manifest, info }, players.suite.root);
  reuse(plan, folder, plannedTrials(manifest));
  return folder;
}

function reuse({ reusable }: Plan, folder: RunFolder, trials: PlannedTrial[]): void {
  for (const planned of trials) {
    const stored = reusable.get(planned.dir);
    if (stored) carryOver(stored, folder.dir, planned, asReused(stored, folder.dir));
  }
}

function discardReused({ regradable, players }: Plan, folder: RunFolder, trials: PlannedTrial[]): void {
  const message = `${players.suite.skillName} fell against stored trials, so the old skill plays those again.`;
  players.host.listener({ type: "notice", level: "info", message });
  for (const planned of trials) {
    regradable.delete(planned.dir);
    discardTrial(folder.dir, planned);
  }
}

async function runTrials(plan: Plan, { dir, manifest }: RunFolder, trials: PlannedTrial[], pool: Pool): Promise<void> {
  const { suite, request, host, step, engineLabel = step } = plan.players;
  const lane = pool.openLane(suite.file, suite.parallelism);
  const batch = { dir, info: manifest.info, engineLabel, lane, retry: suite.retry, bail: request.budget.bail };
  const play = playTrials(plan, dir);
  const perform =
    plan.regradable.size > 0 ? (await import("./regrade/reuse.js")).regradeOrPlay(plan, { dir, manifest }, play) : play;
  return runBatch(pool, host.listener, { ...batch, trials: startOrder(trials, plan.durations) }, perform);
}
