import { relative, resolve, sep } from "node:path";
import { UsageError } from "../base/errors/problems.js";
import { confine } from "../base/files/confine.js";
import { announceRounds, shareAlarms } from "../plan/adaptive.js";
import { vetOldSuite } from "../plan/consent/index.js";
import { withPlans } from "../plan/index.js";
import type { Plan } from "../plan/plan.js";
import { changeHost, type Request } from "../plan/request.js";
import type { Target } from "../plan/targets.js";
import { Pool } from "../run/pool.js";
import { executePlans } from "../run/run.js";
import { parseIteration } from "../store/paths.js";
import type { RunEvent } from "../store/results/events.js";
import type { ReportFormat } from "../store/results/formats.js";
import { resultPassed } from "../verdict/command.js";
import { sum } from "../verdict/stats/describe.js";
import { type ReportedRun, report } from "./report.js";

export interface RunOptions {
  /** Replaces the report formats that each suite names. */
  formats?: ReportFormat[];
  /** Writes the HTML report, whatever the formats are. */
  needsHtml?: boolean;
  iterations?: number;
  /** Where the command will write its overview, for the reports to link to. */
  overviewDir?: string;
  eventLog?: { file: string; attributes: string[] };
  /** Given by a command that makes several runs under one budget. */
  pool?: Pool;
  /** Only the plans for which this is true are executed. */
  wanted?(plan: Plan): boolean;
}

interface Ran {
  runs: ReportedRun[];
  /** The targets that `--since` left out. */
  unchanged: Target[];
}

type EventLog = ReturnType<typeof import("../report/event-log.js").openEventLog>;

/** Plans the targets, executes the plans, and reports what was stored. */
export function runTargets(targets: Target[], given: Request, options: RunOptions): Promise<Ran> {
  const { iterations = 1 } = options;
  let log: EventLog | undefined;
  const listener = (event: RunEvent): void => {
    given.host.listener(event);
    log?.listener(event);
  };
  const parallelism = Math.max(1, ...targets.map(({ suite }) => suite.parallelism));
  const pool = options.pool ?? new Pool(parallelism, given.budget, { signal: given.host.signal, listener });
  const request = changeHost(given, { listener, signal: pool.signal });
  return withPlans(
    targets,
    request,
    async ({ plans: all, unchanged }) => {
      const plans = all.filter((plan) => options.wanted?.(plan) ?? true);
      shareAlarms(
        plans.map(({ manifest }) => manifest),
        iterations,
      );
      announceRounds(plans, iterations);
      log = await openEventLog(plans, request, options.eventLog, iterations);
      try {
        const runs = await executeIterations(plans, pool, iterations, options);
        const { maxCost, maxTotalTokens, meter } = given.budget;
        // Under --max-cost a missing price is a warning or the reason for a stop, unless nothing was left to stop.
        const isStopped = runs.some(({ run }) => run.result.stop_reason?.kind === "max_cost");
        const isTold = maxCost !== undefined && (maxTotalTokens !== undefined || isStopped);
        for (const model of isTold ? [] : meter.unpriced)
          listener({
            type: "notice",
            level: "info",
            message: `The cost lacks a model: ${meter.explainMissing(model)}`,
          });
        log?.close(given.host.signal.aborted ? "CANCELLED" : "COMPLETED");
        return { runs, unchanged };
      } catch (error) {
        log?.close("ERROR");
        throw error;
      }
    },
    vetOldSuite,
  );
}

/** `--iteration`: each is reported as it ends. */
async function executeIterations(
  plans: Plan[],
  pool: Pool,
  iterations: number,
  options: RunOptions,
): Promise<ReportedRun[]> {
  const { formats, needsHtml, overviewDir } = options;
  const listFormats = (plan: Plan): ReportFormat[] => [
    ...(formats ?? plan.players.suite.formats),
    ...(needsHtml ? (["html"] as const) : []),
  ];
  const reported: ReportedRun[] = [];
  // After a stop with only passing runs, one more iteration is stored as partial, so that the command does not exit 0.
  const shouldStop = (): boolean =>
    pool.stopReason !== undefined && reported.some(({ run }) => !resultPassed(run.result));
  for (let done = 0; done < iterations && !shouldStop(); done++)
    for (const [index, run] of (await executePlans(plans, pool)).entries())
      reported.push(await report(run, listFormats(plans[index] as Plan), overviewDir));
  return reported;
}

async function openEventLog(
  plans: Plan[],
  { workspace }: Request,
  eventLog: RunOptions["eventLog"],
  iterations: number,
): Promise<EventLog | undefined> {
  if (!eventLog) return undefined;
  const file = resolve(eventLog.file);
  const inRunFolder = plans.some(
    ({ players }) => parseIteration(relative(players.outputDir, file).split(sep)[0] ?? "") !== undefined,
  );
  if (eventLog.file === "-" || inRunFolder || (workspace && confine(workspace, file))) {
    throw new UsageError(
      `--event-log needs a file outside the run folders and any --workspace, got ${eventLog.file}.`,
      "Give --event-log a path elsewhere.",
    );
  }
  const names = (key: "engine_name" | "skill_name"): string =>
    [...new Set(plans.map(({ manifest }) => manifest.info[key]))].join(",");
  return (await import("../report/event-log.js")).openEventLog(file, eventLog.attributes, {
    engine: names("engine_name"),
    skillName: names("skill_name"),
    iterations,
    taskTotal: sum(plans.map(({ pending }) => pending.length)) * iterations,
  });
}
