import { type Command, Option } from "commander";
import { UsageError } from "../errors/problems.js";
import { analyze } from "../report/analysis/analyze.js";
import { MODES, type Mode, TEST_STATUSES, type TestStatus } from "../report/analysis/types.js";
import { findSummaryDir } from "../store/summary.js";
import { findOutputDir, namedRun } from "./stored-runs.js";

export function define(command: Command): void {
  command
    .description("Print a run folder, Allure results or an Allure report as JSON of at most 50 KB, for an agent.")
    .argument(
      "[dir]",
      "a run folder, an output folder, allure-results or allure-report (default: the nearest skill's latest run)",
    )
    .addOption(new Option("--mode <mode>", "how much to show").choices(MODES).default("summary"))
    .addOption(new Option("--status <status>", "list only the tests with this status").choices(TEST_STATUSES))
    .addHelpText("after", "\nExample:\n  skill-up analyze my-skill-workspace/iteration-3 --mode compact")
    .action(async (typed: string | undefined, { mode, status }: { mode: Mode; status?: TestStatus }) => {
      const dir = typed === undefined ? await nearestResults() : await namedRun(typed);
      // Indent only for a terminal: in a pipe, the extra bytes would exceed the 50 KB limit.
      const indent = process.stdout.isTTY ? 2 : undefined;
      process.stdout.write(`${JSON.stringify(analyze(dir, mode, status), null, indent)}\n`);
    });
}

/** The nearest skill's runs or, outside a skill, the summary that a run on a folder of skills left here. */
function nearestResults(): Promise<string> {
  return findOutputDir(undefined, undefined).catch((error: unknown) => {
    const top = error instanceof UsageError && findSummaryDir("skill-up-workspace");
    if (!top) throw error;
    return top;
  });
}
