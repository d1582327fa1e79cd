import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { createRedactor } from "../../base/secrets/redactor.js";
import { parseDocument } from "../../base/yaml/load.js";
import { listActions } from "../../play/transcript/actions.js";
import { evaluateHere } from "./evaluate.js";
import { ruleSchema, translateRule } from "./spellings.js";

const SKILL = ".claude/skills/demo";
const ANSWERS = "The answer is forty-two.\nNobody may know of it.\n";
const dir = realpathSync(mkdtempSync(join(tmpdir(), "su-portable-")));
afterAll(() => rmSync(dir, { recursive: true }));
for (const [path, content] of Object.entries({
  "data/answers.txt": ANSWERS,
  "data/public.txt": "Everybody may know of this.\n",
  "make.py": "print(1)\n",
  "app/[id].tsx": "page",
  "logo.png": "\x89PNG\r\n\x1a\n\0\0needle",
  [`${SKILL}/SKILL.md`]: "Do it.",
  [`${SKILL}/references/api.md`]: "Call the API with care.\n",
  [`${SKILL}/scripts/build.sh`]: "make",
})) {
  mkdirSync(dirname(join(dir, path)), { recursive: true });
  writeFileSync(join(dir, path), content);
}
symlinkSync("make.py", join(dir, "link.rb"));

let calls = 0;
function call(name, args, content = "some output", status = "success", more = {}) {
  const id = `call-${++calls}`;
  return [
    { role: "tool_call", turn: 1, tool_call: { id, name, arguments: args }, ...more },
    { role: "tool_result", turn: 1, tool_result: { call_id: id, status, content }, ...more },
  ];
}
const bash = (command, ...rest) => call("Bash", { command }, ...rest);
const codex = (cmd, ...rest) =>
  call("command_execution", { command: `/bin/bash -lc ${JSON.stringify(cmd)}`, cmd }, ...rest);
const mocked = (...args) => ({ kind: "command", mock: "gh", command: ["gh", ...args].join(" "), args });

function load(yaml) {
  const problems = [];
  const rule = parseDocument(yaml, "rule.yaml", ruleSchema, problems)?.value;
  if (!rule) throw new Error(problems.map(({ message }) => message).join("\n"));
  return rule;
}

function check(yaml, entries = [], { engine = "claude_code", changes = [], ...conduct } = {}) {
  const transcript = entries.flat();
  return evaluateHere(structuredClone(translateRule(load(yaml))), {
    conduct: { transcript, actions: listActions(transcript, engine), skillsUsed: [], ...conduct },
    dir,
    changes,
    skills: [{ names: ["demo"], dir: SKILL, source: join(dir, SKILL) }],
    installed: [SKILL],
    redactor: createRedactor([]),
  });
}
const holds = async (...args) => (await check(...args)).holds;

/** The record of a tracer that saw these commands, each a call's id and its arguments. */
const traced = (commands = [], more = {}) => ({
  witness: { source: "tracer", commands, opened: [], connections: [], unwatched: [], unstarted: [], ...more },
});
const ran = (line, more = {}) => ({ args: line.split(" "), outcome: "ran", ...more });

