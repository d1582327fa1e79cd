import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { CLI, cleanEnv, E2E_BIN, NODE22, REPO, skillUp, writeTree } from "./support/cli.js";
import { EVERYTHING } from "./support/servers.js";

const rpc = (id, name, args = {}) =>
  JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } });

async function mockOverHttp(fixture) {
  const child = skillUp(["mcp", "mock", fixture, "--http", "0"]);
  onTestFinished(() => void child.kill());
  return String(await Promise.race([once(child.stdout, "data"), child.then(({ all }) => all)])).trim();
}

const TOOLS = {
  hello: { response: "Hello {{params.name}}", delay_ms: 20 },
  picky: { rules: [{ when: { id: 1 }, response: "one" }] },
  count: { rules: [{ times: 1, response: "first" }], response: "later" },
  stuck: { fault: "hang" },
  gone: { fault: "disconnect" },
};

test("mock serves stdio in either framing, warns on stderr, and ends with its input", async () => {
  const cwd = writeTree({ "f.yaml": { tools: TOOLS }, "empty.yaml": "" });
  const framed = rpc(1, "hello", { name: "Zoë" });
  const [lines, frames, gone, empty] = await Promise.all([
    skillUp(["mcp", "mock", "f.yaml"], { cwd, input: `${rpc(1, "stuck")}\nnoise\n${rpc(2, "picky", { id: 2 })}\n` }),
    skillUp(["mcp", "mock", "f.yaml"], { cwd, input: `Content-Length: ${Buffer.byteLength(framed)}\r\n\r\n${framed}` }),
    skillUp(["mcp", "mock", "f.yaml"], { cwd, input: `${rpc(1, "gone")}\n` }),
    skillUp(["mcp", "mock", "empty.yaml"], { cwd }),
  ]);
  expect(lines.exitCode, lines.all).toBe(0);
  expect(lines.stdout.split("\n").map((line) => JSON.parse(line))).toMatchObject([
    { error: { code: -32700 } },
    { id: 2, result: { isError: true } },
  ]);
  expect(lines.stderr).toContain("The nearest is rule 1");
  expect(frames.stdout).toMatch(/^Content-Length: \d+\r\n\r\n.*Hello Zoë/);
  expect(gone).toMatchObject({ exitCode: 1, stdout: "" });
  expect(empty).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('empty.yaml:1:1  a fixture needs "tools"'),
  });
});

test("mock --http keeps its counts across connections, outlives a disconnect, and refuses other origins", async () => {
  const url = await mockOverHttp(join(writeTree({ "f.yaml": { tools: TOOLS } }), "f.yaml"));
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const call = async (name) => (await fetch(url, { method: "POST", headers, body: rpc(1, name) })).text();
  expect(await call("count")).toContain("first");
  await expect(call("gone")).rejects.toThrow();
  expect(await call("count")).toContain("later");
  const foreign = request(url, { method: "POST", headers: { ...headers, origin: "http://site.example" } }).end();
  expect((await once(foreign, "response"))[0].statusCode).toBe(403);
});

const CONFORMING = `server-initialize ping completion-complete logging-set-level tools-list tools-call-simple-text
  tools-call-image tools-call-audio tools-call-embedded-resource tools-call-mixed-content tools-call-error
  json-schema-2020-12 resources-list resources-read-text resources-read-binary resources-templates-read
  resources-subscribe resources-unsubscribe prompts-list prompts-get-simple prompts-get-with-args
  prompts-get-embedded-resource prompts-get-with-image dns-rebinding-protection`.split(/\s+/);

test.runIf(NODE22)("mock --http conforms to the protocol", async () => {
  const url = await mockOverHttp(join(REPO, "e2e/testdata/conformance.yaml"));
  const options = { env: cleanEnv(), extendEnv: false, reject: false, cwd: writeTree({ empty: "" }) };
  const { stdout } = await execa(
    NODE22,
    [join(E2E_BIN, "conformance"), "server", "--url", url, "--suite", "all"],
    options,
  );
  expect(CONFORMING.filter((name) => !new RegExp(`✓ ${name}: [1-9]\\d* passed, 0 failed`).test(stdout))).toEqual([]);
});

