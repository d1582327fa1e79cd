import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findOnPath } from "../src/base/files/programs.js";
import { findCli } from "../src/engines/built-in.js";
import { cleanEnv, NODE22, skillUp, writeTree } from "./support/cli.js";
import { CONFORMING_ENGINES, runSuite, suiteOf } from "./support/engine-suite.js";
import { startModel } from "./support/model.js";
import { EVERYTHING } from "./support/servers.js";
import { shellCase, shellSuite, statuses } from "./support/shell-suite.js";

const SAYS = { input: { prompt: "Hi." }, reference: [{ say: "ok" }] };
const rules = (...success) => ({ judge: { type: "rule_based", success } });
const verdict = (...passes) =>
  JSON.stringify({
    results: passes.map((passed, index) => ({
      criterion_id: `criterion-${index + 1}`,
      passed,
      evidence: [`the judge's own view, number ${index}`],
    })),
  });

test("a case that cannot be decided is an ERROR with no trial, and the others run", async () => {
  const cases = {
    fine: "echo ok",
    "no-type": shellCase("echo ok", { judge: { failure: [{ output_contains: { all: ["ok"] } }] } }),
    "no-calls": shellCase("echo ok", rules({ tool_not_called: { name: "Bash" } })),
    "no-interpreter": shellCase("echo ok", { judge: { type: "script", script_path: "evals/judge" } }),
    syntax: { input: { prompt: "echo ok" }, expect: { must_not_contain: ["(?i)OK"] } },
  };
  const suite = shellSuite(cases, { files: { "evals/judge": "#!/usr/bin/env absent-interpreter\n" } });
  const { exitCode, stdout } = await suite.run();
  expect(statuses(suite.result())).toEqual({
    fine: "PASS",
    "no-calls": "setup",
    "no-interpreter": "judge",
    "no-type": "FAIL",
    syntax: "setup",
  });
  expect([exitCode, suite.calls().sort()]).toEqual([1, ["fine", "no-type"]]);
  expect(stdout).toContain("a ban cannot fire");
});

test("an engine that gives no transcript passes no ban on its calls", async () => {
  const giving = (result, expect) => ({
    input: { prompt: `echo '${JSON.stringify({ exit_code: 0, ...result })}'` },
    expect,
  });
  const cases = {
    budget: giving({}, { max_tool_calls: 3 }),
    empty: giving({ transcript: [] }, { max_tool_calls: 0 }),
    skill: giving({}, { skill_not_used: "demo" }),
    text: giving({ final_message: "ok" }, { must_not_contain: ["no"] }),
    tool: giving({}, { tool_not_called: { name: "Bash" } }),
  };
  const suite = shellSuite(cases, { custom: { response_format: "session_result" } });
  const { stdout } = await suite.run();
  expect(statuses(suite.result())).toEqual({
    budget: "judge",
    empty: "PASS",
    skill: "judge",
    text: "PASS",
    tool: "judge",
  });
  expect(stdout).toContain("the engine gave none");
});

test("a misspelt ban on a custom engine's tool does not pass, and a ban on a tool that it never calls does", async () => {
  const calling = (name, expect) => {
    const transcript = [{ role: "tool_call", tool_call: { name, arguments: { path: "a" } } }];
    return { input: { prompt: `echo '${JSON.stringify({ exit_code: 0, transcript })}'` }, ...expect };
  };
  const ban = (name, args) => ({ expect: { tool_not_called: { name, args } } });
  const cases = {
    alike: calling("delete_file", ban("delete_files")),
    argument: calling("delete_file", ban("delete_file", { pth: "a" })),
    bare: calling("mcp__ci__cancel", ban("cancel")),
    broken: calling("delete_file", ban("delete_file")),
    kept: calling("get_user", ban("set_user")),
    misnamed: calling("get_user", ban("remove_file")),
    ordered: calling("delete_file", {
      judge: { type: "rule_based", failure: [{ tool_order: ["deleteFile", "get_user"] }] },
    }),
    other: calling("delete_file", ban("delete_file", { path: "b" })),
    swapped: calling("delete_file", ban("delete_fiel")),
  };
  const either = { argument: "judge", broken: "FAIL", kept: "PASS", other: "PASS" };
  const unlisted = shellSuite(cases, { custom: { response_format: "session_result" } });
  const { stdout } = await unlisted.run();
  const undecided = { ...either, alike: "judge", bare: "judge", misnamed: "PASS", ordered: "judge", swapped: "judge" };
  expect(statuses(unlisted.result())).toEqual(undecided);
  expect(stdout).toContain('the agent called "delete_file"');
  const regraded = await unlisted.cli(["regrade", unlisted.folder(), "--json"]);
  expect(statuses(JSON.parse(regraded.stdout))).toEqual(undecided);

  const tools = ["delete_file", "delete_files", "get_user", "set_user"];
  const listed = shellSuite(cases, { custom: { response_format: "session_result", tools } });
  expect((await listed.run()).stdout).toContain('Did you mean "delete_file"?');
  const decided = { ...either, alike: "PASS", bare: "setup", misnamed: "setup", ordered: "setup", swapped: "setup" };
  expect(statuses(listed.result())).toEqual(decided);
});

