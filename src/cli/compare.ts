import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { compareFolders, pairRuns, type RunPair } from "../compare/folders.js";
import { compareRuns } from "../compare/runs.js";
import type { CompareOptions, CompareReport } from "../compare/types.js";
import { shortPath, UsageError } from "../errors/problems.js";
import { DEFAULT_MARGIN } from "../stats/verdict.js";
import { type RunWithPlan, readRunWithPlan } from "../store/find-runs.js";
import { baselinesIn, earlierBaselines, latestCommand, latestOfMany, latestPair } from "../store/latest.js";
import { resultFile } from "../store/read.js";
import { findSummaryDir, summaryPath } from "../store/summary.js";
import { inert } from "../text/inert.js";
import { percentUpTo, repeated } from "./flags/values.js";
import {
  findOutputDir,
  folderOf,
  formatFor,
  isOneRun,
  namedRun,
  warnOfUnreadableRun,
  writeOutput,
} from "./stored-runs.js";

const FORMATS = {
  text: async (report) => (await import("../report/compare/text.js")).renderCompareText(report),
  json: async (report) => `${JSON.stringify(report, null, 2)}\n`,
  html: async (report, runs, dir) =>
    (await import("../report/compare/page.js")).renderComparePage(report, runs, { dir }),
  markdown: async (report) => (await import("../report/compare/markdown.js")).renderCompareMarkdown(report),
} satisfies Record<string, (report: CompareReport, runs: RunWithPlan[], dir: string) => Promise<string>>;

interface Flags extends Omit<CompareOptions, "labels" | "paths"> {
  format: keyof typeof FORMATS;
  output?: string;
  outputDir?: string;
  baselineLabel?: string;
  candidateLabel?: string[];
}

export function define(command: Command): void {
  command
    .description("Compare runs: verdict, changed cases, time, tokens and cost.")
    .argument(
      "[runs...]",
      "runs or output folders, the baseline first; or one skill or output folder, for its latest two runs",
    )
    .addOption(new Option("--format <format>", "the report's format").choices(Object.keys(FORMATS)).default("text"))
    .option("--output <file>", "write the report there, not to stdout")
    .option("--output-dir <dir>", "take the latest two runs from this folder")
    .option("--baseline-label <label>", "a name for the first run")
    .option("--candidate-label <label>", "a name for each later run (repeatable)", repeated)
    .option("--gate", "exit 1 if the verdict is regressed, a run is partial or a case could not be tested")
    .option("--margin <points>", "the drop in pass rate that unchanged must rule out", percentUpTo(100), DEFAULT_MARGIN)
    .option("--fail-on-regression", "exit 1 if any case passed and no longer does, even by chance")
    .option("--max-token-increase-percent <n>", "exit 1 if total tokens grew by more", percentUpTo(Infinity))
    .option(
      "--max-duration-increase-percent <n>",
      "exit 1 if agent time grew by more, or a case newly timed out",
      percentUpTo(Infinity),
    )
    .addHelpText(
      "after",
      "\nExample:\n  skill-up compare my-skill-workspace/iteration-1 my-skill-workspace/iteration-2 --gate",
    )
    .action(compare);
}

/** Either runs to compare with the first, or the paired runs of two commands that each made many. */
type Chosen = { paths: string[] } & ({ runs: RunWithPlan[] } | { pairs: RunPair[] });

async function compare(typed: string[], flags: Flags, command: Command): Promise<void> {
  const chosen = await (typed.length > 1 ? namedRuns(typed, flags.outputDir) : latestRuns(typed[0], flags.outputDir));
  const { paths } = chosen;
  const candidates = flags.candidateLabel ?? [];
  if (candidates.length > 0 && candidates.length !== paths.length - 1) {
    throw new UsageError(
      `--candidate-label: expected one for each run after the first (${paths.length - 1}), got ${candidates.length}.`,
    );
  }
  const options = { ...flags, paths, labels: [flags.baselineLabel, ...candidates] };
  const report = "pairs" in chosen ? compareFolders(chosen.pairs, options) : compareRuns(chosen.runs, options);
  const inputs = "pairs" in chosen ? folderInputs(chosen.pairs, paths) : paths.map(resultFile);
  const runs =
    "pairs" in chosen
      ? chosen.pairs.flatMap((pair) => (pair.old && pair.new ? [pair.old, pair.new] : []))
      : chosen.runs;
  writeOutput(await FORMATS[formatFor(command, FORMATS)](report, runs, folderOf(flags.output)), flags.output, inputs);
  if (report.gates.passed) return;
  process.exitCode = 1;
  // A CI log must say why the job failed, wherever the report went.
  if (flags.output !== undefined || flags.format !== "text") {
    process.stderr.write(`Gate failed: ${inert(report.gates.failures.join("; "))}\n`);
  }
}

async function namedRuns(typed: string[], outputDir: string | undefined): Promise<Chosen> {
  if (outputDir !== undefined)
    throw new UsageError("--output-dir picks the latest two runs, so it cannot go with runs that you name.");
  const paths = await Promise.all(typed.map(namedRun));
  if (!paths.some(findSummaryDir)) return { runs: paths.map(readRunWithPlan), paths };
  const [baseline = "", candidate = "", ...more] = paths;
  if (more.length > 0) throw new UsageError(`Folders of many runs are compared two at a time, got ${paths.length}.`);
  const [oldDir, newDir] = [findSummaryDir(baseline), findSummaryDir(candidate)];
  const now = newDir ? latestCommand(newDir) : [readRunWithPlan(candidate)];
  const old = oldDir ? baselinesIn(oldDir, now, warnOfUnreadableRun) : [readRunWithPlan(baseline)];
  return { pairs: pairRuns({ old, new: now }), paths };
}

async function latestRuns(skill: string | undefined, outputDir: string | undefined): Promise<Chosen> {
  if (skill !== undefined && isOneRun(skill)) {
    throw new UsageError(`${skill} is one run. Name two or more, or none to compare the latest two.`);
  }
  const dir = await findOutputDir(skill, outputDir);
  const now = latestOfMany(dir);
  if (!now) {
    const runs = latestPair(dir, warnOfUnreadableRun);
    return { runs, paths: runs.map((run) => shortPath(run.dir)) };
  }
  const old = earlierBaselines(dir, now, warnOfUnreadableRun);
  if (now.length > 0 && !old.some(Boolean)) {
    throw new UsageError(
      `No run of the latest command in ${shortPath(dir)} has a complete, unfiltered run before it. Run it again, or name two folders to compare.`,
    );
  }
  return { pairs: now.map((run, index) => ({ old: old[index], new: run })), paths: [shortPath(dir), shortPath(dir)] };
}

function folderInputs(pairs: RunPair[], paths: string[]): string[] {
  const runs = pairs.flatMap((pair) => [pair.old, pair.new]).flatMap((run) => (run ? resultFile(run.dir) : []));
  return [...runs, ...paths.map((path) => summaryPath(findSummaryDir(path) ?? path)).filter(existsSync)];
}
