import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { skillMd, tempDir, writeTree } from "../../e2e/support/cli.js";
import { HEAD, loadWritten as load, PROMPT } from "../../e2e/support/suites.js";
import { findSuites, isEvalFile, listCases, loadSettings, loadSuite, NoCaseSelected, readCaseId } from "./load.js";

const CLOSED = { type: "sandbox", network_policy: "deny_all" };
const MOCK = { name: "tracker", mode: "mocked", tool_responses: { get: "open" } };

const custom = (keys) => ({
  engine: { name: "mine", custom: { transport: "local", local: { command: "a" }, ...keys } },
});
const local = (...args) => custom({ local: { command: "a", args } });
const servers = (...list) => ({ mcp: { servers: list } });
const turns = (...list) => ({ input: { turns: list } });

describe("defaults and inheritance", () => {
  test("the smallest suite gets every default", () => {
    const { suite, first, root, problems } = load({}, {}, { "evals/cases/b.yml": PROMPT });
    expect(problems).toEqual([]);
    expect(suite).toMatchObject({ root, skillName: "planner", formats: ["json", "junit", "html"], parallelism: 1 });
    expect(suite.skills).toMatchObject([{ name: "planner", names: ["planner", "demo"], path: root }]);
    expect(suite.cases.map(({ id }) => id)).toEqual(["a", "b"]);
    expect(first).toMatchObject({ timeoutSeconds: 300, maxTurns: 10, repeat: 1, minPassRate: 1, title: "a" });
  });

  test("a case's limits beat the defaults, and its lists join them", () => {
    const defaults = { timeout_seconds: -1, max_steps: 4, min_pass_rate: 0.5, expect: { must_contain: ["a", "b"] } };
    const own = { constraints: { max_turns: 2 }, min_pass_rate: 0, expect: { must_contain: ["b", "c"], exit_code: 0 } };
    expect(load({ cases: { repeat: 3, defaults } }, own).first).toMatchObject({
      timeoutSeconds: undefined,
      maxTurns: 2,
      maxSteps: 4,
      repeat: 3,
      minPassRate: 0,
      expect: [{ must_contain: ["a", "b", "c"] }, { exit_code: 0 }],
    });
  });

  test("a case's judge takes the suite's model, threshold and context, but not its criteria", () => {
    const context = { profile: "minimal", limits: { max_bytes: 9 } };
    const judge = { type: "agent_judge", model: "openai/m", criteria: ["x"], pass_threshold: 0.67, context };
    const own = { type: "agent_judge", criteria: "y", context: { transcript: "include" } };
    expect(load({ judge }, { judge: own }).first.judges.members).toMatchObject([
      {
        criteria: ["y"],
        model: "openai/m",
        passThreshold: 0.67,
        context: { finalMessage: "truncate", transcript: "include", workspaceDiff: "omit", maxBytes: 9 },
      },
    ]);
    expect(load({ judge }, { judges: [{ id: "j", ...own }] }).first.judges).toMatchObject({
      list: true,
      members: [{ model: undefined, passThreshold: 0.7 }],
    });
  });

  test("a case replaces a server whole, or adds one", () => {
    const real = { name: "tracker", mode: "real", config_ref: "evals/mcp.yaml", env: { B: "2" } };
    const files = {
      "evals/mcp.yaml": { command: "node", args: ["bin/s.js", "."], env: { A: "${A}" } },
      "bin/s.js": "",
    };
    const { first, root } = load(servers(MOCK), servers(real, { name: "filesystem", mode: "mocked" }), files);
    expect(first.mcpServers).toMatchObject([
      { mode: "real", env: { A: "${A}", B: "2" }, transport: { command: "node", args: [join(root, "bin/s.js"), "."] } },
      { fixture: "filesystem" },
    ]);
  });

  test("a mock's inline tools go on top of its fixture's", () => {
    const files = { "evals/f.json": '{"tool_responses": {"get": "closed", "list": []}}' };
    const mock = { ...MOCK, transport: "streamable-http", config_ref: "evals\\f.json" };
    const [server] = load(servers(mock), {}, files).first.mcpServers;
    expect(server.transport).toBe("http");
    expect(server.fixture.tools.map(({ name }) => name)).toEqual(["get", "list"]);
    expect(JSON.stringify(server.fixture)).not.toContain("closed");
  });

  test("turns, captures and reference steps are resolved, and survive JSON", () => {
    const turn = {
      content: "a",
      post_condition: { must_contain_any: "x" },
      capture: { variable: "v", pattern: "(.)" },
    };
    const reference = [{ call: "tracker/get", args: { id: 7 } }, { say: "{{result}}" }];
    const { first } = load(servers(MOCK), { ...turns(turn), reference });
    expect(JSON.parse(JSON.stringify(first))).toMatchObject({
      input: { turns: [{ postCondition: { check: { any: ["x"] }, onFail: "fail" }, capture: [{ pattern: "(.)" }] }] },
      reference: [{ type: "call", server: "tracker", tool: "get", args: { id: 7 } }, { type: "say" }],
    });
  });

  test("generated files with empty keys load cleanly, and a prompt stays literal", () => {
    const engine = { name: "codex", model: { provider: "", name: "${M:-small}" }, custom: {} };
    const own = {
      id: "",
      input: { prompt: "${A} {{b}}", turns: [] },
      expect: { golden_file: "" },
      judge: { type: "" },
    };
    const { suite, first, problems } = load({ engine, report: { artifacts: ["transcript"] } }, own);
    expect(problems).toEqual([]);
    expect(suite.engine).toMatchObject({ provider: undefined, model: "small", custom: undefined });
    expect(first.input.prompt).toBe("${A} {{b}}");
  });

  test("with no SKILL.md, paths start above the eval file's folder", () => {
    const root = writeTree({
      "skills/s/SKILL.md": "---\r\nname: odd\r\ndescription: Use when: asked\r\n---\r\n",
      "evals/up/smoke.yml": { ...HEAD, skills: [{ path: "../skills/s" }], cases: { files: "up/c.yaml" } },
      "evals/up/c.yaml": { id: "日本語", ...PROMPT },
    });
    const suite = loadSuite(join(root, "evals/up/smoke.yml"));
    expect(suite).toMatchObject({ root: join(root, "evals"), skillName: "odd", cases: [{ id: "日本語" }] });
    expect(suite.warnings[0].message).toContain("no SKILL.md");
  });
});

