import { type Command, Option } from "commander";
import { referenceFrom } from "../commands/reference.js";
import { shortPath } from "../errors/problems.js";
import { referenceYaml } from "../suite/write-reference.js";
import { inert } from "../text/inert.js";
import { plural } from "../text/printable.js";
import { wholeNumber } from "./flags/values.js";
import { namedRun } from "./stored-runs.js";

export function define(command: Command): void {
  command
    .description("Write what a passing trial did into its case's file, as the reference steps.")
    .argument("<run-folder>", "an iteration-N folder")
    .argument("<case>", "the case's id")
    .option("--trial <n>", "this trial (default: the first that passed)", wholeNumber(1, 100_000))
    .option("--force", "replace the reference that the case has")
    .addOption(new Option("--print", "print the steps, and change no file").conflicts("force"))
    .addHelpText("after", "\nExample:\n  skill-up reference my-skill-workspace/iteration-3 open-project")
    .action(async (run: string, id: string, flags: { trial?: number; force?: boolean; print?: boolean }) => {
      const { steps, notes, save } = referenceFrom(await namedRun(run), id, flags.trial);
      const said = flags.print
        ? referenceYaml(steps)
        : `Wrote ${plural(steps.length, "step")} to ${shortPath(save(flags))}. Try them with skill-up run --engine reference.\n`;
      for (const note of notes) process.stderr.write(inert(`warning: ${note}\n`));
      process.stdout.write(inert(said));
    });
}
