import type { Command } from "commander";
import { runScenarios } from "../../commands/scenarios.js";
import { loadScenarios } from "../../mcp/scenario/file.js";
import { createProgress } from "../../report/terminal/progress.js";
import { writeReports } from "../../report/write.js";
import { userConfig } from "../context.js";
import { conclude, interruptibly } from "../live.js";

export function define(command: Command): void {
  command
    .description("Test an MCP server with the steps and assertions of scenario files. No agent takes part.")
    .argument("<scenario.yaml...>", "scenario files")
    .option("--output-dir <dir>", "where the run's iteration-N folder goes", "scenarios-workspace")
    .addHelpText("after", "\nExample:\n  skill-up mcp test scenarios/*.yaml")
    .action(async (files: string[], { outputDir }: { outputDir: string }) => {
      const scenarios = loadScenarios(files, userConfig(command));
      await interruptibly(async (signal) => {
        const { listener, close } = createProgress({ verbose: 0 });
        const run = await runScenarios(scenarios, { outputDir, signal, listener }).finally(close);
        conclude([{ run, paths: await writeReports(run, ["junit", "html"]) }]);
      });
    });
}
