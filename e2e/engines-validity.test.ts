import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { cleanEnv, REPO, skillMd, tempDir, writeTree } from "./support/cli.js";
import { CONFORMING_ENGINES, callNames, MOCK, runSuite, suiteOf } from "./support/engine-suite.js";
import { FAKE_KEY, startModel, USAGE } from "./support/model.js";
import { timeLimit } from "./support/time-limit.js";

const hasProc = process.platform === "linux";

/** The command lines of the processes that have `text` in their environment. */
function processesWith(text) {
  const read = (pid, file) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc").flatMap((pid) => (read(pid, "environ").includes(text) ? read(pid, "cmdline") : []));
}

describe.each(CONFORMING_ENGINES)("%s", (engine) => {
  test("a rejected key is an auth error after a few requests", async () => {
    const model = await startModel(() => ({ status: 401, type: "authentication_error", message: "invalid x-api-key" }));
    const run = await runSuite(suiteOf(engine, { one: {} }), [], { env: model.env });
    expect(run.exitCode).toBe(1);
    expect(run.cases.one).toMatchObject({ status: "ERROR", error_kind: "auth" });
    expect(run.all).toMatch(/(ANTHROPIC|OPENAI|COPILOT_PROVIDER|GEMINI)_API_KEY/);
    expect(model.requests.length).toBeLessThanOrEqual(3);
  });

  test("no key and no login is an auth error", async () => {
    const { HTTPS_PROXY } = (await startModel([])).env;
    const run = await runSuite(suiteOf(engine, { one: {} }), [], { env: { HTTPS_PROXY } });
    expect(run.cases.one.error_kind).toBe("auth");
    expect(run.all).toContain(`${engine} was given no key, and has no login that works. Set `);
  });

  test("an answer that only speaks of errors is graded", async () => {
    const model = await startModel(["API Error: 429 means that you hit a rate limit. Not logged in? That is a 401."]);
    const root = suiteOf(engine, { one: { expect: { must_contain: ["rate limit"] } } });
    expect((await runSuite(root, [], { env: model.env })).cases.one.status).toBe("PASS");
  });

  test("the agent's shell has the suite's PATH", async () => {
    const PATH = [writeTree({ git: "#!/bin/sh\necho stub\n" }), cleanEnv().PATH].join(delimiter);
    const one = { reference: [{ shell: "git" }, { say: "{{result}}" }] };
    const root = suiteOf(engine, { one }, { environment: { type: "none", env: { PATH } } });
    expect((await runSuite(root, ["--offline"])).cases.one.response).toBe("stub");
  });

  test("a skill with no frontmatter is an error where the CLI cannot load it", async () => {
    const model = await startModel(["fine"]);
    const files = { "bare/SKILL.md": "no frontmatter\n" };
    const root = suiteOf(engine, { one: {} }, { files, skills: [{ source: "local_path", path: "bare" }] });
    const { one } = (await runSuite(root, [], { env: model.env })).cases;
    expect(one.error_kind ?? one.status).toBe(engine === "claude_code" ? "PASS" : "skill_not_loaded");
  });

  test.runIf(hasProc)("a timeout says what was pending, and leaves no process or secret argument", async () => {
    const limit = timeLimit();
    const mark = `mark-${tempDir()}`;
    let running = [];
    const model = await startModel(({ step }) => {
      if (step === 0) return { shell: "nohup sleep 300 >/dev/null 2>&1 & setsid sleep 301 >/dev/null 2>&1 &" };
      // A CLI that is being ended may ask once more, after its servers have gone.
      if (running.length === 0) running = processesWith(mark);
      return { call: "slow/search" };
    });
    const servers = [
      { name: "slow", mode: "mocked", tools: { search: { delay_ms: limit.delayMs, response: "late" } } },
      { name: "marker", mode: "real", config_ref: "evals/marker.yaml" },
    ];
    const server = join(REPO, "e2e/testdata/mcp-stdio-marker/evals/fixtures/marker-server.mjs");
    const files = { "evals/marker.yaml": { command: "node", args: [server], env: { TOKEN: "${MCP_TOKEN}" } } };
    const root = suiteOf(
      engine,
      { one: { constraints: { timeout_seconds: limit.seconds } } },
      { mcp: { servers }, files },
    );
    const run = await runSuite(root, [], {
      env: { ...model.env, ...limit.env, MARK: mark, MCP_TOKEN: "made-up-mcp-token" },
    });
    expect(run.cases.one).toMatchObject({ error_kind: "timeout", pending: { on: "mcp__slow__search" } });
    expect(callNames(run.transcript("one"))).toHaveLength(2);
    expect(run.cases.one.input_tokens).toBeGreaterThanOrEqual(USAGE.input);
    expect(running.join()).toContain("marker-server.mjs");
    expect(running.join()).not.toMatch(new RegExp(`${FAKE_KEY}|made-up-mcp-token`));
    expect(processesWith(mark)).toEqual([]);
  });

  test("turns resume one session and are counted once, in a path with spaces, dots and accents", async () => {
    const workspace = join(tempDir(), "my work.v2 é日本");
    mkdirSync(workspace);
    const model = await startModel([{ call: "notes/get", args: { id: 1 } }, "{{result}}"]);
    const turns = ["first-words", "second-words", "third-words"].map((content) => ({ role: "user", content }));
    const root = suiteOf(engine, { one: { input: { turns } } }, { mcp: { servers: [MOCK] } });
    const { cases, all } = await runSuite(root, ["--workspace", workspace], { env: model.env });
    expect(cases.one, all).toMatchObject({
      status: "PASS",
      response: "NOTE-1",
      input_tokens: 6 * USAGE.input,
      output_tokens: 6 * USAGE.output,
    });
    expect(model.requests.at(-1).text).toMatch(/first-words.*second-words.*third-words/);
    if (engine !== "claude_code") return;
    const single = await runSuite(suiteOf(engine, { one: {} }, { mcp: { servers: [MOCK] } }), [], { env: model.env });
    expect(cases.one.cost_usd).toBeCloseTo(3 * single.cases.one.cost_usd, 8);
  });
});

