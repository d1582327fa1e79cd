import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import { readJson, skillUp, writeTree } from "./support/cli.js";
import { callNames, MOCK, runSuite, suiteOf } from "./support/engine-suite.js";
import { statuses } from "./support/shell-suite.js";
import { timeLimit } from "./support/time-limit.js";

const KEY = "made-up-key-0123456789";
const turns = (...texts) => ({ input: { turns: texts.map((content) => ({ role: "user", content })) } });
const kept = (run, id, ...path) => join(run.dir, id, "with_skill/outputs/agent/run", ...path);

describe("a local engine", () => {
  const limit = timeLimit();
  const outside = writeTree({ "result.json": '{"exit_code": 0, "final_message": "OUTSIDE"}' });
  const result = (value) => `echo '${JSON.stringify({ exit_code: 0, ...value })}' > "$OUT"`;
  const transcript = [
    { role: "tool_call", tool_call: { id: "1", name: "search", arguments: { q: "x" } } },
    { role: "tool_result", tool_result: { call_id: "1", content: "found", duration_ms: 5 } },
    { role: "assistant", content: "from the transcript" },
  ];
  const files = [
    { name: "../inline.txt", content: "inline" },
    { name: "coded.txt", content_base64: btoa("coded") },
    { name: "escapes.txt", path: `${outside}/result.json` },
  ];
  const scripts = {
    given: `cp "$IN" in.json; cp "$SKILL_UP_MCP_CONFIG" mcp.json; echo "$2" > arg; ${result({})}`,
    full: result({ final_message: "other", transcript, input_tokens: 7, output_tokens: 3, unknown: 1 }),
    stdout: `printf '\\357\\273\\277{"exit_code": 0, "final_message": "printed"}\\r\\n'`,
    secrets: `echo "{\\"exit_code\\": 0, \\"final_message\\": \\"$AGENT_KEY $PLAIN\\"}"`,
    artifacts: `echo made > made.txt; ${result({ artifacts: { logs: "log", generated_files: ["made.txt"], files } })}`,
    "expected-code": result({ exit_code: 3 }),
    "bad-code": result({ exit_code: 3, stderr: "it broke" }),
    crash: "echo it crashed >&2; exit 4",
    silent: ":",
    prose: "echo Hello",
    shapeless: `echo '{"final_message": "x"}'`,
    linked: `ln -s ${outside}/result.json "$OUT"`,
    slow: limit.hang,
    batch: `cp "$IN" in.json; ${result({})}`,
  };
  const cases = {
    ...Object.fromEntries(Object.keys(scripts).map((id) => [id, {}])),
    given: {
      collect_artifacts: ["*"],
      expect: { files_exist: [".agents/skills/demo/SKILL.md"] },
      mcp: { servers: [MOCK] },
    },
    "expected-code": { expect: { exit_code: 3 } },
    slow: { constraints: { timeout_seconds: limit.seconds } },
    batch: { ...turns("one", "two"), collect_artifacts: ["in.json"] },
  };
  const custom = {
    transport: "local",
    kwargs: { style: "brief-${case_id}" },
    // The last two are also words of the result's own format.
    env: {
      IN: "${input_file}",
      OUT: "${output_file}",
      AGENT_KEY: "${api_key}",
      PLAIN: "a-plain-value",
      A: "assistant",
      B: "response",
    },
    local: {
      command: "sh",
      args: ["evals/agent.sh", "${case_id}", "${kwargs.style} ${model} ${UNSET:-fallback} ${prompt}"],
      output_file: "out/result.json",
    },
  };
  const agent = `case $1 in\n${Object.entries(scripts)
    .map(([id, script]) => `${id}) ${script};;\n`)
    .join("")}esac\n`;
  let run = {};
  beforeAll(async () => {
    const engine = { name: "mine", model: { provider: "acme", name: "m1" }, custom };
    const root = suiteOf(engine, cases, { files: { "evals/agent.sh": agent } });
    run = await runSuite(root, ["--api-key", KEY, "--parallelism", "14"], { env: limit.env });
  });
  const collected = (id, name) => join(run.dir, id, "with_skill/outputs/workspace", name);

  test("gets its input, its templates, its skill and its MCP servers", () => {
    expect(run.cases.given.status).toBe("PASS");
    expect(readJson(collected("given", "in.json"))).toEqual({
      case_id: "given",
      variant: "with_skill",
      workspace: expect.any(String),
      model: "acme/m1",
      messages: [{ role: "user", content: "Do given." }],
      max_turns: 10,
      timeout_seconds: 300,
    });
    expect(readFileSync(collected("given", "arg"), "utf8")).toBe("brief-given acme/m1 fallback Do given.\n");
    expect(readJson(collected("given", "mcp.json")).mcpServers.notes.command).toBe(process.execPath);
    expect(run.cases.given.changed_files.map(({ path }) => path)).toEqual(["arg", "in.json", "mcp.json"]);
  });

  test("gets all turns in one call, as compact JSON", () => {
    expect(readFileSync(collected("batch", "in.json"), "utf8")).toContain('{"role":"user","content":"one"},{');
    expect(readJson(collected("batch", "in.json")).messages.map(({ content }) => content)).toEqual(["one", "two"]);
  });

  test("is read from its output file, or else from stdout", () => {
    expect(run.cases.full).toMatchObject({ response: "from the transcript", input_tokens: 7, output_tokens: 3 });
    expect(callNames(run.transcript("full"))).toEqual(["search"]);
    expect(run.transcript("full").at(-1).role).toBe("assistant");
    expect(run.cases.stdout.response).toBe("printed");
    expect(run.cases["expected-code"].status).toBe("PASS");
  });

  test("has its key and its env values redacted", () => {
    expect(run.cases.secrets.response).toBe("***REDACTED*** ***REDACTED***");
  });

  test("has its artifacts kept by base name, but for those outside the workspace", () => {
    const names = ["coded.txt", "inline.txt", "logs.txt", "made.txt", "messages.json", "result.json"];
    expect(readdirSync(kept(run, "artifacts")).sort()).toEqual(names);
    expect(readFileSync(kept(run, "artifacts", "coded.txt"), "utf8")).toBe("coded");
    expect(run.cases.artifacts.warnings.join()).toContain("escapes.txt was left out, as it leads outside");
  });

  test.each([
    ["bad-code", "exited with code 3: it broke"],
    ["crash", "exited with code 4: it crashed"],
    ["silent", "gave no result"],
    ["prose", "is not JSON"],
    ["shapeless", "exit_code"],
    ["linked", "output file leads outside the workspace"],
  ])("is an error when %s", (id, message) => {
    expect(run.cases[id]).toMatchObject({ error_kind: "engine", error: expect.stringContaining(message) });
  });

  test("leaves a stand-in result after a timeout", () => {
    expect(run.cases.slow.error_kind).toBe("timeout");
    expect(readJson(kept(run, "slow", "session-result.json")).exit_code).toBe(124);
  });
});

