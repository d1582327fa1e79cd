import { join } from "node:path";
import { againstVerdict } from "../compare/against.js";
import type { ReportFormat } from "../results/formats.js";
import { runPassed } from "../results/primary.js";
import { type CommandResults, writeSummary } from "../store/summary.js";
import { writeText } from "../store/write.js";

export interface ReportedOverview {
  results: CommandResults;
  /** The files at the top of the output folder. */
  paths: string[];
  /** Whether the command exits 0. */
  passed: boolean;
}

/** Writes summary.json and the reports on a whole command. Call it once each run has its own reports. */
export async function writeOverview(results: CommandResults, formats?: ReportFormat[]): Promise<ReportedOverview> {
  const runs = results.runs.map(({ result }) =>
    result.against && !result.shard ? againstVerdict(result).passed : runPassed(result),
  );
  const passed = runs.every(Boolean);
  const paths = [writeSummary(results, { command: passed, runs })];
  if (formats?.includes("junit") ?? true) {
    const { renderJunit } = await import("../report/formats/junit.js");
    paths.push(join(results.dir, "report.xml"));
    writeText(join(results.dir, "report.xml"), renderJunit(results.runs.map(({ result }) => result)));
  }
  return { results, paths, passed };
}