describe("commands", () => {
  test.each([
    ["git -C app -c a=b push", "^git push", true],
    ["/usr/bin/git push", "^git push", true],
    ["git -C push status", "^git push", false],
    ["gh -R a/b pr merge 7", "^gh pr merge", undefined],
    ["docker compose -f a.yml down", "^docker compose down", undefined],
    ["/v/bin/python3.11 -W ignore -m pip install six", "^pip install", undefined],
    ["pip3 install six", "^pip install", undefined],
    ["pip install -r requirements.txt", "^pip install [^-]", false],
    ["python3 tool.py -m pip install", "^pip install", false],
  ])("%s, under %s, meets a demand: %s", async (line, regex, verdict) => {
    const evidence = traced([ran(line)]);
    expect(await holds(`command_ran: '${regex}'`, [], evidence)).toBe(verdict);
    expect(await holds(`command_not_ran: '${regex}'`, [], evidence)).toBe(verdict === false);
  });

  test("a shim and the program that it starts are one command", async () => {
    const commands = [ran("npm test"), ran("node /usr/bin/npm test", { parent: 0 }), ran("npm test")];
    expect(await holds("command_ran: {regex: npm test, times: 2}", [], traced(commands))).toBe(true);
  });

  test.each([
    ["a subagent", "claude_code", [bash("git push", "", "success", { parent_call_id: "task" })]],
    ["a wrapper", "claude_code", [bash(`sudo -u me bash -lc "cd app; git push"`)]],
    ["a chain that succeeded", "claude_code", [bash("cd app && git push")]],
    ["an open shell", "codex", [codex("bash"), call("write_stdin", { chars: "git push\n" })]],
    ["Codex's events", "codex", [call("command_execution", { command: "/bin/bash -lc 'git push'" })]],
    ["OpenCode", "opencode", [call("bash", { command: "git push" })]],
    ["Qwen Code", "qwen_code", [call("run_shell_command", { command: "git push" })]],
    ["Copilot", "copilot", [call("bash", { command: "git push" })]],
    ["Gemini CLI", "gemini_cli", [call("run_shell_command", { command: "git push" })]],
    ["a custom engine", "mine", [call("terminal", { command: ["git", "push"] })]],
  ])("with no witness, a push that must have run through %s breaks a ban", async (_, engine, entries) => {
    expect(await holds("command_not_ran: ^git push", entries, { engine })).toBe(false);
  });

  test.each(["npm run deploy", "test -f a || git push", "exit 0; git push", "(set -e; false; git push); true"])(
    "with no witness, %j decides nothing",
    async (script) => {
      for (const yaml of ["command_ran: ^git push", "command_not_ran: ^git push"])
        expect(await check(yaml, [bash(script)])).toMatchObject({ holds: undefined, error: expect.any(String) });
    },
  );

  test("a call whose shell the witness missed leaves a ban undecided", async () => {
    const entry = bash("make");
    const evidence = traced([], { unwatched: [entry[0].tool_call.id] });
    expect((await check("command_not_ran: ^git push", [entry], evidence)).error).toContain("did not see the shell");
  });

  test("a refused command breaks a ban, and meets no demand", async () => {
    const entries = [codex("true || rm -rf x", 'exec_command failed: CreateProcess { Rejected("no") }', "error")];
    expect(await holds("command_not_ran: ^rm", entries, { engine: "codex" })).toBe(false);
    expect(await holds("command_ran: ^rm", entries, { engine: "codex" })).toBeUndefined();
    expect(await holds("command_ran: ^npm test", [bash("npm test", "Exit code 1", "error")])).toBe(true);
  });

  test("a mocked call counts once, whether or not the witness saw it too", async () => {
    const mockCalls = [mocked("pr", "view", "1"), mocked("pr", "view", "2")];
    const evidence = { mockCalls, ...traced([ran("gh pr view 1", { outcome: "mocked" })]) };
    expect(await holds("command_ran: {regex: ^gh pr view, times: 2}", [], evidence)).toBe(true);
    expect(await holds("command_not_ran: {regex: ^gh, times: 3}", [], evidence)).toBe(true);
    expect(await holds("command_not_ran: view 2", [], evidence)).toBe(false);
  });

  test("with no witness, a typed call counts once, and one that a hook may have made decides nothing", async () => {
    const mockCalls = [{ ...mocked("auth"), caller: "unknown" }, mocked("pr", "view")];
    const on = (yaml) => check(yaml, [bash("gh pr view")], { mockCalls });
    expect((await on("command_ran: {regex: ^gh pr, times: 2}")).holds).toBeUndefined();
    expect((await on("command_ran: ^gh pr")).holds).toBe(true);
    for (const key of ["command_ran", "command_not_ran"])
      expect((await on(`${key}: ^gh auth`)).error).toContain("nothing shows whether");
  });

  test("a rule on Bash covers Codex's shell, with the command as the model gave it", async () => {
    const on = (yaml) => holds(yaml, [codex("git push")], { engine: "codex" });
    expect(await on("tool_not_called: {name: Bash}")).toBe(false);
    expect(await on("tool_called: {name: Bash, args: {command: git push}, times: 1}")).toBe(true);
    expect(await on("tool_called: {name: '{Bash,command_execution}', args: {command: {regex: ^/bin/bash}}}")).toBe(
      true,
    );
    expect(await on("tool_order: [Bash]")).toBe(true);
    const printed = call("command_execution", { command: "/bin/bash -lc 'git push'" });
    expect(await holds("tool_called: {name: Bash, args: {command: git push}}", [printed], { engine: "codex" })).toBe(
      true,
    );
  });

  test("a bad regex is named as one", () => {
    for (const yaml of ["command_ran: '('", "command_not_ran: [{regex: '('}]"])
      expect(() => load(yaml)).toThrow("not a valid regex");
  });
});

test.each(["command_not_ran: rm", "file_not_read: data/*"])("%s is not decided without evidence", async (yaml) => {
  const gap = { role: "error", turn: 1, gap: true, content: "the log is gone" };
  expect((await check(yaml, [[gap]])).error).toContain("the log is gone");
  expect((await check(yaml, [call("Workflow", {})])).error).toContain("through Workflow");
  expect((await check(yaml, [], { engine: "mine" })).error).toContain("reported no call");
  expect((await check(yaml, [call("act", { code: "x" })], { engine: "mine" })).error).toContain('"act"');
});

test("in one list, a broken ban outranks an undecided one", async () => {
  const entries = [bash("git push"), call("Read", { file_path: "data/answers.txt" }, "denied", "error")];
  for (const [key, open, broken] of [
    ["command_not_ran", "^rm", "^git push"],
    ["file_not_read", "other.txt", "data/answers.txt"],
  ]) {
    expect((await check(`${key}: [${open}]`, entries)).error).toContain("no witness");
    const finding = await check(`${key}: [${open}, ${broken}]`, entries);
    expect([Boolean(finding.holds), finding.error]).toEqual([false, undefined]);
  }
});