test("a local engine that cannot start is told why", async () => {
  const custom = { transport: "local", local: { command: "${SKILL}/${case_id}", args: ["${prompt}"] } };
  const files = { plain: "echo", crlf: "#!/bin/sh\r\necho", long: "#!/bin/sh\necho" };
  const cases = { plain: {}, crlf: {}, long: { input: { prompt: "x".repeat(2_000_000) } } };
  const root = suiteOf({ name: "mine", custom }, cases, { files });
  const run = await runSuite(root, [], { env: { SKILL: root } });
  expect(run.cases).toMatchObject({
    plain: { error: expect.stringContaining("Make it executable") },
    crlf: { error: expect.stringContaining("CRLF") },
    long: { error: expect.stringContaining("too long") },
  });
});

describe("an http engine", () => {
  const requests = [];
  let url = "";
  beforeAll(async () => {
    const server = createServer(async (request, response) => {
      const { headers } = request;
      const body = new Response(await buffer(request), { headers });
      const id = request.url.slice(1);
      const reply = (value) => response.end(JSON.stringify({ exit_code: 0, ...value }));
      if (id === "file") return response.end("fetched");
      if (id === "hangs") return;
      if (id === "drops") return response.destroy();
      if (Number(id)) return response.writeHead(Number(id), { location: "/file" }).end(`no: ${headers.authorization}`);
      const form = id === "upload" ? await body.formData() : undefined;
      const input = JSON.parse(form?.get("payload") ?? (await body.text()));
      requests.push({ id, headers, input, files: form?.getAll("files").map(({ name }) => name) });
      const session_id = id === "forgets" ? undefined : `${input.session ?? ""}s`;
      const files = [
        { name: "a.txt", url: `${url}/file` },
        { name: "b.txt", url: `${url}/302` },
      ];
      reply({ final_message: `heard ${input.messages[0].content}`, session_id, input_tokens: 5, artifacts: { files } });
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    url = `http://127.0.0.1:${server.address().port}`;
    return () => server.close().closeAllConnections();
  });
  const runHttp = (cases, http, more = {}) => {
    const headers = { Authorization: "Bearer ${api_key}" };
    const custom = { transport: "http", http: { url: "${AGENT_URL}/${case_id}", headers, ...http }, ...more };
    const root = suiteOf({ name: "mine", custom }, cases);
    return runSuite(root, ["--api-key", KEY, "--parallelism", "8"], { env: { AGENT_URL: url } });
  };
  const sent = (wanted) => requests.filter(({ id }) => id === wanted);

  test("holds a stateful conversation, and tells its failures apart", async () => {
    const cases = { talks: turns('say "one"', "two", "three"), forgets: turns("one", "two"), drops: {} };
    const run = await runHttp(
      { ...cases, 302: {}, 401: {}, 500: {} },
      { request_body: { messages: "${messages}", session: "${session_id}", options: "${kwargs}" } },
      { conversation_mode: "stateful", kwargs: { depth: "2" } },
    );
    const engine = Object.fromEntries(["forgets", "drops", "302", "500"].map((id) => [id, "engine"]));
    expect(statuses(run.result), run.all).toEqual({ talks: "PASS", 401: "auth", ...engine });
    expect(sent("talks").map(({ input }) => input)).toEqual(
      ['say "one"', "two", "three"].map((content, turn) => ({
        messages: [{ role: "user", content }],
        session: "s".repeat(turn),
        options: { depth: "2" },
      })),
    );
    expect(sent("talks")[0].headers).toMatchObject({
      authorization: `Bearer ${KEY}`,
      "content-type": "application/json",
    });
    expect(run.cases.talks).toMatchObject({ response: "heard three", input_tokens: 15, turns: 3 });
    expect(run.cases[500].error).toContain("HTTP 500: no: Bearer ***REDACTED***");
    expect(readFileSync(kept(run, "talks", "turn-3/a.txt"), "utf8")).toBe("fetched");
    expect(run.cases.talks.warnings.join()).toContain("b.txt was left out");
  });

  test("gives up at the engine's own time limit", async () => {
    const run = await runHttp({ hangs: {} }, {}, { timeout_seconds: 1 });
    expect(run.cases.hangs).toMatchObject({
      error_kind: "timeout",
      error: expect.stringContaining("own limit of 1 s"),
    });
  });

  test("uploads files of the workspace", async () => {
    const context = { files: { "src/a é.ts": "a", "src/deep/b.ts": "b", "other.txt": "c" } };
    const files = [{ path: "src/**" }, { path: "absent.txt", required: false }];
    const run = await runHttp({ upload: { context }, empty: {} }, { files });
    expect(statuses(run.result)).toEqual({ upload: "PASS", empty: "setup" });
    expect(sent("upload")).toMatchObject([{ input: { case_id: "upload" }, files: ["src/a é.ts", "src/deep/b.ts"] }]);
  });
});

describe("secrets stay off the command line", () => {
  const engine = (args, more = {}) => ({
    name: "mine",
    custom: { transport: "local", local: { command: "echo", args }, ...more },
  });

  test("by name and by look, when the suite loads", async () => {
    const args = [
      "${api_key}",
      "${kwargs}",
      "${session_input_json}",
      "${kwargs.authToken}",
      "${MY_PASSWORD}",
      "${HARMLESS}",
      "${X:-sk-0123456789abcdefgh}",
      "${UNSET?set it}",
    ];
    const root = suiteOf(engine([...args, "${case_id}", "${MONKEY}"], { kwargs: { a: "${api_key}" } }), { a: {} });
    const env = { MY_PASSWORD: "x", HARMLESS: "ghp_0123456789abcdefgh", MONKEY: "fine" };
    const { exitCode, all } = await skillUp(["validate", root], { env });
    expect(exitCode).toBe(2);
    expect(all.match(/eval\.yaml:\d+:\d+/g), all).toHaveLength(args.length + 1);
    expect(all).not.toContain("0123456789");
  });

  test("by value, when the command is filled in", async () => {
    const root = suiteOf(engine(["${HARMLESS}"]), { a: {} });
    const run = await runSuite(root, ["--api-key", KEY], { env: { HARMLESS: `x${KEY}` } });
    expect(run.cases.a.error).toContain("would hold the API key");
  });
});
