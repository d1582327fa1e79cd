import { setMaxListeners } from "node:events";
import { messageOf, shortPath, UsageError } from "../errors/problems.js";
import type { Target } from "../plan/job.js";
import type { RunSettings } from "../plan/options.js";
import { type Prepared, prepare } from "../plan/prepare.js";
import type { RunInfo, StoredRun } from "../results/types.js";
import { sum } from "../stats/describe.js";
import { type FindWorse, runSuite } from "./run.js";
import { Scheduler } from "./scheduler.js";

/** A command's suites, checked and planned, under one parallelism limit and one budget. */
export interface Runner {
  infos: RunInfo[];
  /** How many trials one `run` performs. */
  pending: number;
  stopped(): boolean;
  /** Runs every suite once, each into a folder of its own. */
  run(): Promise<StoredRun[]>;
}

export async function withRunner<T>(
  targets: Target[],
  given: RunSettings,
  findWorse: FindWorse,
  use: (runner: Runner) => Promise<T>,
): Promise<T> {
  const faults = new AbortController();
  const settings = { ...given, signal: AbortSignal.any([given.signal, faults.signal]) };
  setMaxListeners(0, settings.signal);
  const parallelism = settings.parallelism ?? Math.max(1, ...targets.map(({ suite }) => suite.parallelism));
  const scheduler = new Scheduler(parallelism, settings, settings.listener);
  const interrupt = (): void => scheduler.stop({ kind: "interrupted", message: "the run was interrupted" });
  if (settings.signal.aborted) interrupt();
  settings.signal.addEventListener("abort", interrupt);
  const fail = (error: unknown, dir: string): void => faults.abort(storeError(error, dir));

  const closers: (() => unknown)[] = [];
  try {
    const suites: Prepared[] = [];
    for (const target of targets) {
      const own = settings.parallelism ?? target.suite.parallelism;
      suites.push(await prepare(target, settings, own, (close) => closers.push(close)));
    }
    return await use({
      infos: suites.map(({ plan }) => plan.info),
      pending: sum(suites.map(({ pending }) => pending.length)),
      stopped: () => scheduler.stopReason !== undefined,
      run: async () => {
        const runs = await Promise.all(
          suites.map((suite) =>
            runSuite(suite, { scheduler, findWorse, fail }).catch((error: unknown) => fail(error, suite.job.outputDir)),
          ),
        );
        faults.signal.throwIfAborted();
        return runs as StoredRun[];
      },
    });
  } finally {
    for (const close of closers) await close();
  }
}

function storeError(error: unknown, dir: string): unknown {
  if (error instanceof UsageError || (error as NodeJS.ErrnoException).code === undefined) return error;
  const advice = "The run was stopped. Results stored before are intact: mend the cause, then go on with --resume.";
  return new Error(`Cannot write results in ${shortPath(dir)}: ${messageOf(error)}\n${advice}`, { cause: error });
}
