import type { Command } from "commander";
import { UsageError } from "../errors/problems.js";

const INSTEAD = `The debug commands are not supported.
For "debug judge", use "skill-up regrade <run-folder>". For "debug report", use "skill-up report <result.json>".`;

export function define(command: Command): void {
  command
    .description("Not supported: see regrade and report.")
    .allowUnknownOption()
    .allowExcessArguments()
    .addHelpText("after", `\n${INSTEAD}\n\nExample:\n  skill-up regrade my-skill-workspace/iteration-1`)
    .action(() => {
      throw new UsageError(INSTEAD);
    });
}