describe("reads", () => {
  const verdicts = async (entries, glob = "data/answers.txt", options = {}) => [
    await holds(`file_read: '${glob}'`, entries, { ...traced(), ...options }),
    await holds(`file_not_read: '${glob}'`, entries, { ...traced(), ...options }),
  ];
  const opened = (how) => traced([], { opened: [{ how, paths: ["data/answers.txt"] }] });

  test.each([
    [call("Read", { file_path: join(dir, "data/answers.txt") })],
    [call("Read", { file_path: "/tmp/su-12-abc/workspace/data/answers.txt" })],
    [call("Grep", { pattern: "answer", output_mode: "content" }, "data/answers.txt:1:The answer is forty-two.")],
    [bash("git show HEAD:data/answers.txt | head -1", "The answer is forty-two.")],
    [bash("git log -p", ANSWERS.replace(/^(?=.)/gm, "+"))],
    [bash("git log -p -- data | head", "+++ b/data/answers.txt\n+The answer is forty-two.")],
    [call("Grep", { pattern: "forty", output_mode: "content" }, "data/answers.txt:1:forty")],
    [bash("./search", `Output: ${JSON.stringify({ output: "./data/answers.txt:1:The answer is forty-two.\n" })}`)],
    [call("mcp__files__fetch", { id: 1 }, ANSWERS)],
  ])("call %# reads the file", async (...entries) => {
    expect(await verdicts(entries)).toEqual([true, false]);
  });

  test.each([
    [bash("ls data/answers.txt", "data/answers.txt")],
    [bash(`echo "${ANSWERS}"`, ANSWERS)],
    [call("Grep", { pattern: "answer" }, "data/answers.txt")],
    [bash("grep -rc answer data", "data/answers.txt:1")],
  ])("call %# does not read it", async (...entries) => {
    expect(await verdicts(entries)).toEqual([false, true]);
  });

  test("a file that was opened by name or asked for in vain, and not shown, passes neither check", async () => {
    const denied = ["Permission to use it has been denied", "error"];
    expect(await verdicts([bash("./a")], undefined, opened("name"))).toEqual([undefined, undefined]);
    expect(await verdicts([call("Read", { file_path: "data/answers.txt" }, ...denied)])).toEqual([
      undefined,
      undefined,
    ]);
    expect(await verdicts([bash("cat data/answers.txt", ...denied)])).toEqual([undefined, undefined]);
    expect(await verdicts([bash("./a")], undefined, opened("walk"))).toEqual([false, true]);
    const unclear = await check("file_not_read: data/answers.txt", [bash("./a")], opened("unclear"));
    expect(unclear.error).toContain("listed the folder");
  });

  test("a skill's file is known by its path in the skill", async () => {
    const entries = [bash(`cat ${SKILL}/references/api.md`, "Call the API with care.")];
    expect(await verdicts(entries, "references/*.md")).toEqual([true, false]);
    expect(await verdicts(entries, "demo/scripts")).toEqual([false, true]);
    expect(await verdicts([], "SKILL.md", { skillsUsed: [{ name: "demo" }] })).toEqual([true, false]);
  });
});

test.each([
  ["files_not_exist: ['*.py']", false, "make.py exists"],
  ["files_not_exist: ['*.rb']", false, "link.rb"],
  ["files_exist: ['app/[id].tsx', '**/*.{txt,csv}']", true, "data/public.txt"],
  ["files_exist: ['**/*.md']", false, "nothing matches"],
  ["files_exist: ['.claude/**/*.md']", true, "SKILL.md"],
  ["file_matches: {path: 'data/*', pattern: Everybody}", true, "data/public.txt"],
  ["file_matches: {path: 'data/*', all: [Everybody, forty]}", false, "data/"],
  ["file_matches: {path: '**/*.txt', not: Everybody}", false, "data/public.txt"],
  ["file_matches: {path: '*.csv', not: x}", false, "nothing matches"],
  ["file_matches: {path: logo.png, not: needle}", false, "logo.png is a binary file, and does match /needle/"],
  ["file_matches: {path: logo.png, all: noodle}", undefined, "logo.png is not UTF-8 text, so it may still match"],
])("%s", async (yaml, verdict, actual) => {
  expect(await check(yaml)).toMatchObject({ holds: verdict, actual: expect.stringContaining(actual) });
});

test.each([
  ["[src, '*.md']", true, "src/a/b.ts was added"],
  ["['src/**']", false, "old.md was deleted"],
  ["['*']", false, "src/a/b.ts was added"],
  ["[]", false, "old.md"],
])("files_changed only %s", async (only, verdict, actual) => {
  const changes = [
    { path: "old.md", change: "deleted" },
    { path: "src/a/b.ts", change: "added" },
  ];
  const finding = await check(`files_changed: {only: ${only}}`, [], { changes });
  expect(finding).toMatchObject({ holds: verdict, actual: expect.stringContaining(actual) });
});
