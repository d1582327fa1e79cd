import { dirname, resolve } from "node:path";
import { type Command, Option } from "commander";
import { buildHistories, buildHistory, type Histories, type History } from "../compare/history.js";
import { shortPath, UsageError } from "../errors/problems.js";
import { readRuns, requireRuns } from "../store/latest.js";
import { runPath } from "../store/paths.js";
import { findSummaryDir, readSummary, summaryPath } from "../store/summary.js";
import { findOutputDir, folderOf, formatFor, warnOfUnreadableRun, writeOutput } from "./stored-runs.js";

const FORMATS = {
  text: async (history) => (await import("../report/history/text.js")).renderHistoryText(history),
  json: async (history) => `${JSON.stringify(history, null, 2)}\n`,
  html: async (history, dir) => (await import("../report/history/html.js")).renderHistoryHtml(history, dir),
} satisfies Record<string, (history: History | Histories, dir: string) => Promise<string>>;

interface Flags {
  output?: string;
  outputDir?: string;
}

export function define(command: Command): void {
  command
    .description("Show pass rate and duration across a skill's stored runs, and its flaky cases.")
    .argument("[path]", "a skill, its eval file or an output folder (default: search upward)")
    .addOption(new Option("--format <format>", "a table, data or charts").choices(Object.keys(FORMATS)).default("text"))
    .option("--output <file>", "write the report there, not to stdout")
    .option("--output-dir <dir>", "the folder of runs, if `run` was given one")
    .addHelpText("after", "\nExample:\n  skill-up history my-skill --format html --output history.html")
    .action(showHistory);
}

async function showHistory(path: string | undefined, flags: Flags, command: Command): Promise<void> {
  const outputDir = await findOutputDir(path, flags.outputDir);
  const runs = requireRuns(outputDir);
  const top = findSummaryDir(outputDir);
  const listed = top ? readSummary(top).runs.map(({ dir }) => resolve(top, dir)) : [];
  const latest = runs.filter(({ dir }) => listed.includes(dir));
  const history =
    top || runs.some(({ dir }) => dirname(dir) !== outputDir)
      ? buildHistories(runs, latest, (cellRuns) => readRuns(cellRuns, warnOfUnreadableRun))
      : buildHistory(readRuns(runs, warnOfUnreadableRun));
  if (("histories" in history ? history.histories : history.runs).length === 0) {
    throw new UsageError(`No run in ${shortPath(outputDir)} can be read.`);
  }
  const inputs = [summaryPath(outputDir), ...runs.map(({ dir }) => runPath(dir, "result"))];
  writeOutput(await FORMATS[formatFor(command, FORMATS)](history, folderOf(flags.output)), flags.output, inputs);
}
