import type { Command } from "commander";

export function define(command: Command): void {
  command
    .description("Serve run results and Allure reports to an agent, as a stdio MCP server.")
    .addHelpText("after", "\nExample:\n  claude mcp add skill-up -- skill-up mcp serve")
    .action(async () => {
      const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
      const { createAnalysisServer } = await import("../../report/analysis/server.js");
      await createAnalysisServer().connect(new StdioServerTransport());
    });
}
