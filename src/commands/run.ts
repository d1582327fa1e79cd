import { join, relative, resolve } from "node:path";
import { againstVerdict } from "../compare/against.js";
import { commandVerdict, resultPassed } from "../compare/command.js";
import { UsageError } from "../errors/problems.js";
import { type Runner, withRunner } from "../execute/runner.js";
import { confine } from "../files/confine.js";
import type { Target } from "../plan/job.js";
import type { RunSettings } from "../plan/options.js";
import { writeBenchmark, writeReports } from "../report/write.js";
import type { RunEvent } from "../results/events.js";
import type { ReportFormat } from "../results/formats.js";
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
      let reported: ReportedRun[] = [];
      const formatsOf = (index: number): ReportFormat[] =>
        reports.formats ?? (targets[index % targets.length] as Target).suite.formats;
      // A stop between two rounds leaves the next as a partial run, so that it does not read as a pass.
      const over = (): boolean => runner.stopped() && reported.some(({ run }) => !passed(run));
      for (let round = 0; round < iterations && !over(); round++) {
        reported.push(...(await reportTogether(await runner.run(), formatsOf)));
      }
      if (iterations > 1 && reported.some(({ run }) => run.result.against)) {
        reported = await reportTogether(
          reported.map(({ run }) => run),
          formatsOf,
        );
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

/** Stores each run's verdict under the gate that they share, then writes its reports. */
export async function reportTogether(
  runs: StoredRun[],
  formatsOf: (index: number) => ReportFormat[],
): Promise<ReportedRun[]> {
  const reported: ReportedRun[] = [];
  for (const [index, { result }] of commandVerdict(runs.map((run) => run.result)).runs.entries()) {
    const run = { dir: (runs[index] as StoredRun).dir, result };
    if (result.against?.verdict) writeResultJson(join(run.dir, "result.json"), result);
    writeBenchmark(run);
    reported.push({ run, paths: await writeReports(run, formatsOf(index)) });
  }
  return reported;
}

export async function report(run: StoredRun, formats: ReportFormat[]): Promise<ReportedRun> {
  return (await reportTogether([run], () => formats))[0] as ReportedRun;
}

export function passed({ result }: StoredRun): boolean {
  return resultPassed(result);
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
