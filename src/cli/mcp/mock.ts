import { once } from "node:events";
import { parse } from "node:path";
import type { Command } from "commander";
import { messageOf, UsageError } from "../../errors/problems.js";
import { type Hosted, serveSession } from "../../mcp/host/session.js";
import { StreamTransport } from "../../mcp/host/stream-transport.js";
import { fixtureBackend } from "../../mcp/mock/fixture-backend.js";
import { inert } from "../../text/inert.js";
import { wholeNumber } from "../flags/values.js";
import { readFixture } from "./fixture-file.js";

export function define(command: Command): void {
  command
    .description("Serve a fixture to any MCP client, over stdio or http.")
    .argument("<fixture>", "a fixture file")
    .option("--http <port>", "serve streamable http on 127.0.0.1; 0 is any free port", wholeNumber(0, 65_535))
    .addHelpText("after", "\nExample:\n  skill-up mcp mock evals/fixtures/tracker.yaml --http 8080")
    .action(async (file: string, { http }: { http?: number }) => {
      const fixture = readFixture(file);
      if (fixture.transport === "http" && http === undefined) warn("serving stdio; for http, pass --http <port>");
      const hosted: Hosted = { name: parse(file).name, backend: fixtureBackend(fixture, warn), onContact: () => {} };
      await (http === undefined ? serveStdio(hosted) : serveHttp(hosted, http));
    });
}

function warn(message: string): void {
  process.stderr.write(`warning: ${inert(message)}\n`);
}

async function serveStdio(hosted: Hosted): Promise<void> {
  const transport = new StreamTransport(process.stdin, process.stdout);
  const server = await serveSession(hosted, transport, () => process.exit(1));
  // Wait for either event: a file as stdin emits only "end", and a stdin that the transport destroyed only "close".
  await Promise.race([once(process.stdin, "end"), once(process.stdin, "close")]);
  await transport.answered();
  await server.close();
}

async function serveHttp(hosted: Hosted, port: number): Promise<void> {
  const { listenOnHttp } = await import("../../mcp/host/http.js");
  const { url } = await listenOnHttp(hosted, port).catch((error: unknown) => {
    throw new UsageError(`Cannot serve on port ${port}: ${messageOf(error)}`);
  });
  console.log(url);
}