describe("problems", () => {
  test("all are listed at once, even those behind another error", () => {
    const broken = "input: {prompt: hi}\nexpect:\n  must_contains: x\ncontext:\n  repo_fixture: gone\n";
    const files = { "evals/cases/b.yaml": "id: a\ninput: {}\n" };
    expect(load({ environment: { type: "nope" }, skills: [{ path: "lost" }] }, broken, files).problems).toEqual([
      expect.stringMatching(/^eval.yaml:3:3 error "type" must be one of/),
      expect.stringMatching(/^eval.yaml:7:5 error "path" names lost/),
      'cases/a.yaml:3:3 error unknown key "must_contains" in expect. Did you mean "must_contain"?',
      expect.stringMatching(/^cases\/a.yaml:5:3 error "repo_fixture" names gone/),
      expect.stringMatching(/^cases\/b.yaml:1:1 error the case id "a" is also used/),
      expect.stringMatching(/^cases\/b.yaml:2:1 error "input" needs either/),
    ]);
  });

  test.each([
    [{ cases: { files: ["cases/a.yaml"] } }, {}, "Did you mean evals/cases/a.yaml?"],
    [{ cases: { files: ["evals/cases/a.yaml", "evals/cases/a.yaml"] } }, {}, "a second time"],
    [{ cases: { files: ["evals/x/*.yaml"] } }, {}, "matches no case file"],
    [{ cases: { files: [] } }, {}, '"files" must not be empty'],
    [{ engine: undefined }, {}, '"engine" is required'],
    [{ environment: { type: "none", env: { SKILL_UP_VARIANT: "x" } } }, {}, "set by the runner"],
    [{ environment: { type: "none", network_policy: "deny_all" } }, {}, "cannot enforce"],
    [{ environment: { ...CLOSED, network_policy: "allow_declared", allowed_egress: ["*"] } }, {}, "Write a host as"],
    [{ environment: CLOSED }, { mocks: { http: { a: { host: "https://a.test" } } } }, "no scheme, port"],
    [{ environment: CLOSED }, { mocks: { http: { a: { status: 200 } } } }, 'needs "env"'],
    [
      { environment: CLOSED, mocks: { http: { a: { host: "a.test" } } } },
      { mocks: { http: { b: { host: "A.test" } } } },
      'which the mock "a" has too',
    ],
    [{ engine: { name: "codex", model: { name: "${M}" } } }, {}, "M is not set"],
    [{ skills: [{ path: "." }, { path: "./" }] }, {}, 'second skill named "planner"'],
    [{ skills: [{ path: ".", exclude: "../x" }] }, {}, 'no ".."'],
    [servers({ ...MOCK, command: "x" }), {}, '"command" belongs to a real server'],
    [servers({ name: "t", mode: "mocked" }), {}, 'needs "tools"'],
    [servers({ name: "t", mode: "real" }), {}, 'needs a "command"'],
    [servers(MOCK, MOCK), {}, "must be unique"],
    [servers(MOCK), { reference: [{ call: "trackr/get" }] }, 'Did you mean "tracker"?'],
    [local("${api_key}"), {}, "may be a secret"],
    [local("${kwargs.authToken}"), {}, "may be a secret"],
    [local("${session_input_json}"), {}, "may be a secret"],
    [local(`\${X:-sk-${"a".repeat(24)}}`), {}, "looks like a credential"],
    [local("${AGENT?say which}"), {}, "AGENT is not set: say which"],
    [custom({ kwargs: { prompt: "x" } }), {}, "built-in variable"],
    [custom({ conversation_mode: "stateful", response_format: "text" }), {}, "needs response_format"],
    [{}, { id: "../x" }, "names a folder"],
    [{}, { id: "result.json" }, "a file that a run writes"],
    [{}, { id: "running.json" }, "a file that a run writes"],
    [{}, turns({ content: "a", capture: { variable: "x", jsonpath: "$.a[" } }), "not a valid JSONPath"],
    [{}, turns({ content: "a", capture: { variable: "x", pattern: "(" } }), "not a valid regex"],
    [{}, { context: { files: { "a/../../x": "" } } }, "inside the workspace"],
    [{}, { expect: { must_contain: [" "] } }, "must not be blank"],
    [{}, { expect: { golden_file: "../x" } }, "outside the skill root"],
    [{}, { judge: { type: "script", script_path: "SKILL.md", metrics: [{ id: "m" }, { id: "m" }] } }, "must be unique"],
    [{}, { judge: { type: "agent_judge" } }, '"criteria" in judge is required'],
    [{ judges: [{ id: "a", type: "rule_based" }] }, { judge: { model: "m" } }, 'needs a "type"'],
    [{}, { judge: { type: "rule_based", success: { tool_called_in_turn: { turn: 2, name: "x" } } } }, "has only 1"],
    [{}, turns({ respond: "agree" }), "needs a user_simulator block"],
    [{}, turns({ content: "a", post_condition: { must_contain: "x" } }), 'Did you mean "must_contain_a'],
    [{}, { reference: [{ say: "a", shell: "b" }] }, "exactly one of"],
  ])("error %#", (evalKeys, caseKeys, message) => {
    const { suite, problems } = load(evalKeys, caseKeys);
    expect(problems).toEqual([expect.stringContaining(message)]);
    expect(suite).toBeUndefined();
  });

  test.each([
    [{ notes: "mine" }, {}, 'unknown key "notes"'],
    [{}, { context: { files: { "a.yaml": "evals/eval.yaml", "list.txt": "SKILL.md" } } }, "and not that file"],
    [{ engine: { name: "codex", entry: "x" } }, {}, '"entry" has no effect'],
    [{ environment: { type: "opensandbox" } }, {}, "--runtime docker"],
    [{ cases: { retry_policy: { max_retries: 1 } } }, {}, 'without "retry_on'],
    [{}, { judge: { criteria: ["x"] } }, "so it is taken as llm"],
    [{ judge: { type: "agent_judge" } }, { judge: { criteria: ["x"] } }, "so it is taken as agent_judge"],
    [{ judge: { failure: [{ exit_code: 1 }] } }, {}, "so it is taken as rule_based"],
    [{}, { reference: [{ skill: "demoo" }] }, 'Did you mean "demo"?'],
    [
      {},
      turns({ content: "a", capture: { variable: "t", pattern: "(a)" } }, { content: "{{ t }} {{t}} {{ other }}" }),
      "{{ t }}, which is sent as it stands. For what was captured, write {{t}}",
    ],
    [{}, { reference: [{ say: "{{reslt}}" }] }, 'Did you mean "result"?'],
    [
      { mcp: { servers: [{ name: "s", mode: "mocked", tool_responses: { get_item: "x" } }] } },
      { reference: [{ call: "s/get_itme" }] },
      'Did you mean "get_item"?',
    ],
    [{}, { judge: { type: "rule_based", success: { skill_not_used: "demoo" } } }, 'Did you mean "demo"?'],
  ])("warning %#, an error when strict", (evalKeys, caseKeys, message) => {
    const { suite, problems } = load(evalKeys, caseKeys);
    expect(problems).toEqual([expect.stringContaining(message)]);
    expect(suite.cases).toHaveLength(1);
    expect(load(evalKeys, caseKeys, {}, { strict: true }).suite).toBeUndefined();
  });

  test("ids that differ only in case collide", () => {
    expect(load({}, {}, { "evals/cases/b.yaml": { id: "A", ...PROMPT } }).problems[0]).toContain("share a folder");
  });

  test("a custom block that the engine ignores is not checked", () => {
    const checkEngine = () => [{ severity: "warning", path: ["custom"], message: "ignored" }];
    expect(load(local("${UNSET}"), {}, {}, { checkEngine }).problems).toEqual(["eval.yaml:6:3 warning ignored"]);
  });

  test("a custom engine may take secrets through env", () => {
    expect(load(custom({ env: { K: "${api_key}" }, kwargs: { id: "${case_id}" } })).problems).toEqual([]);
  });
});