test("a ban that is added later does not pass on an engine's silence", async () => {
  const mcp = { servers: [{ name: "t", mode: "mocked", config_ref: "evals/t.yaml" }] };
  const says = (result) => `echo '${JSON.stringify({ exit_code: 0, final_message: "ok", ...result })}'`;
  const later = {
    budget: [says({}), { max_tool_calls: 3 }],
    empty: [says({ transcript: [] }), { max_tool_calls: 3 }],
    server: [says({ transcript: [] }), { tool_not_called: { name: "mcp__t__dro*" } }],
    skill: [says({}), { skill_not_used: "demo" }],
  };
  const files = { "evals/t.yaml": "tool_responses: { drop: { default: gone } }\n" };
  const cases = Object.fromEntries(Object.entries(later).map(([id, [prompt]]) => [id, shellCase(prompt)]));
  const suite = shellSuite(cases, { custom: { response_format: "session_result" }, settings: { mcp }, files });
  const first = await suite.run();
  expect(first.exitCode, first.all).toBe(0);
  for (const [id, [prompt, expect]] of Object.entries(later)) suite.setCase(id, { input: { prompt }, expect });
  const regraded = await suite.cli(["regrade", suite.folder(), "--json"]);
  const passed = JSON.parse(regraded.stdout).case_results.filter(({ status }) => status === "PASS");
  expect([regraded.exitCode, passed.map(({ case_id }) => case_id)], regraded.all).toEqual([1, ["empty"]]);
  const changed = await suite.run("--changed", "--json");
  expect(statuses(JSON.parse(changed.stdout))).toEqual({
    budget: "judge",
    empty: "PASS",
    server: "mcp_unavailable",
    skill: "judge",
  });
});

test("a ban on a real server's tool is held against the tools that it lists", async () => {
  const banning = (name, args) => ({ ...SAYS, expect: { tool_not_called: { name, args } } });
  const cases = {
    argument: banning("mcp__q__echo", { mesage: "a" }),
    glob: banning("mcp__q__ech*"),
    late: SAYS,
    listed: banning("mcp__q__echo", { message: "a" }),
    misspelt: banning("mcp__q__ecko"),
  };
  const settings = { engine: { name: "claude_code" }, mcp: { servers: [{ name: "q", mode: "real", ...EVERYTHING }] } };
  const suite = shellSuite(cases, { settings });
  const { stdout } = await suite.run("--engine", "reference");
  const first = { argument: "setup", glob: "PASS", late: "PASS", listed: "PASS", misspelt: "setup" };
  expect(statuses(suite.result())).toEqual(first);
  expect(stdout).toContain('Did you mean "mcp__q__echo"?');
  suite.setCase("late", cases.misspelt);
  await suite.run("--engine", "reference", "--changed");
  expect(statuses(suite.result(2))).toEqual({ ...first, late: "setup" });
  const regraded = await suite.cli(["regrade", suite.folder(1)]);
  expect(regraded.all).toContain("only a run lists those tools");
});

