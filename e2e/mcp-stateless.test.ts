import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { connect, listAllTools } from "../src/mcp/client.js";
import { cleanEnv, tempDir } from "./support/cli.js";
import { shellSuite, statuses } from "./support/shell-suite.js";

const SERVER = join(import.meta.dirname, "support/stateless-server.mjs");
const STDIO = { command: process.execPath, args: [SERVER] };

async function overHttp() {
  const child = execa(process.execPath, [SERVER, "http"], { env: cleanEnv(), extendEnv: false, reject: false });
  onTestFinished(() => void child.kill("SIGKILL"));
  return { url: String(await once(child.stdout, "data")).trim() };
}

test.each([
  ["stdio", () => STDIO],
  ["http", overHttp],
])("the client speaks revision 2026-07-28 over %s", async (_, start) => {
  const { client, explain, close } = await connect(await start());
  onTestFinished(close);
  expect([client.getServerVersion().name, client.getInstructions()]).toEqual(["greeter", "Greet by name."]);
  expect((await listAllTools(client)).map(({ name }) => name)).toEqual(["greet"]);
  const greeting = await client.callTool({ name: "greet", arguments: { name: "Bo" } });
  expect(greeting).toEqual({ content: [{ type: "text", text: "Hello Bo" }] });
  expect(await client.callTool({ name: "absent" }).catch(explain)).toMatchObject({ code: -32602 });
});

test("--record-mcp records such a server", async () => {
  const reference = [{ call: "greeter/greet", args: { name: "Bo" } }, { say: "{{result}}" }];
  const suite = shellSuite(
    { a: { input: { prompt: "Greet Bo." }, expect: { must_contain: ["Hello Bo"] }, reference } },
    { settings: { mcp: { servers: [{ name: "greeter", mode: "real", ...STDIO }] } } },
  );
  const dir = tempDir();
  const { all } = await suite.run("--engine", "reference", "--record-mcp", dir);
  expect(statuses(suite.result()), all).toEqual({ a: "PASS" });
  expect(JSON.stringify(parse(readFileSync(join(dir, "greeter.yaml"), "utf8")).tools.greet)).toContain("Hello Bo");
});
