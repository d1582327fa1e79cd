import { Command, CommanderError } from "commander";
import packageJson from "../../package.json" with { type: "json" };
import { messageOf, UsageError } from "../errors/problems.js";
import { inert } from "../text/inert.js";
import { COMMANDS, GROUPS, HIDDEN } from "./commands.js";
import { failOnLostOutput } from "./output-errors.js";

const program = new Command("skill-up")
  .description("Test Agent Skills on real agent CLIs, with mocked or real MCP servers.")
  .version(packageJson.version)
  .option("--config <file>", "a user config file, read after the usual ones")
  .showHelpAfterError("(--help lists the options)")
  .addHelpText("after", "\nExample:\n  skill-up new my-skill && skill-up run my-skill --engine reference")
  .exitOverride();

/** Loads only the command that was asked for; help needs them all. */
async function defineCommands(argv: string[]): Promise<void> {
  const typed = `${program.parseOptions(argv).operands.join(" ")} `;
  const all = Object.entries(COMMANDS).flatMap(([heading, commands]) =>
    Object.entries(commands).map(([name, load]) => ({ heading, name, load })),
  );
  const chosen = all.filter(({ name }) => typed.startsWith(`${name} `));
  for (const { heading, name, load } of chosen.length > 0 ? chosen : all) {
    const [first = "", second] = name.split(" ");
    program.commandsGroup(heading);
    const hidden = HIDDEN.includes(name);
    (await load()).define(second === undefined ? program.command(first, { hidden }) : group(first).command(second));
  }
}

function group(name: string): Command {
  const { description, example } = GROUPS[name] ?? { description: "", example: "" };
  return (
    program.commands.find((command) => command.name() === name) ??
    program.command(name).description(description).addHelpText("after", `\nExample:\n  ${example}`)
  );
}

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const stack = process.env.SKILL_UP_DEBUG && error instanceof Error ? error.stack : undefined;
  process.stderr.write(`${inert(stack ?? messageOf(error))}\n`);
  return error instanceof UsageError ? 2 : 1;
}

// On a machine with much memory V8 lets the heap grow fourfold between collections.
process.getBuiltinModule("node:v8").setFlagsFromString("--heap-growing-percent=30");

failOnLostOutput();

defineCommands(process.argv.slice(2))
  .then(() => program.parseAsync())
  .catch((error: unknown) => {
    process.exitCode = exitCodeFor(error);
  });
