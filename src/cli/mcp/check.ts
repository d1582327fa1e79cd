import type { Command } from "commander";
import { findDrift } from "../../mcp/drift.js";
import { paint } from "../../report/terminal/style.js";
import { inert } from "../../text/inert.js";
import { oneLine, plural } from "../../text/printable.js";
import { readFixture } from "./fixture-file.js";
import { askServer, withServerFlags } from "./real-server.js";

export function define(command: Command): void {
  command
    .description("Report where a fixture has drifted from the real server, and exit 1 if it has. No tool is called.")
    .usage("<fixture> [options] (-- <command...> | --url <url>)")
    .argument("<fixture>", "a fixture file");
  withServerFlags(command)
    .addHelpText("after", "\nExample:\n  skill-up mcp check evals/fixtures/tracker.yaml -- node server.js")
    .action(async (file: string, words: string[]) => {
      const fixture = readFixture(file);
      const { drift, notes } = findDrift(fixture, await askServer(command, words));
      for (const line of drift) console.log(`${paint("fail", "drift")}  ${inert(oneLine(line, 500))}`);
      for (const line of notes) console.log(`note   ${inert(oneLine(line, 500))}`);
      const checked = `${plural(fixture.tools.length, "mocked tool")} checked`;
      console.log(`${drift.length > 0 ? `Drift in ${plural(drift.length, "place")}` : "No drift"} (${checked})`);
      process.exitCode = drift.length > 0 ? 1 : 0;
    });
}