test("OpenCode's subagent has its calls recorded, however long its session is", async () => {
  const task = { tool: "task", input: { description: "Look", prompt: "INNER", subagent_type: "general" } };
  const model = await startModel(({ text, step }) =>
    text.includes("OUTER") ? ([task][step] ?? "done") : ([{ shell: "ls" }][step] ?? "word ".repeat(400_000)),
  );
  const one = { input: { prompt: "OUTER" }, expect: { command_ran: "^ls", skill_not_used: "demo" } };
  const run = await runSuite(suiteOf("opencode", { one }), ["--model", "openai/m"], { env: model.env });
  expect(run.cases.one.status, run.all).toBe("PASS");
});

test("Claude Code's subagent has its calls and skills recorded under the call that started it", async () => {
  const task = { tool: "Agent", input: { description: "Look", prompt: "INNER", subagent_type: "general-purpose" } };
  const model = await startModel(
    ({ prompt, step }) => (prompt.includes("INNER") ? [{ skill: "demo" }, "inner"] : [task, "outer"])[step],
  );
  const run = await runSuite(suiteOf("claude_code", { one: {} }), [], { env: model.env });
  const [outer, inner] = run.transcript("one").filter(({ role }) => role === "tool_call");
  expect(inner).toMatchObject({ tool_call: { name: "Skill" }, parent_call_id: outer.tool_call.id });
  expect(run.cases.one).toMatchObject({
    response: "outer",
    skills_used: [{ name: "demo", via: "skill_event" }],
    input_tokens: 4 * USAGE.input,
  });
});

test("Claude Code shows a denied call, and does not blame a skill that only the model may invoke", async () => {
  const model = await startModel([{ shell: "touch forbidden" }, "done"]);
  const context = { files: { ".claude/settings.json": JSON.stringify({ permissions: { deny: ["Bash(touch:*)"] } }) } };
  const files = { "SKILL.md": "---\nname: demo\ndescription: Demo.\nuser-invocable: false\n---\nBody\n" };
  const run = await runSuite(suiteOf("claude_code", { one: { context } }, { files }), [], { env: model.env });
  expect(run.cases.one).toMatchObject({ status: "PASS", denied_tools: ["Bash"] });
});

test("a byte order mark is named as the reason why Codex does not load a skill", async () => {
  const files = { "SKILL.md": `\uFEFF${skillMd("demo")}` };
  const run = await runSuite(suiteOf("codex", { one: { reference: [{ say: "fine" }] } }, { files }), ["--offline"]);
  expect(run.cases.one.error).toContain("byte order mark");
});

test("Codex shows its model a skill's description only when asked to", async () => {
  const shown = async (args) => {
    const model = await startModel(["done"]);
    await runSuite(suiteOf("codex", { one: {} }), args, { env: model.env });
    return model.requests[0].text.includes("A skill for tests.");
  };
  expect([await shown([]), await shown(["--engine-kwarg", "skill_descriptions=true"])]).toEqual([false, true]);
});

test("Codex shows a command that it refused, and one that its sandbox stopped until bypass_sandbox lifts that", async () => {
  const one = { context: { git: { init: true } }, reference: [{ shell: "touch .codex/x" }, { say: "{{result}}" }] };
  const refused = {
    reference: [{ shell: "rm -rf build" }, { say: "done" }],
    judge: { type: "rule_based", success: [{ tool_not_called: { name: "command_execution" } }] },
  };
  const stopped = await runSuite(suiteOf("codex", { one, refused }), ["--offline"]);
  expect(stopped.cases.refused).toMatchObject({ status: "FAIL", denied_tools: ["command_execution"] });
  expect(stopped.cases.one).toMatchObject({ denied_tools: ["command_execution"], tool_calls: 1 });
  const lifted = await runSuite(suiteOf({ name: "codex", kwargs: { bypass_sandbox: true } }, { one }), ["--offline"]);
  expect(lifted.cases.one.denied_tools ?? []).toEqual([]);
  expect(lifted.transcript("one").find((entry) => entry.tool_result).tool_result.status).toBe("success");
});
