import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { shortPath, UsageError } from "../errors/problems.js";
import { renderAnnotations } from "../report/github.js";
import { writeReports } from "../report/write.js";
import { REPORT_FORMATS, type ReportFormat } from "../results/formats.js";
import { readRun } from "../store/read.js";
import { printable } from "../text/printable.js";
import { formats } from "./flags/values.js";

interface Flags {
  format?: ReportFormat[];
  outputDir?: string;
  github?: boolean;
}

export function define(command: Command): void {
  command
    .description("Write reports from a stored result, the Go skill-up's too.")
    .argument("<run>", "a result.json or its run folder")
    .option("--format <format>", `${REPORT_FORMATS.join(", ")} (repeatable; default: json)`, formats)
    .option("--output-dir <dir>", "where the reports go (default: beside the result)")
    .option("--github", "print a GitHub Actions annotation for each failing case")
    .addHelpText("after", "\nExample:\n  skill-up report my-skill-workspace/iteration-2 --format markdown")
    .action(async (path: string, { format, outputDir, github }: Flags) => {
      const run = readRun(path);
      const dir = outputDir ? resolve(outputDir) : run.dir;
      if (statSync(dir, { throwIfNoEntry: false })?.isFile()) {
        throw new UsageError(`--output-dir: expected a folder, but ${outputDir} is a file.`);
      }
      const paths = await writeReports(run, format ?? (github ? [] : ["json"]), dir);
      for (const file of paths) console.log(printable(`Wrote ${shortPath(file)}`));
      if (github) process.stdout.write(renderAnnotations(run.result, process.env.GITHUB_WORKSPACE ?? process.cwd()));
    });
}
