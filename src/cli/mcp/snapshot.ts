import { statSync } from "node:fs";
import type { Command } from "commander";
import { UsageError } from "../../errors/problems.js";
import { kindOf } from "../../files/text-file.js";
import { snapshotOf, writeFixture } from "../../mcp/snapshot.js";
import { plural, printable } from "../../text/printable.js";
import { askServer, withServerFlags } from "./real-server.js";

const COMMENT = "A snapshot of a real MCP server. Give each entry that your cases use a response or rules.";

export function define(command: Command): void {
  command
    .description("Write a fixture with a real server's tool names, descriptions and schemas. No tool is called.")
    .usage("--output <fixture> [options] (-- <command...> | --url <url>)")
    .requiredOption("--output <fixture>", "the file to write")
    .option("--force", "replace the file if it exists");
  withServerFlags(command)
    .addHelpText("after", "\nExample:\n  skill-up mcp snapshot --output evals/fixtures/tracker.yaml -- node server.js")
    .action(async (words: string[], { output, force }: { output: string; force?: boolean }) => {
      if (!force && kindOf(output) === "file" && statSync(output).size > 0) {
        throw new UsageError(`${output} exists, and its responses would be lost. Pass --force to replace it.`);
      }
      const fixture = snapshotOf(await askServer(command, words));
      writeFixture(output, COMMENT, fixture);
      const counts = (["tool", "resource", "prompt"] as const).map((kind) =>
        plural(Object.keys(fixture[`${kind}s`]).length, kind),
      );
      console.log(printable(`Wrote ${output}: ${counts.join(", ")}`));
    });
}
