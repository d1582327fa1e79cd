import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import type { CliDescription } from "./description.js";

/** The agent CLIs. To add one, describe it in a file and list it here. */
export const BUILT_IN_ENGINES: CliDescription[] = [claudeCode, codex];

export const REFERENCE = "reference";

export function findCli(name: string): CliDescription | undefined {
  return BUILT_IN_ENGINES.find((cli) => cli.name === name || cli.aliases.includes(name));
}
