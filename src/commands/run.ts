import { join, relative, resolve } from "node:path";
import { againstVerdict } from "../compare/against.js";
import { UsageError } from "../errors/problems.js";
import { type Runner, withRunner } from "../execute/runner.js";
import { confine } from "../files/confine.js";
import type { Target } from "../plan/job.js";
import type { RunSettings } from "../plan/options.js";
import { writeBenchmark, writeReports } from "../report/write.js";
import type { RunEvent } from "../results/events.js";
import type { ReportFormat } from "../results/formats.js";
import { runPassed } from "../results/primary.js";
import type { RunResult, StoredRun } from "../results/types.js";
import { writeResultJson } from "../store/write.js";
import { writeOverview } from "./overview.js";

interface ReportSettings {
  /** In place of each suite's own. */
  formats?: ReportFormat[];
  iterations?: number;
  /** Where the overview of several suites goes. */
  outputDir?: string;
  eventLog?: { file: string; attributes: string[] };
}

export interface ReportedRun {
  run: StoredRun;
  /** The reports that were written. */
  paths: string[];
}

type EventLog = ReturnType<typeof import("../report/event-log.js").openEventLog>;

/** Runs suites and writes their reports: the one place where the runner and the reporters meet. */
export async function evaluate(
  targets: Target[],
  settings: RunSettings,
  reports: ReportSettings,
): Promise<ReportedRun[]> {
  const { iterations = 1 } = reports;
  let log: EventLog | undefined;
  const listener = (event: RunEvent): void => {
    settings.listener(event);
    log?.listener(event);
  };
  const findWorse = (result: RunResult): string[] => againstVerdict(result).worse;
  return withRunner(targets, { ...settings, listener }, findWorse, async (runner) => {
    log = await startEventLog(runner, targets, settings, reports);
    try {
      const reported: ReportedRun[] = [];
      // A stop between two rounds leaves the next as a partial run, so that it does not read as a pass.
      const over = (): boolean => runner.stopped() && reported.some(({ run }) => !passed(run));
      for (let round = 0; round < iterations && !over(); round++) {
        for (const [index, run] of (await runner.run()).entries()) {
          reported.push(await report(run, reports.formats ?? (targets[index] as Target).suite.formats));
        }
      }
      if (targets.some(({ place }) => place !== undefined)) {
        const dir = resolve(reports.outputDir ?? "skill-up-workspace");
        const runs = reported.map(({ run }) => run);
        const { paths } = await writeOverview({ dir, runs, untested: [], unchanged: [] }, reports.formats);
        reported.at(-1)?.paths.push(...paths);
      }
      log?.close(settings.signal.aborted ? "CANCELLED" : "COMPLETED");
      return reported;
    } catch (error) {
      log?.close("ERROR");
      throw error;
    }
  });
}

export async function report(run: StoredRun, formats: ReportFormat[]): Promise<ReportedRun> {
  const { against, shard } = run.result;
  if (against && !shard) {
    run.result.against = { ...against, verdict: againstVerdict(run.result).verdict };
    writeResultJson(join(run.dir, "result.json"), run.result);
  }
  writeBenchmark(run);
  return { run, paths: await writeReports(run, formats) };
}

/** With `--against` the question is whether the edit made things worse, not whether every case passes. */
export function passed({ result }: StoredRun): boolean {
  return result.against && !result.shard ? againstVerdict(result).passed : runPassed(result);
}

async function startEventLog(
  runner: Runner,
  targets: Target[],
  { workspace }: RunSettings,
  { eventLog, iterations = 1 }: ReportSettings,
): Promise<EventLog | undefined> {
  if (!eventLog) return undefined;
  const file = resolve(eventLog.file);
  const inRunFolder = targets.some(({ outputDir }) => /^iteration-\d+[\\/]/.test(relative(outputDir, file)));
  if (eventLog.file === "-" || inRunFolder || (workspace && confine(workspace, file))) {
    throw new UsageError(`--event-log needs a file outside the run folders and any --workspace, got ${eventLog.file}.`);
  }
  const names = (key: "engine_name" | "skill_name"): string =>
    [...new Set(runner.infos.map((info) => info[key]))].join(",");
  const plan = {
    engine: names("engine_name"),
    skillName: names("skill_name"),
    iterations,
    taskTotal: runner.pending * iterations,
  };
  return (await import("../report/event-log.js")).openEventLog(file, eventLog.attributes, plan);
}
