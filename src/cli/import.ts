import type { Command } from "commander";
import { shortPath } from "../errors/problems.js";
import { importSuite } from "../suite/import.js";
import type { Grants } from "../suite/source.js";
import { plural, printable } from "../text/printable.js";
import { printProblems } from "./context.js";
import { addGrantFlags } from "./flags/shared.js";

export function define(command: Command): void {
  addGrantFlags(command)
    .description("Convert an evals.json or a claude plugin eval suite into eval.yaml and case files.")
    .argument("<path>", "an evals.json, or a plugin or skill")
    .option("--baseline", "have the new suite run each case without the skill too")
    .option("--output <dir>", "where to write (default: beside the input)")
    .addHelpText("after", "\nExample:\n  skill-up import my-skill/evals/evals.json")
    .action((input: string, { output, ...grants }: Grants & { output?: string }) => {
      const { evalFile, cases, backups, warnings } = importSuite(input, output, grants);
      printProblems(warnings);
      for (const backup of backups) console.log(printable(`Kept the earlier file as ${shortPath(backup)}`));
      console.log(printable(`Wrote ${shortPath(evalFile)} and ${plural(cases, "case")}`));
    });
}
