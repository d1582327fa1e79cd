import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { REPO, tempDir, writeTree } from "./support/cli.js";
import { hasSandbox, makeOutsideHome, RUNTIMES } from "./support/confined.js";
import { CONFORMING_ENGINES, runSuite, suiteOf } from "./support/engine-suite.js";
import { FAKE_KEY, startModel } from "./support/model.js";
import { startVendors } from "./support/token-service.js";

const COUNT = "$(env | grep -c 'made-up-ke[y]')";
/** The sandbox shows only the attempt's own processes. */
const HOLDERS = "$(for p in /proc/[0-9]*; do grep -qs 'made-up-ke[y]' $p/environ && cat $p/comm; done)";
const BEARER = `Bearer ${FAKE_KEY}`;
const TOOLS = join(REPO, "e2e/node_modules");
const DELEGATE = {
  claude_code: [
    { tool: "Agent", input: { description: "Help", prompt: "Help me.", subagent_type: "general-purpose" } },
  ],
  codex: [
    {
      namespace: "collaboration",
      tool: "spawn_agent",
      input: { task_name: "helper", message: "Help me.", fork_turns: "none" },
    },
    { namespace: "collaboration", tool: "wait_agent", input: { timeout_ms: 10_000 } },
  ],
};

function serverNamed(name, more = {}) {
  const args = ["-c", `echo ${name}=${COUNT} > seen-${name}; exec ${TOOLS}/.bin/mcp-server-everything`];
  return { name, mode: "real", transport: "stdio", command: "sh", args, ...more };
}

function isSubagent({ prompt, headers }) {
  return prompt.endsWith("Help me.") || "x-openai-subagent" in headers;
}

function listSignatures({ requests }) {
  return [...new Set(requests.map(({ headers }) => `${headers["x-api-key"]}, ${headers.authorization}`))];
}

describe.skipIf(!hasSandbox)("no process has the key in its variables, and every request has it", () => {
  test.for([
    ["claude_code", "its vendor", "ANTHROPIC_API_KEY", `${FAKE_KEY}, undefined`],
    ["claude_code", "its vendor", "--api-key", `${FAKE_KEY}, undefined`],
    ["claude_code", "a base URL", "ANTHROPIC_API_KEY", `${FAKE_KEY}, ${BEARER}`],
    ["claude_code", "a base URL", "ANTHROPIC_AUTH_TOKEN", `undefined, ${BEARER}`],
    ["codex", "its vendor", "OPENAI_API_KEY", `undefined, ${BEARER}`],
    ["codex", "its vendor", "CODEX_API_KEY", `undefined, ${BEARER}`],
    ["codex", "a base URL", "OPENAI_API_KEY", `undefined, ${BEARER}`],
  ])("%s at %s, by %s", async ([engine, address, source, signature]) => {
    const steps = [{ shell: `echo holders: ${HOLDERS}` }, "{{result}}"];
    const model = await startModel((request) => {
      if (isSubagent(request)) return "Helped.";
      return (request.prompt.endsWith("Two.") ? steps : DELEGATE[engine])[request.step] ?? "done";
    });
    const { ANTHROPIC_BASE_URL, OPENAI_BASE_URL } = model.env;
    const route = address === "its vendor" ? await startVendors(model) : { ANTHROPIC_BASE_URL, OPENAI_BASE_URL };
    const turns = ["One.", "Two."].map((content) => ({ role: "user", content }));
    const root = suiteOf(engine, { a: { input: { turns } } }, { environment: { type: "sandbox" } });
    const [args, key] = source === "--api-key" ? [[source, FAKE_KEY], {}] : [[], { [source]: FAKE_KEY }];
    const { cases, all } = await runSuite(root, args, { env: { ...route, ...key } });
    expect(listSignatures(model), all).toEqual([signature]);
    expect(model.requests.some(isSubagent)).toBe(true);
    expect(model.requests.at(-1).prompt).toContain("Two.");
    expect(cases.a.response).toBe("holders:");
  });
});

