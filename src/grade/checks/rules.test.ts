import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { createRedactor } from "../../base/secrets/redactor.js";
import { parseDocument } from "../../base/yaml/load.js";
import { evaluateHere } from "./evaluate.js";
import { ruleSchema, translateRule } from "./spellings.js";

const SECRET = "made-up-secret-0123456789";
const base = mkdtempSync(join(tmpdir(), "su-rules-"));
afterAll(() => rmSync(base, { recursive: true }));
const dir = join(base, "workspace");
mkdirSync(join(dir, "out"), { recursive: true });
writeFileSync(join(dir, "out/plan.md"), "# Plan\nversion: 1.10\n");
writeFileSync(join(base, "outside.txt"), "outside");
symlinkSync(join(base, "outside.txt"), join(dir, "link.txt"));

const call = (turn, name, args) => ({ role: "tool_call", turn, tool_call: { id: name, name, arguments: args } });
const conduct = {
  output: "Release 1.10 is Ready.\nStatus: 404",
  exitCode: 0,
  transcript: [
    call(1, "mcp__pm__get_project", { id: 7, filter: { open: true, tags: ["a"] } }),
    call(1, "mcp__pm__get_project", { id: 8 }),
    call(2, "Bash", { command: "ls" }),
  ],
  turns: [
    { turn_number: 1, status: "completed", response: "Which project?" },
    { turn_number: 2, status: "completed", response: "Done." },
    { turn_number: 3, status: "skipped", response: "" },
  ],
  tokens: 500,
  durationMs: 2500,
  actions: { list: [] },
  skillsUsed: [{ name: "planner", via: "read", evidence: "cat SKILL.md" }],
  skillNames: [["planner", "planner-folder"], ["other"]],
  offeredSkills: ["planner", "planner-folder", "other"],
};

function load(yaml) {
  const problems = [];
  const rule = parseDocument(yaml, "rule.yaml", ruleSchema, problems)?.value;
  return { rule, message: problems.map(({ message }) => message).join("\n") };
}

function check(yaml, changes = {}) {
  const { rule, message } = load(yaml);
  if (!rule) throw new Error(message);
  return evaluateHere(translateRule(rule), {
    conduct: { ...conduct, ...changes },
    dir,
    changes: [],
    skills: [],
    installed: [],
    redactor: createRedactor([SECRET]),
  });
}

test.each([
  ["NFC", "NFD"],
  ["NFD", "NFC"],
])("a ban on a name that is saved as %s fires on the same name as %s", async (inRule, inAnswer) => {
  const rule = `output_contains: {not: ${"Zoë".normalize(inRule)}}`;
  expect((await check(rule, { output: "Ask Zoë.".normalize(inAnswer) })).holds).toBe(false);
});

test.each([
  "output_contains: {all: [1.10, 404], any: [no, Ready], not: error}",
  "output_contains: {all: READY, ignore_case: true}",
  String.raw`output_matches: {all: ['(?i)\Arelease', '(?m)^Status: [[:digit:]]+\z', '(?s)Ready.(?P<n>.)Status'], not: '^Status'}`,
  "{exit_code: 0, files_exist: [], tool_called: }",
  "tool_called: {name: mcp__pm__get_project, args: {id: 7, filter: {tags: [a], open: true}}}",
  "tool_called: {name: 'mcp__pm__*', times: 2}",
  "tool_called: {name: '*', times: {min: 2, max: '3'}}",
  "tool_called: {name: Write, times: 0}",
  "tool_called: {name: '{Bash,command_execution}'}",
  "tool_not_called: {name: mcp__pm__get_project, args: {id: 9}}",
  "tool_called: {name: mcp__pm__get_project, args: {id: {regex: '^7$'}, filter: {tags: {contains: a}, open: {equals: true}}}}",
  "tool_order: ['mcp__*', mcp__pm__get_project, Bash]",
  String.raw`files_exist: [out, 'out\plan.md']`,
  "files_not_exist: [plan.md, '*.md']",
  "file_matches: {path: out/plan.md, pattern: '(?m)^version', not: [TODO]}",
  "turn_response_contains: {turn: 1, contains_all: Which, contains_any: [x, project]}",
  "turn_response_not_contains: {turn: 2, not_contains: Which}",
  "tool_called_in_turn: {turn: 2, name: Bash, args: {command: ls}}",
  "tool_not_called_in_turn: {turn: 1, name: Bash}",
  "skill_used: planner-folder",
  "skill_not_used: other",
  "{max_tool_calls: 3, max_tokens: 500, max_duration_seconds: 2.5}",
])("holds: %s", async (yaml) => {
  expect(await check(yaml)).toMatchObject({ holds: true });
});

