// An MCP server that speaks revision 2026-07-28 alone, on stdio, or with `http` on a port whose address it prints.
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

function greeter() {
  const server = new McpServer({ name: "greeter", version: "1.0.0" }, { instructions: "Greet by name." });
  server.registerTool("greet", { inputSchema: z.object({ name: z.string() }) }, ({ name }) => ({
    content: [{ type: "text", text: `Hello ${name}` }],
  }));
  return server;
}

if (process.argv[2] === "http") {
  const handler = createMcpHandler(greeter, { legacy: "reject" });
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const body = method === "POST" ? Readable.toWeb(request) : undefined;
    const answer = await handler.fetch(new Request("http://127.0.0.1/mcp", { method, headers, body, duplex: "half" }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  }).listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
} else serveStdio(greeter, { legacy: "reject" });
