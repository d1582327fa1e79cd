import type { Command } from "commander";
import { mergeShards } from "../commands/merge.js";
import { mergeFolders } from "../commands/merge-folders.js";
import { writeOverview } from "../commands/overview.js";
import { report } from "../commands/report.js";
import { REPORT_FORMATS, type ReportFormat } from "../results/formats.js";
import type { NonEmpty } from "../results/group-by.js";
import { findSummaryDir } from "../store/summary.js";
import { formats } from "./flags/values.js";
import { conclude, concludeOverview } from "./live.js";

interface Flags {
  outputDir: string;
  format?: ReportFormat[];
}

export function define(command: Command): void {
  command
    .description("Join the shards of a run, a folder of skills or a matrix. It exits as the whole would have.")
    .argument("<folders...>", "each shard's output folder, or its iteration-N folder")
    .requiredOption("--output-dir <dir>", "where the new runs go")
    .option("--format <format>", `${REPORT_FORMATS.join(", ")} (repeatable; default: the suite's)`, formats)
    .addHelpText("after", "\nExample:\n  skill-up merge shards/* --output-dir merged")
    .action((dirs: NonEmpty<string>, flags: Flags) => (dirs.some(findSummaryDir) ? mergeMany : mergeOne)(dirs, flags));
}

async function mergeOne(dirs: NonEmpty<string>, { outputDir, format }: Flags): Promise<void> {
  const merged = mergeShards(dirs, outputDir);
  conclude([await report(merged.run, format ?? merged.formats)]);
}

async function mergeMany(dirs: NonEmpty<string>, { outputDir, format }: Flags): Promise<void> {
  const { merged, ...rest } = mergeFolders(dirs, outputDir);
  for (const { run, formats: suiteFormats } of merged) await report(run, format ?? suiteFormats, rest.dir);
  concludeOverview(await writeOverview({ ...rest, runs: merged.map(({ run }) => run) }, format));
}
