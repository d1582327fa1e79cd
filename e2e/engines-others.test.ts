import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { findOnPath } from "../src/base/files/programs.js";
import { cleanEnv, NODE22, writeTree } from "./support/cli.js";
import { callNames, MOCK, runSuite, suiteOf } from "./support/engine-suite.js";
import { FAKE_KEY, startModel } from "./support/model.js";

const mcp = { servers: [MOCK] };
const pathWith = (dir) => [dir, cleanEnv().PATH].join(delimiter);
const turnsOf = (...texts) => ({ turns: texts.map((content) => ({ role: "user", content })) });

test.for(["opencode", "qwen_code"])("%s loads the skill, calls a mock and resumes", async (engine, { skip }) => {
  skip(engine === "qwen_code" && !NODE22, "Qwen Code needs Node 22: set SKILL_UP_TEST_NODE22");
  skip(engine === "opencode" && !findOnPath("rg", cleanEnv()), "OpenCode needs ripgrep to load a skill");
  const reference = [
    { skill: "demo" },
    { call: "notes/get", args: { id: 4 } },
    { say: "{{result}}" },
    { shell: "git config user.name | tee out.txt" },
    { say: "name: {{result}}" },
  ];
  const HOME = writeTree({
    ".config/git/config": "[user]\nname = Planted Name\n",
  });
  const root = suiteOf(engine, { one: { input: turnsOf("a", "b"), reference } }, { mcp });
  const env = { HOME, PATH: pathWith(dirname(NODE22 || process.execPath)) };
  const run = await runSuite(root, ["--offline"], { env });
  expect(run.cases.one, run.all).toMatchObject({
    status: "PASS",
    turn_results: [{ response: "NOTE-4" }, { response: "name: Planted Name" }],
    skills_used: [{ name: "demo", via: "skill_event" }],
    changed_files: [{ path: "out.txt" }],
  });
  expect(callNames(run.transcript("one"))).toContain("mcp__notes__get");
});

test("opencode, which has no event for a dead server, is still not graded without it", async () => {
  const servers = [{ name: "dead", mode: "real", command: "node", args: ["-e", "process.exit(3)"] }];
  const root = suiteOf("opencode", { one: { reference: [{ say: "fine" }] } }, { mcp: { servers } });
  expect((await runSuite(root, ["--offline"])).cases.one.error_kind).toBe("mcp_unavailable");
});

test("opencode sends --model openai/x to OPENAI_BASE_URL, whatever vendor another engine's suite names", async () => {
  const model = await startModel(["hello"]);
  const root = suiteOf({ name: "claude_code", model: { provider: "anthropic", name: "sonnet" } }, { one: {} });
  const run = await runSuite(root, ["--engine", "opencode", "--model", "openai/x"], { env: model.env });
  expect(run.cases.one, run.all).toMatchObject({ status: "PASS", response: "hello" });
  expect(run.all).toContain("model openai/x · credential: OPENAI_API_KEY");
  expect(model.requests).toMatchObject([
    { wire: "chat", body: { model: "x" }, headers: { authorization: `Bearer ${FAKE_KEY}` } },
  ]);
});

test("the real Qoder lists the skill and the server, and logged out is an auth error", async () => {
  const { HTTPS_PROXY } = (await startModel([])).env;
  const run = await runSuite(suiteOf("qodercli", { one: {} }, { mcp }), [], { env: { HTTPS_PROXY } });
  expect(run.cases.one).toMatchObject({ status: "ERROR", error_kind: "auth" });
  const [init] = readFileSync(join(run.dir, run.cases.one.dir, "outputs/agent/run/stdout.jsonl"), "utf8").split("\n");
  expect(JSON.parse(init)).toMatchObject({
    skills: expect.arrayContaining(["demo"]),
    mcp_servers: [{ name: "notes", status: "connected" }],
  });
});

describe("a stand-in for a logged-in Qoder", () => {
  // It answers with what it was given, and does what its prompt says.
  const program = `#!/usr/bin/env node
const args = process.argv.slice(2).join(" ");
if (args === "--version") { console.log("1.0.0"); process.exit(); }
const prompt = require("node:fs").readFileSync(0, "utf8");
const send = (event) => console.log(JSON.stringify({ session_id: "session-1", ...event }));
send({ type: "system", subtype: "init", skills: ["demo"], mcp_servers: [] });
if (prompt === "crash") { console.error("out of cheese"); process.exit(3); }
send({ type: "assistant", message: { content: [{ type: "tool_use", id: "t", name: "Read", input: {} }] } });
send({ type: "user", message: { content: [{ type: "tool_result", tool_use_id: "t", content: "x".repeat(prompt === "huge" ? 2e7 : 1) }] } });
const result = [prompt, args, process.env.QODERCN_EXPOSE_TOKEN_USAGE, process.env.QODERCN_PERSONAL_ACCESS_TOKEN].join("|");
send({ type: "result", subtype: "success", result, usage: { input_tokens: 5, output_tokens: 2 } });
if (prompt === "linger") setInterval(() => {}, 1000);
`;
  const env = { PATH: pathWith(writeTree({ qodercli: program, qodercn: program })) };

  test("is not waited for after its result, has long lines read whole, and has its exit code graded", async () => {
    const cases = {
      linger: { input: { prompt: "linger" } },
      huge: { input: { prompt: "huge" } },
      crash: { input: { prompt: "crash" } },
      expected: { input: { prompt: "crash" }, expect: { exit_code: 3 } },
    };
    const run = await runSuite(suiteOf("qoder", cases), [], { env });
    expect(run.cases).toMatchObject({
      linger: { status: "PASS", input_tokens: 5, tool_calls: 1 },
      huge: { status: "PASS" },
      crash: { error_kind: "engine", error: expect.stringMatching(/code 3.*out of cheese/) },
      expected: { status: "PASS", exit_code: 3 },
    });
    expect(run.transcript("huge").find((entry) => entry.tool_result).tool_result.content.length).toBe(2e7);
  });

  test("resumes its session in the cn edition, even after a turn that does not exit", async () => {
    const engine = { name: "qodercli", model: { name: "auto" }, kwargs: { edition: "cn" } };
    const root = suiteOf(engine, { one: { input: turnsOf("linger", "again") } });
    const run = await runSuite(root, [], { env: { ...env, QODER_CN_ACCESS_TOKEN: "made-up-token" } });
    expect(run.cases.one.response).toMatch(/^again\|.*--model=auto --resume session-1\|true\|\*+REDACTED\*+$/);
    expect(run.all).toContain("QODER_CN_ACCESS_TOKEN");
  });
});
