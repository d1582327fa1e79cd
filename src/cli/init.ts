import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { PROJECT_CONFIG, readConfigFile, userConfigPath } from "../config/user-config.js";
import { InputError, type Problem, shortPath, UsageError } from "../errors/problems.js";
import { writeUserFile } from "../files/text-file.js";
import { readDefaults } from "../suite/config-defaults.js";
import { requireValid } from "../suite/load.js";
import { printable } from "../text/printable.js";
import { printProblems } from "./context.js";

const TEMPLATE = `schema_version: v1alpha1
kind: SkillUpConfig

# Variables for every run. One that is already set keeps its value.
# env:
#   ANTHROPIC_MODEL: claude-sonnet-4-6

# Defaults for every suite. A suite's own keys, and flags, win.
# engine:
#   name: claude_code
# cases:
#   parallelism: 4
# matrix: [claude_code, codex]

# Defaults for scenario tests of MCP servers.
# mcp:
#   timeout_seconds: 30
#   server:
#     command: node
#     args: [server.js]
`;

export function define(command: Command): void {
  command
    .description("Write a user config file: a template, or a checked copy of --config <file>.")
    .option("--local", `write ./${PROJECT_CONFIG}, not the user's file`)
    .option("--print", "print it and write nothing")
    .option("--force", "overwrite an existing file")
    .addHelpText("after", "\nExample:\n  skill-up init --local")
    .action((flags: { local?: boolean; print?: boolean; force?: boolean }) => {
      const { config } = command.optsWithGlobals<{ config?: string }>();
      const content = config ? checkedCopy(config) : TEMPLATE;
      if (flags.print) return void process.stdout.write(content);
      const file = flags.local ? resolve(PROJECT_CONFIG) : userConfigPath();
      if (existsSync(file) && !flags.force) {
        throw new UsageError(`${shortPath(file)} already exists. Add --force to overwrite it.`);
      }
      console.log(printable(`Wrote ${shortPath(writeUserFile(file, content))}`));
    });
}

function checkedCopy(file: string): Buffer {
  const problems: Problem[] = [];
  if (!readConfigFile(file, problems)) throw new InputError(problems);
  readDefaults(file, problems);
  printProblems(requireValid(problems, false));
  return readFileSync(file);
}
