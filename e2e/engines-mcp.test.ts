import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { cleanEnv, copyOf, E2E_BIN, REPO } from "./support/cli.js";
import { CONFORMING_ENGINES, callNames, runSuite, suiteOf } from "./support/engine-suite.js";
import { startModel } from "./support/model.js";

const MARKER = join(REPO, "e2e/testdata/mcp-stdio-marker/evals/fixtures/marker-server.mjs");

let endpoint = "";

beforeAll(async () => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  endpoint = `http://127.0.0.1:${port}/mcp`;
  const everything = execa(join(E2E_BIN, "mcp-server-everything"), ["streamableHttp"], {
    env: cleanEnv({ PORT: String(port) }),
    extendEnv: false,
    reject: false,
  });
  await vi.waitFor(() => fetch(endpoint), { timeout: 60_000 });
  return () => everything.kill();
});

describe.each(CONFORMING_ENGINES)("%s", (engine) => {
  const offline = (root) => runSuite(root, ["--engine", engine, "--offline"]);

  test.each(["mcp-mocked-marker", "mcp-stdio-marker"])("passes %s and writes all four outputs", async (name) => {
    const run = await offline(copyOf(`e2e/testdata/${name}`));
    expect(run.exitCode, run.all).toBe(0);
    expect(run.result).toMatchObject({ engine_name: engine, scripted: "offline" });
    expect(run.all).toContain(run.result.engine_version);
    expect(run.cases.marker.skills_used).toMatchObject([{ name }]);
    expect(callNames(run.transcript("marker"))).toContain("mcp__marker__get_marker");
    expect(["report.xml", "report.html"].filter((file) => !existsSync(join(run.dir, file)))).toEqual([]);
  });

  test("keeps the fixtures of parallel cases apart", async () => {
    const run = await offline(copyOf("e2e/testdata/mcp-case-overrides"));
    expect(run.exitCode, run.all).toBe(0);
    expect(run.result.case_results.map(({ response }) => response).sort()).toEqual(
      ["CLOSED", "DRAFT", "OPEN"].map((state) => `Ticket 7 is ${state}`),
    );
  });

  test("calls a real http server", async () => {
    const reference = [{ call: "everything/echo", args: { message: "ping" } }, { say: "{{result}}" }];
    const mcp = { servers: [{ name: "everything", mode: "real", transport: "http", endpoint }] };
    const run = await offline(suiteOf(engine, { echo: { reference } }, { mcp }));
    expect(run.cases.echo).toMatchObject({ status: "PASS", response: "Echo: ping" });
  });

  test("reports calls alike on every engine, and hands a server its settings as written", async () => {
    const secret = "$".concat("{MY_TOKEN}");
    const servers = [
      { name: "tracker", mode: "mocked", tool_responses: { "issues.get": "ISSUE" } },
      { name: "everything", mode: "real", transport: "http", endpoint },
      { name: "marker", mode: "real", command: "sh", args: ["-c", 'MARKER_PREFIX=$0 exec node "$1"', secret, MARKER] },
    ];
    const reference = [
      { call: "tracker/issues.get" },
      { call: "everything/get-tiny-image" },
      { call: "marker/get_marker", args: { label: "x" } },
      { say: "done" },
    ];
    const root = suiteOf(engine, { one: { reference } }, { mcp: { servers } });
    const transcript = (await runSuite(root, ["--offline"], { env: { MY_TOKEN: "made-up-token" } })).transcript("one");
    expect(callNames(transcript)[0]).toBe("mcp__tracker__issues.get");
    expect(transcript.flatMap((entry) => entry.tool_result?.content ?? [])).toEqual([
      "ISSUE",
      expect.stringContaining("\n[image]\n"),
      `${secret}-x`,
    ]);
  });

  test("does not grade an answer given without a declared server", async () => {
    const model = await startModel(["fine"]);
    const args = ["-e", "console.error('no database'.toUpperCase()); process.exit(3)"];
    const mcp = { servers: [{ name: "dead", mode: "real", command: "node", args }] };
    const root = suiteOf(engine, { one: { expect: { must_contain: ["fine"] } } }, { mcp });
    const run = await runSuite(root, [], { env: model.env });
    expect(run.cases.one).toMatchObject({ status: "ERROR", error_kind: "mcp_unavailable", grading: null });
    expect(run.cases.one.error).toMatch(/"dead".*exited with code 3.*NO DATABASE/s);
  });
});
