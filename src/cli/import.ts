import type { Command } from "commander";
import { shortPath } from "../errors/problems.js";
import { importEvalsJson } from "../suite/import.js";
import { plural, printable } from "../text/printable.js";
import { printProblems } from "./context.js";

export function define(command: Command): void {
  command
    .description("Convert an evals.json into eval.yaml and case files.")
    .argument("<evals.json>")
    .option("--output <dir>", "where to write (default: beside the input)")
    .addHelpText("after", "\nExample:\n  skill-up import my-skill/evals/evals.json")
    .action((input: string, { output }: { output?: string }) => {
      const { evalFile, cases, backups, warnings } = importEvalsJson(input, output);
      printProblems(warnings);
      for (const backup of backups) console.log(printable(`Kept the earlier file as ${shortPath(backup)}`));
      console.log(printable(`Wrote ${shortPath(evalFile)} and ${plural(cases, "case")}`));
    });
}
