import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { runSuite, suiteOf } from "./support/engine-suite.js";
import { FAKE_KEY } from "./support/model.js";

const [PASSWORD, QUERY_KEY] = ["typed-in-the-login", "typed-in-the-query"];
const judged = { judge: { type: "llm", model: "openai/small", criteria: ["is fine."] } };
const echo = { name: "echo", custom: { transport: "local", response_format: "text", local: { command: "echo" } } };
let url = "";

// An endpoint whose error repeats the address that it was given, as a gateway's or a CLI's may.
beforeAll(async () => {
  const server = createServer((request, response) => {
    request.resume();
    response.writeHead(400, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: { message: `no route for ${url}` } }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  url = `http://me:${PASSWORD}@127.0.0.1:${server.address().port}/v1?api-key=${QUERY_KEY}`;
  return () => server.close().closeAllConnections();
});

const PLACES = {
  "a suite's base_url": () => [
    suiteOf({ name: "codex", model: { provider: "acme", name: "m1", base_url: url } }, { one: {} }),
    ["--api-key", FAKE_KEY],
  ],
  "a custom engine's http.url": () => [
    suiteOf({ name: "mine", custom: { transport: "http", http: { url } } }, { one: {} }),
  ],
  "a judge's base URL variable": () => [
    suiteOf(echo, { one: judged }),
    [],
    { env: { OPENAI_API_KEY: FAKE_KEY, OPENAI_BASE_URL: url } },
  ],
  "an MCP server's url": () => [
    suiteOf(
      { ...echo, custom: { ...echo.custom, local: { command: "cat", args: ["${mcp_config}"] } } },
      { one: {} },
      { mcp: { servers: [{ name: "notes", mode: "real", transport: "http", endpoint: url }] } },
    ),
  ],
};

test.for(Object.keys(PLACES))("the password and key in %s reach no file and no terminal", async (place) => {
  const run = await runSuite(...PLACES[place]());
  const stored = readdirSync(run.dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
  const everything = [run.all, ...stored].join("\n");
  expect(everything.match(/.{0,80}typed-in-the.{0,20}/g)).toBeNull();
  expect(everything).toContain("api-key=***REDACTED***");
});