describe("selection", () => {
  const files = { "evals/cases/b.yaml": { id: "bad-one", expect: { nope: 1 } } };

  test("only selected cases are checked, and exclusion wins", () => {
    expect(load({}, {}, files, { include: ["*"], exclude: ["bad-*"] }).suite.cases).toHaveLength(1);
  });

  test("a pattern that selects nothing is named", () => {
    expect(() => load({}, {}, files, { include: ["bad-on"] })).toThrow(NoCaseSelected);
    expect(() => load({}, {}, files, { include: ["bad-on"] })).toThrow('Did you mean "bad-one"?');
    expect(load({}, {}, files, { include: ["a", "zzz"] }).problems[0]).toContain('"zzz" matches no case');
  });

  test("listing needs neither valid cases nor the files that they name", () => {
    const listed = { cases: { files: ["evals/cases/*.yaml", "evals/gone.yaml"] } };
    const { root } = load(listed, { context: { repo_fixture: "gone" } }, files);
    const { cases, warnings } = listCases(join(root, "evals/eval.yaml"));
    expect(cases.map(({ id }) => id)).toEqual(["a", "bad-one"]);
    expect(warnings).toHaveLength(1);
  });

  test("settings load without the cases, and files are told apart by what they hold", () => {
    const { root } = load({ engine: { name: "codex" } }, {}, files);
    expect(loadSettings(root, {}).engine.name).toBe("codex");
    expect(loadSettings(tempDir(), {})).toEqual({});
    const paths = ["evals/eval.yaml", "evals/cases/a.yaml"].map((path) => join(root, path));
    expect([paths.map(isEvalFile), paths.map(readCaseId)]).toEqual([
      [true, false],
      [undefined, "a"],
    ]);
  });

  test("a folder of skills gives each one's suite", () => {
    const root = writeTree({ "a/evals/eval.yml": "", "a/evals/evals.json": "", "x/b/evals/evals.json": "" });
    const found = (auto) => findSuites([root], { auto }).map((file) => relative(root, file));
    expect(found(false)).toEqual([join("a/evals/eval.yml"), join("x/b/evals/evals.json")]);
    expect(findSuites([join(root, "x/b")])).toEqual([join(root, "x/b/evals/evals.json")]);
  });
});