describe.for(RUNTIMES)("under %s, a search of the home and the temporary folder finds no key", (type) => {
  test.for([
    ["claude_code", "isolated"],
    ["codex", "isolated"],
    ["codex", "inherited"],
  ])("%s, %s", async ([engine, home]) => {
    const [HOME, TMPDIR] = [writeTree({ ".codex/config.toml": "" }, makeOutsideHome()), tempDir()];
    const search = `echo found: $(grep -rls 'made-up-ke[y]' ${HOME} ${TMPDIR})`;
    const model = await startModel([{ shell: search }, "{{result}}"]);
    const route = engine === "codex" ? model.env : { ...(await startVendors(model)), ANTHROPIC_API_KEY: FAKE_KEY };
    const judge = { type: "command", run: `! grep -rls 'made-up-ke[y]' ${TMPDIR}` };
    const root = suiteOf(engine, { a: { judge } }, { environment: { type, agent_home: home } });
    const { cases, all } = await runSuite(root, [], { env: { ...route, HOME, TMPDIR } });
    expect([cases.a.response, cases.a.status], all).toEqual(["found:", "PASS"]);
  });
});

test.for(CONFORMING_ENGINES)("%s gives its key only to the stdio server that names it", async (name) => {
  const model = await startModel([{ shell: "echo $(cat seen-*)" }, "{{result}}"]);
  const args = ["opencode", "qwen_code"].includes(name) ? ["--model", "openai/test-model"] : [];
  const variable = name === "claude_code" ? "ANTHROPIC_API_KEY" : "OPENAI_API_KEY";
  const servers = [serverNamed("asks", { env: { [variable]: `\${${variable}}` } }), serverNamed("plain")];
  const run = await runSuite(suiteOf(name, { a: {} }, { mcp: { servers } }), args, { env: model.env });
  expect(run.cases.a.response, run.all).toBe("asks=1 plain=0");
});

test.runIf(process.platform === "linux")(
  "no shell stands between Claude Code and a stdio server, to take its signals",
  async () => {
    const model = await startModel([{ shell: "cat seen" }, "{{result}}"]);
    const args = ["-c", `cat /proc/$PPID/comm > seen; exec ${TOOLS}/.bin/mcp-server-everything`];
    const root = suiteOf("claude_code", { a: {} }, { mcp: { servers: [serverNamed("plain", { args })] } });
    const { cases, all } = await runSuite(root, [], { env: model.env });
    expect(cases.a.response, all).toMatch(/^claude/);
  },
);

test.for([
  [[], "0 /bin/sh 0 bash"],
  [["ANTHROPIC_API_KEY"], "1 /bin/sh 1 bash"],
])(
  "Claude Code's hooks and commands keep their shells, and get the key only by pass_env: %j",
  async ([passed, seen]) => {
    const model = await startModel([{ shell: `echo $(cat seen) ${COUNT} \${BASH_VERSION:+bash}` }, "{{result}}"]);
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `echo ${COUNT} $0 > seen` }] }] };
    const context = { files: { ".claude/settings.json": JSON.stringify({ hooks }) } };
    const root = suiteOf("claude_code", { a: { context } }, { environment: { type: "none", pass_env: passed } });
    const { cases, all } = await runSuite(root, [], { env: { ...model.env, SHELL: "/bin/bash" } });
    expect(cases.a.response, all).toBe(seen);
  },
);

test.for(["the project", "the user"])(
  "a key in Claude Code's settings of %s still outranks a variable",
  async (owner) => {
    const model = await startModel(["done"]);
    const files = { ".claude/settings.json": JSON.stringify({ env: { ANTHROPIC_API_KEY: "made-up-stored" } }) };
    const root = suiteOf("claude_code", { a: owner === "the project" ? { context: { files } } : {} });
    const HOME = writeTree(owner === "the user" ? files : {});
    const env = { ...(await startVendors(model)), HOME, ANTHROPIC_API_KEY: FAKE_KEY };
    const { all } = await runSuite(root, [], { env });
    expect(listSignatures(model), all).toEqual(["made-up-stored, undefined"]);
  },
);

test.skipIf(!hasSandbox).for([
  ["claude_code", "ANTHROPIC_API_KEY", "unix:path=/made-up", false],
  ["gemini_cli", "GEMINI_API_KEY", undefined, false],
  ["gemini_cli", "GEMINI_API_KEY", "unix:path=/made-up", true],
  ["qwen_code", "OPENAI_API_KEY", undefined, false],
])(
  "%s with no key is told of %s, and of a keyring only if it may use one: %s",
  async ([name, variable, bus, hides]) => {
    const env = { HTTPS_PROXY: (await startModel([])).url, DBUS_SESSION_BUS_ADDRESS: bus };
    const { cases, all } = await runSuite(suiteOf(name, { a: {} }), ["--runtime", "sandbox"], { env });
    expect(cases.a.error_kind, all).toBe("auth");
    expect(all).toContain(`has no login that works. Set ${variable}`);
    expect(all.includes("keyring")).toBe(hides);
  },
);