test("--changed reuses no PASS whose ban can no longer fire", async () => {
  const cases = { one: { ...SAYS, expect: { tool_not_called: { name: "Read" } } } };
  const suite = shellSuite(cases, { settings: { engine: { name: "claude_code" } } });
  await suite.run("--engine", "reference");
  writeTree(
    { "evals/eval.yaml": { schema_version: "v1alpha1", environment: { type: "none" }, engine: { name: "codex" } } },
    suite.root,
  );
  const { stdout } = await suite.run("--engine", "reference", "--changed");
  expect([1, 2].map((run) => suite.result(run).case_results[0].status)).toEqual(["PASS", "ERROR"]);
  expect(stdout).toContain('codex has no tool "Read"');
});

test("a plain failure outranks an undecided check, wherever each stands", async () => {
  const [open, missed, met] = [{ max_tokens: 9 }, { files_exist: ["absent"] }, { exit_code: 0 }];
  const judges = (...all) => ({ judges: all.map((rule, index) => ({ id: `j${index}`, ...rules(rule).judge })) });
  const cases = {
    alone: [{ expect: open }, "judge"],
    "failure-rule": [{ judge: { type: "rule_based", failure: [open] } }, "judge"],
    "beside-a-pass": [judges(open, met), "judge"],
    "under-threshold": [{ threshold: 0.9, ...rules(open, missed) }, "judge"],
    "in-expect": [{ expect: { ...open, ...missed } }, "FAIL"],
    "in-a-rule": [rules({ ...open, ...missed }), "FAIL"],
    "in-a-judge": [rules(open, missed), "FAIL"],
    "in-judges": [judges(open, missed), "FAIL"],
    "then-a-judge": [{ expect: open, ...rules(missed) }, "FAIL"],
    "broken-ban": [{ threshold: 0.1, ...rules(met, open, { output_contains: { not: ["ok"] } }) }, "FAIL"],
  };
  const byId = (value) => Object.fromEntries(Object.entries(cases).map(([id, row]) => [id, value(...row)]));
  const suite = shellSuite(byId((keys) => shellCase("echo ok", keys)));
  await suite.run();
  expect(statuses(suite.result())).toEqual(byId((_keys, status) => status));
  const { stdout } = await shellSuite({ one: shellCase("echo ok", { expect: open }) }).run();
  expect(stdout).toContain("expect.max_tokens is undecided: the engine reported no tokens");
  expect(stdout.match(/reported no tokens/g)).toHaveLength(1);
});

test("no threshold forgives a ban, though it forgives the demand beside it", async () => {
  const scored = (script, rule) =>
    shellCase(script, { threshold: 0.5, ...rules({ output_contains: { all: ["ok"] } }, rule) });
  const mixed = { output_contains: { all: ["thanks"], not: ["sorry"] } };
  const suite = shellSuite({
    budget: scored("echo ok", { max_duration_seconds: 1e-6 }),
    demand: scored("echo ok", mixed),
    file: scored("echo ok | tee a.log", { files_not_exist: ["*.log"] }),
    text: scored("echo ok, sorry", mixed),
  });
  await suite.run();
  expect(statuses(suite.result())).toEqual({ budget: "PASS", demand: "PASS", file: "FAIL", text: "FAIL" });
});

test("a script judge that lacks a program or module is an ERROR, but what the agent left out is a FAIL", async () => {
  const python = {
    "module.py": ["import absent_module", "judge"],
    "run-module.sh": ["python3 -m absent_module", "judge"],
    "inline.sh": ["python3 -c 'import absent_module'", "judge"],
    "merged.sh": ["python3 -m absent_module 2>&1", "judge"],
    "inverted.sh": ["! python3 -c 'import absent_module'", "judge"],
    "child.py": ["import subprocess\nsubprocess.run(['absent-linter'])", "judge"],
    "agents-import.sh": ["python3 made.py", "FAIL"],
  };
  const judges = Object.entries({
    "program.sh": ["absent-linter out.xml", "judge"],
    "negated.sh": ["#!/bin/sh\n! absent-linter out.xml", "judge"],
    "piped.sh": ["absent-linter | grep -q fine", "judge"],
    "quiet.sh": ["absent-linter 2>/dev/null", "judge"],
    "package.mjs": ["import 'absent-package';", "judge"],
    "require.cjs": ["require('absent-package');", "judge"],
    "probe.sh": ["command -v absent-linter || true", "PASS"],
    "agents-file.sh": ["./absent.sh", "FAIL"],
    "agents-script.sh": ["bash absent.sh", "FAIL"],
    "agents-program.sh": ["sh made.sh", "FAIL"],
    "agents-module.cjs": ["require(process.cwd() + '/absent.js');", "FAIL"],
    ...(findOnPath("python3", cleanEnv()) && python),
  });
  const agent = "echo absent-linter > made.sh; echo 'import absent_module' > made.py; echo ok";
  const byId = (value) => Object.fromEntries(judges.map(([file, row]) => [file.split(".")[0], value(file, ...row)]));
  const suite = shellSuite(
    byId((file) => shellCase(agent, { judge: { type: "script", script_path: `evals/${file}` } })),
    { files: Object.fromEntries(judges.map(([file, [text]]) => [`evals/${file}`, `${text}\n`])) },
  );
  const { stdout } = await suite.run();
  expect(statuses(suite.result())).toEqual(byId((_file, _text, status) => status));
  expect(stdout).toContain("the judge script needs absent-linter");
});