describe("evals.json", () => {
  function loadJson(document, files = {}) {
    const text = JSON.stringify(document);
    const root = writeTree({ "SKILL.md": skillMd("planner"), "evals/evals.json": text, ...files });
    return { root, read: () => loadSuite(join(root, "evals/evals.json")) };
  }

  test.each([
    [{ skill_name: "s", evals: [{ id: 1, prompt: "p", expectations: ["c"] }] }, "case-1", "c"],
    [{ cases: [{ id: "x", question: "p", assertions: [{ name: "n", criteria: "c" }] }] }, "case-x", "c"],
    [[{ task: "p", assertions: [{ text: "c" }] }], "case-1", "c"],
    [{ id: 0, prompt: "p", expected_behavior: "c" }, "case-0", "c"],
    [[{ prompt: "p", expected_output: "a table", expectations: [] }], "case-1", expect.stringContaining("a table")],
    [[{ prompt: "p", assertions: [{ contains: "x" }] }], "case-1", '{"contains":"x"}'],
  ])("%j", (document, id, criterion) => {
    const judges = { members: [{ type: "agent_judge", criteria: [criterion], model: undefined }] };
    expect(loadJson(document).read().cases).toMatchObject([{ id, input: { prompt: "p" }, judges }]);
  });

  test("a name that cannot be an id gives way to the position", () => {
    const entries = ["a", "a", "Reads I/O errors"].map((name) => ({ name, prompt: "p" }));
    const { cases } = loadJson({ name: { of: "the set" }, evals: entries }).read();
    expect(cases.map(({ id }) => id)).toEqual(["case-a", "case-2", "case-3"]);
  });

  test("a list under criteria is several criteria, and criteria outside a case warn", () => {
    const evals = [{ prompt: "p", assertions: [{ criteria: ["a", "b"] }] }];
    const { cases, warnings } = loadJson({ expectations: ["c"], evals }).read();
    expect(cases[0].judges.members[0].criteria).toEqual(["a", "b"]);
    expect(warnings).toMatchObject([{ message: expect.stringContaining('"expectations" has no effect') }]);
  });

  test("an error in JSON does not speak of YAML", () => {
    expect(loadJson([{ prompt: ["p"] }]).read).toThrow('"prompt" must be text, not a list');
  });

  test("files come from the skill root, from beside the file, or inline", () => {
    const files = ["evals/d", "in.csv", { path: "n.txt", content: "x" }];
    const { root, read } = loadJson([{ prompt: "p", files }], { "evals/d/a": "", "evals/in.csv": "" });
    expect(read().cases[0].context).toMatchObject({
      files: { "n.txt": "x" },
      copies: [
        { from: join(root, "evals/d"), to: "evals/d" },
        { from: join(root, "evals/in.csv"), to: "in.csv" },
      ],
    });
  });

  test("a link out of the skill is refused", () => {
    const { root, read } = loadJson([{ prompt: "p", files: ["link"] }]);
    symlinkSync(tempDir(), join(root, "link"));
    expect(read).toThrow("inside the skill");
  });

  test("a skill kept apart from its evals is found by skill_name", () => {
    const document = JSON.stringify({ skill_name: "s", evals: [{ prompt: "p" }] });
    const root = writeTree({ "skills/s/SKILL.md": skillMd("s"), "misc/evals/s/evals.json": document });
    expect(loadSuite(join(root, "misc/evals/s/evals.json")).skills).toMatchObject([{ path: join(root, "skills/s") }]);
  });
});