test("a snapshot of server-everything has no drift, and is not overwritten", async () => {
  const cwd = writeTree({ empty: "" });
  const server = ["--", EVERYTHING.command, ...EVERYTHING.args];
  const snapshot = () => skillUp(["mcp", "snapshot", "--output", "new/f.yaml", ...server], { cwd });
  expect((await snapshot()).all).toMatch(/^Wrote new\/f.yaml: \d+ tools/);
  expect(parse(readFileSync(join(cwd, "new/f.yaml"), "utf8")).tools.echo).toMatchObject({
    description: expect.stringContaining("Echo"),
    input_schema: { required: ["message"] },
  });
  const [check, again] = await Promise.all([skillUp(["mcp", "check", "new/f.yaml", ...server], { cwd }), snapshot()]);
  expect(check).toMatchObject({ exitCode: 0, all: expect.stringMatching(/^No drift/) });
  expect(again).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--force") });
});

test("check exits 1 for a tool that is gone or changed, and only notes new tools and wording", async () => {
  const tool = (properties, required, description) => ({
    description,
    input_schema: { type: "object", description, properties, required },
    response: "x",
  });
  const [text, number] = [{ type: "string" }, { type: "integer" }];
  const same = tool({ a: text, b: text }, ["a", "b"], "Old words.");
  const cwd = writeTree({
    "real.yaml": {
      tools: {
        same: tool({ b: { ...text, description: "B." }, a: text }, ["b", "a"], "New words."),
        changed: tool({ id: text, description: text }, ["id"]),
        get_items: tool({}),
      },
    },
    "fine.yaml": { tools: { same } },
    "stale.yaml": { tools: { same, changed: tool({ id: number }), get_item: tool({}) } },
  });
  const url = await mockOverHttp(join(cwd, "real.yaml"));
  const [fine, stale] = await Promise.all([
    skillUp(["mcp", "check", "fine.yaml", "--", process.execPath, CLI, "mcp", "mock", "real.yaml"], { cwd }),
    skillUp(["mcp", "check", "stale.yaml", "--url", url], { cwd }),
  ]);
  expect(fine).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('note   tool "changed" is new') });
  expect(stale.exitCode).toBe(1);
  expect(stale.stdout.split("\n").filter((line) => line.startsWith("drift"))).toEqual([
    'drift  tool "changed": input_schema.properties.id.type is "integer" in the fixture, "string" on the server',
    'drift  tool "changed": input_schema.properties.description is absent in the fixture, {"type":"string"} on the server',
    'drift  tool "changed": input_schema.required is absent in the fixture, ["id"] on the server',
    'drift  tool "get_item" is gone from the server. Did you mean "get_items"?',
  ]);
});

test("snapshot says what became of a server, and keeps a header's secret", async () => {
  const refusing = createServer(({ headers }, response) => response.writeHead(401).end(`bad ${headers.authorization}`));
  await once(refusing.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void refusing.close());
  const url = `http://127.0.0.1:${refusing.address().port}/mcp`;
  const snapshot = (...args) =>
    skillUp(["mcp", "snapshot", "--output", "f.yaml", ...args], { env: { PASS: "made-up-value" } });
  const [dead, hung, refused, none] = await Promise.all([
    snapshot("--", "sh", "-c", "echo no database >&2; exit 3"),
    snapshot("--timeout", "0.2", "--", "sleep", "600"),
    snapshot("--url", url, "--header", "Authorization: Bearer ${PASS}"),
    snapshot(),
  ]);
  expect(dead).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/exited with code 3\n.*stderr:\n {2}no data/),
  });
  expect(hung.stderr).toContain("did not finish the handshake within 0.2 s");
  expect(refused.stderr).toMatch(/HTTP 401.*bad \*\*\*REDACTED/);
  expect(none).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("Name the server") });
});