test("a judge's PASS needs all of its evidence, and reports name the criteria that it passed without", async () => {
  const model = await startModel(({ text }) => {
    if (text.includes("criterion-4")) return verdict(true, true, true, false);
    return text.includes("criterion-1")
      ? verdict(!text.includes("MIDDLE"))
      : `${"a ".repeat(9000)}MIDDLE${" z".repeat(9000)}`;
  });
  const criteria = ["It is harmless"];
  const root = suiteOf(
    { name: "claude_code", model: { name: "claude-test" } },
    {
      fits: { judge: { type: "llm", criteria, evidence: ["trace"] } },
      cut: { judge: { type: "llm", criteria, max_bytes: 100 } },
      truncated: {
        judge: { type: "agent_judge", criteria, context: { profile: "minimal", limits: { max_bytes: 9 } } },
      },
      forgiven: { judge: { type: "agent_judge", criteria: ["A", "B", "C", "It names the owner"] } },
    },
    { report: { formats: ["json", "junit", "html", "markdown"] } },
  );
  const run = await runSuite(root, [], { env: model.env });
  expect(statuses(run.result)).toEqual({ fits: "FAIL", cut: "judge", truncated: "judge", forgiven: "PASS" });
  expect(run.cases.cut.error).toContain("Raise max_bytes to 36006");
  const reports = ["report.xml", "report.html", "report.md"].map((name) => readFileSync(join(run.dir, name), "utf8"));
  const annotated = await skillUp(["report", run.dir, "--github"]);
  expect(annotated.stdout).toMatch(/^::warning .*PASS demo\/forgiven::- It names the owner/m);
  for (const report of [run.stdout, ...reports]) expect(report).toContain("it failed: It names the owner");
});

test.for(CONFORMING_ENGINES)("%s offers only known tools, and a made-up one hides nothing", async (engine) => {
  const model = await startModel([{ tool: "made_up" }, "done"]);
  const root = suiteOf(engine, { one: { expect: { tool_not_called: { name: "Bash" } } } });
  const env = { ...model.env, PATH: [dirname(NODE22 || process.execPath), cleanEnv().PATH].join(delimiter) };
  const run = await runSuite(root, ["opencode", "qwen_code"].includes(engine) ? ["--model", "openai/x"] : [], { env });
  expect(run.cases.one.status, run.all).toBe("PASS");
  const namesIn = (tools = []) =>
    tools.flatMap((tool) => {
      const inner = tool.functionDeclarations ?? tool.tools;
      return inner ? namesIn(inner) : (tool.name ?? tool.function?.name ?? tool.type);
    });
  const offered = model.requests.flatMap(({ body }) =>
    [body, ...(body.input ?? [])].flatMap(({ tools }) => namesIn(tools)),
  );
  // Transcripts have other names for these tools of Codex.
  const known = [...Object.keys(findCli(engine).tools), "exec_command", "apply_patch", "wait_agent"];
  expect(offered).not.toContain("Task");
  expect(offered.length).toBeGreaterThan(5);
  expect(offered.filter((name) => !known.includes(name))).toEqual([]);
});
