import type { Command } from "commander";
import { mergeShards } from "../commands/merge.js";
import { report } from "../commands/run.js";
import { REPORT_FORMATS, type ReportFormat } from "../results/formats.js";
import { formats } from "./flags/values.js";
import { conclude } from "./live.js";

export function define(command: Command): void {
  command
    .description("Join the shards of one run into a new run. It exits as that run would have.")
    .argument("<run-folders...>", "each shard's iteration-N folder")
    .requiredOption("--output-dir <dir>", "where the new run goes")
    .option("--format <format>", `${REPORT_FORMATS.join(", ")} (repeatable; default: the suite's)`, formats)
    .addHelpText("after", "\nExample:\n  skill-up merge shards/*/iteration-1 --output-dir merged")
    .action(async (dirs: string[], flags: { outputDir: string; format?: ReportFormat[] }) => {
      const merged = mergeShards(dirs, flags.outputDir);
      conclude([await report(merged.run, flags.format ?? merged.formats)]);
    });
}
