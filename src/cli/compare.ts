import { type Command, Option } from "commander";
import { compareRuns } from "../compare/runs.js";
import type { CompareOptions, CompareReport } from "../compare/types.js";
import { shortPath, UsageError } from "../errors/problems.js";
import type { StoredRun } from "../results/types.js";
import { DEFAULT_MARGIN } from "../stats/verdict.js";
import { latestPair } from "../store/latest.js";
import { readRun, resultFile } from "../store/read.js";
import { inert } from "../text/inert.js";
import { percentUpTo, repeated } from "./flags/values.js";
import { findOutputDir, formatFor, isOneRun, namedRun, warnOfRun, writeOutput } from "./stored-runs.js";

const FORMATS = {
  text: async (report) => (await import("../report/compare/text.js")).renderCompareText(report),
  json: async (report) => `${JSON.stringify(report, null, 2)}\n`,
  html: async (report) => (await import("../report/compare/html.js")).renderCompareHtml(report),
  markdown: async (report) => (await import("../report/compare/markdown.js")).renderCompareMarkdown(report),
} satisfies Record<string, (report: CompareReport) => Promise<string>>;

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
    .argument("[runs...]", "run folders or result.json files, the baseline first; or a skill, for its latest two runs")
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

async function compare(typed: string[], flags: Flags, command: Command): Promise<void> {
  const { runs, paths } = await chooseRuns(typed, flags.outputDir);
  const candidates = flags.candidateLabel ?? [];
  if (candidates.length > 0 && candidates.length !== runs.length - 1) {
    throw new UsageError(
      `--candidate-label: expected one for each run after the first (${runs.length - 1}), got ${candidates.length}.`,
    );
  }
  const report = compareRuns(runs, { ...flags, paths, labels: [flags.baselineLabel, ...candidates] });
  writeOutput(await FORMATS[formatFor(command, FORMATS)](report), flags.output, paths.map(resultFile));
  if (report.gates.passed) return;
  process.exitCode = 1;
  // A CI log must say why the job failed, wherever the report went.
  if (flags.output !== undefined || flags.format !== "text") {
    process.stderr.write(`Gate failed: ${inert(report.gates.failures.join("; "))}\n`);
  }
}

async function chooseRuns(
  typed: string[],
  outputDir: string | undefined,
): Promise<{ runs: StoredRun[]; paths: string[] }> {
  if (typed.length > 1) {
    if (outputDir !== undefined)
      throw new UsageError("--output-dir picks the latest two runs, so it cannot go with runs that you name.");
    const paths = await Promise.all(typed.map(namedRun));
    return { runs: paths.map((path) => readRun(path)), paths };
  }
  const [skill] = typed;
  if (skill !== undefined && isOneRun(skill)) {
    throw new UsageError(`${skill} is one run. Name two or more, or none to compare the latest two.`);
  }
  const runs = latestPair(await findOutputDir(skill, outputDir), warnOfRun);
  return { runs, paths: runs.map((run) => shortPath(run.dir)) };
}