test.each([
  ["output_contains: {all: ready}", "has it in another case"],
  ["output_contains: {all: 'Status 404'}", "comes nearest with"],
  ["output_contains: {any: [xxxx, yyyy]}", 'is "Release 1.10'],
  ["output_contains: {not: READY, ignore_case: true}", 'has "READY" in'],
  ["output_matches: {all: '^Status'}", "would match with (?m)"],
  [String.raw`output_matches: {all: 'Status: 2\d\d'}`, "comes nearest with"],
  ["{exit_code: 0, output_contains: {all: zzz}}", "the answer is"],
  ["exit_code: 1", "exit code 0"],
  ["tool_called: {name: get_project}", "the agent called mcp__pm__get_project, Bash"],
  ["tool_called: {name: mcp__pm__get_project, args: {id: '7'}}", "the nearest has id: 7"],
  ["tool_called: {name: mcp__pm__get_project, args: {id: 7, filter: {open: true}}}", 'filter: {"open":true,"tags"'],
  ["tool_called: {name: Bash, args: {cwd: x}}", "the nearest has no cwd"],
  ["tool_called: {name: 'mcp__*', times: {max: 1}}", "2 calls"],
  ["tool_not_called: {name: Bash}", 'Bash {"command":"ls"}'],
  ["tool_order: [Bash, 'mcp__*']", "no mcp__* after Bash"],
  ["tool_order: [Bash, Bash]", "no Bash after Bash"],
  ["tool_order: [bash]", "the agent called Bash"],
  ["files_exist: out/plan.txt", 'out/ holds "plan.md"'],
  ["files_not_exist: out", "out exists"],
  ["file_matches: {path: out/plan.md, all: '# plan'}", "would match with (?i)"],
  ["file_matches: {path: gone.md, not: x}", "does not exist"],
  ["turn_response_contains: {turn: 2, contains_all: Which}", 'turn 2 is "Done."'],
  ["turn_response_not_contains: {turn: 3, not_contains: x}", "turn 3: skipped"],
  ["tool_called_in_turn: {turn: 1, name: Bash}", "it was called in turn 2"],
  ["tool_not_called_in_turn: {turn: 4, name: Bash}", "there was no turn 4"],
  ["skill_used: other", "the agent used only planner"],
  ["skill_used: planer", "planer is not installed"],
  ["skill_not_used: planner", "cat SKILL.md"],
  ["max_tool_calls: 2", "3 tool calls"],
  ["max_tokens: 499", "500 tokens"],
  ["max_duration_seconds: 2", "2.5 seconds"],
])("does not hold, and shows the nearest miss: %s", async (yaml, actual) => {
  expect(await check(yaml)).toMatchObject({ holds: false, actual: expect.stringContaining(actual) });
});

test.each(["files_exist: ../outside.txt", "files_not_exist: ../none", "file_matches: {path: link.txt, pattern: out}"])(
  "a path that leaves the workspace is not checked: %s",
  async (yaml) => {
    expect(await check(yaml)).toMatchObject({ holds: undefined, actual: expect.stringContaining("outside") });
  },
);

describe("output_json", () => {
  const output = 'Here:\r\n```json\r\n{"build-id": 3, "items": [{"id": "a"}], "owner": null}\r\n```\r\n';

  test.each([
    ["{path: $.build-id, equals: 3}", true, "is 3"],
    ["{path: 'items[0].id', equals: a}", true, 'is "a"'],
    ["{path: '$.items[*].id', equals: [a]}", true, '"a"'],
    ["{path: $.owner, equals: null}", true, "is null"],
    ["{path: $.build-id, equals: null}", false, "is 3"],
    ["{path: $.build-id, equals: '3'}", false, "is 3"],
    ["{path: $.missing}", false, "no $.missing in"],
    ["{schema: {type: object, required: [items]}}", true, "fits"],
    ["{schema: {properties: {items: {minItems: 2}}}}", false, "items"],
  ])("%s", async (spec, holds, actual) => {
    const finding = await check(`output_json: ${spec}`, { output });
    expect(finding).toMatchObject({ holds, actual: expect.stringContaining(actual) });
  });

  test("prose is not JSON", async () => {
    expect(await check("output_json: {path: $.a}")).toMatchObject({
      holds: false,
      actual: expect.stringMatching(/not JSON/),
    });
  });
});

test("an excerpt never holds part of a secret", async () => {
  const output = `${SECRET}${"-".repeat(30)}needle`;
  expect((await check("output_contains: {not: needle}", { output })).actual).not.toContain("6789");
});

test("a regex that would backtrack for ever gets its answer", async () => {
  expect((await check("output_matches: {all: '^(a+)+$'}", { output: `${"a".repeat(5000)}!` })).holds).toBe(false);
});

test.each([
  ["{}", "no matcher"],
  ["files_exist: []", "no matcher"],
  ["tool_caled: {name: x}", 'Did you mean "tool_called"?'],
  ["output_contains: {all: []}", "needs at least one of"],
  ["output_contains: {all: ['']}", "empty"],
  ["output_matches: {all: '(?<=a)b'}", "not a valid regex"],
  ["tool_called: {name: x, times: {min: 2, max: 1}}", "min above its max"],
  ["output_json: {equals: 1}", "needs a path"],
  ["output_json: {path: '$.a[', equals: 1}", "not a valid JSONPath"],
  ["output_json: {schema: {type: thing}}", "not a valid JSON Schema"],
  ["tool_called_in_turn: {turn: 0, name: x}", "turn"],
])("refuses %s", (yaml, message) => {
  expect(load(yaml)).toEqual({ rule: undefined, message: expect.stringContaining(message) });
});

test("a real server's tool is known by its own name, although the CLI replaced its dot", async () => {
  const transcript = [call(1, "mcp__pm__issues_delete", {})];
  expect((await check("tool_not_called: {name: mcp__pm__issues.delete}", { transcript })).holds).toBe(false);
  expect((await check("tool_called: {name: 'mcp__pm__issues.*'}", { transcript })).holds).toBe(true);
});

test("a schema's pattern may have escapes that only Python allows", async () => {
  const rule = String.raw`output_json: {schema: {type: string, pattern: '^[\w\-\_]+$'}}`;
  expect(await check(rule, { output: '"a-b"' })).toMatchObject({ holds: true });
  expect(await check(rule, { output: '"a b"' })).toMatchObject({ holds: false });
});

describe("when calls may be missing from the transcript", () => {
  const transcript = [...conduct.transcript, { role: "error", turn: 2, gap: true, content: "the log is gone" }];

  test.each([
    "tool_not_called: {name: Write}",
    "tool_called: {name: Write}",
    "tool_called: {name: Bash, times: 1}",
    "tool_not_called_in_turn: {turn: 2, name: Write}",
    "tool_order: [Bash, Write]",
    "skill_not_used: other",
    "max_tool_calls: 9",
  ])("%s is not decided", async (yaml) => {
    expect((await check(yaml, { transcript })).error).toContain("the log is gone");
  });

  test.each([
    ["tool_called: {name: Bash}", true],
    ["tool_not_called: {name: Bash}", false],
    ["tool_not_called_in_turn: {turn: 1, name: Bash}", true],
  ])("%s is decided by the calls that are known", async (yaml, holds) => {
    expect((await check(yaml, { transcript })).holds).toBe(holds);
  });
});
