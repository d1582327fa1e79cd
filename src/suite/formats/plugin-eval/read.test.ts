import { join } from "node:path";
import { expect, test } from "vitest";
import { skillMd, writeTree } from "../../../../e2e/support/cli.js";
import { findSuites, loadSuite } from "../../load.js";
import { splitTargets } from "../../targets.js";
import { pluginEvalDocuments } from "./import.js";

const GRADER = "---\ntype: regex\n---\nhello\n";
const BASE = { "SKILL.md": skillMd("demo"), "evals/a/prompt.md": "Greet.", "evals/a/graders/says.md": GRADER };
const load = (files, options) => loadSuite(join(writeTree({ ...BASE, ...files }), "evals"), options);
const messages = ({ warnings }) => warnings.map(({ message }) => message).join("\n");

test("frontmatter beats case.yaml, also with a BOM and CRLF, and listed graders come first", () => {
  const [testCase] = load({
    "evals/a/prompt.md": "\uFEFF---\r\nmax_turns: 4\r\ntags: [x]\r\n---\r\n\r\nGreet.\r\n",
    "evals/a/case.yaml": {
      ...{ schema_version: "1.1", name: "Greets a/b", execution: { max_turns: 9, model: "haiku" } },
      graders: [{ name: "1st Check", type: "llm", criteria: "Kind.", weight: 2 }],
    },
  }).cases;
  expect(testCase).toMatchObject({
    ...{ id: "Greets a-b", tags: ["x"], repeat: 3, threshold: 1, input: { prompt: "Greet." } },
    agent: { maxModelTurns: 4, model: "haiku" },
    judges: { members: [{ id: "g1st-check", weight: 2 }, { id: "says" }] },
  });
});

test.each([
  ["evals/a/prompt.md", "---\nmax_turn: 3\n---\nGo.", /prompt.md:2:1 .*max_turns/],
  ["evals/a/prompt.md", "---\nenv: {HOME: x}\n---\nGo.", /prompt.md:2.*EVAL_/],
  ["evals/a/prompt.md", '---\nschema_version: "2.0"\n---\nGo.', /1\.0 or 1\.1/],
  ["evals/a/prompt.md", "---\nruns: 1\n---\n", /has no prompt/],
  ["evals/a/graders/says.md", "---\ntype: regex\nhello", /says.md:1:1 .*frontmatter/],
  ["evals/a/graders/says.md", "---\ntype: regex\nfocus: trace\n---\nx", /says.md:3.*no key of a regex grader/],
  ["evals/a/graders/says.md", "---\ntype: tool_used\n---\n", /says.md.*tool.*required/],
  ["evals/a/graders/says.md", "Only a note.", /has no grader/],
  ["evals/mocks/s/t.md", "---\nexpect: {id: /(/}\n---\nx", /t.md:2.*not a valid JavaScript regex/],
])("a fault in %s is named: %j", (file, text, message) => {
  expect(() => load({ [file]: text })).toThrow(message);
});

test.skipIf(process.platform === "win32")("a scaffold with CRLF is refused, but only if it would run", () => {
  const files = { "evals/a/case.yaml": { context: { scaffold_script: "s.sh" } }, "evals/a/s.sh": "\ntouch a\r\n" };
  expect(() => load(files, { grants: { scaffold: true } })).toThrow("s.sh:2:1  this line ends in CRLF");
  expect(load(files, { grants: {} }).cases).toHaveLength(1);
});

test("a run warns of what takes a flag, and leaves it out", () => {
  const files = {
    "evals/a/case.yaml": { context: { scaffold_script: "s.sh" }, execution: { allowed_tools: ["Bash", "TodoWrite"] } },
    "evals/a/s.sh": "true",
  };
  const plain = load(files, { grants: {} });
  expect(messages(plain)).toMatch(/--scaffold\n.*--allow-tools "Bash"/);
  const other = { "evals/b/prompt.md": "Greet.", "evals/b/graders/says.md": GRADER };
  expect(messages(load({ ...files, ...other }, { grants: {}, include: ["b"] }))).toBe("");
  expect(plain.cases[0].setupSteps).toEqual([]);
  expect(plain.cases[0].agent.allowedTools).toEqual([
    "Agent",
    "Read",
    "Skill",
    "ToolSearch",
    "Glob",
    "Grep",
    "TodoWrite",
  ]);
  expect(messages(load(files, { grants: { scaffold: true, allowTools: ["Bash(git *)"] } }))).toBe("");
});

test("beside a baseline, indicators are unscored, unless nothing else would be", () => {
  const fired = "---\ntype: tool_used\ntool: Skill\n---\n";
  const weights = (files) =>
    load(files, { grants: { baseline: true } }).cases[0].judges.members.map(({ weight }) => weight);
  expect(weights({ "evals/a/graders/fired.md": fired })).toEqual([0, undefined]);
  expect(weights({ "evals/a/graders/says.md": fired })).toEqual([undefined]);
});

test("a manifest may name the folder, eval.yaml wins, and a case's folder selects it", () => {
  const dir = writeTree({
    "kit/.claude-plugin/plugin.json": JSON.stringify({ name: "kit", experimental: { evals: "qa/cases" } }),
    "kit/qa/cases/group/a/prompt.md": "Greet.",
    "kit/qa/cases/group/a/graders/says.md": GRADER,
    ...Object.fromEntries(Object.entries(BASE).map(([path, text]) => [`native/${path}`, text])),
    "native/evals/eval.yaml": "",
    "other/SKILL.md": skillMd("other"),
    "other/evals/a/prompt.md": "Of another tool.",
  });
  const folder = join(dir, "kit/qa/cases");
  expect(findSuites([dir])).toEqual([folder, join(dir, "native/evals/eval.yaml")]);
  expect(splitTargets([join(folder, "group/a")])).toEqual({ paths: [folder], include: ["a"] });
  expect(loadSuite(folder)).toMatchObject({
    root: join(dir, "kit"),
    skills: [{ withheld: expect.arrayContaining([folder]) }],
  });
});

test("cases of one name in two groups go by their paths", () => {
  const { cases } = load({ "evals/more/a/prompt.md": "Greet.", "evals/more/a/graders/says.md": GRADER });
  expect(cases.map(({ id }) => id)).toEqual(["a", "more-a"]);
});

test("for a run, a case that does not load is kept as broken, unless none loads or the run is strict", () => {
  const bad = { "evals/b/prompt.md": "Greet.", "evals/b/graders/says.md": "---\ntype: regx\n---\nhello" };
  const options = { keepsBrokenCases: true };
  const suite = load(bad, options);
  expect(suite.cases.map(({ broken }) => broken)).toEqual([undefined, true]);
  expect(suite.cases[1].skip).toMatch(/does not load: .*says.md:2/);
  expect(messages(suite)).toContain("type");
  for (const other of [{}, { ...options, strict: true }, { ...options, include: ["b"] }])
    expect(() => load(bad, other)).toThrow(/says.md:2/);
});

test("import warns if the old graders would be installed with the skill", () => {
  const root = writeTree({ ...BASE, "qa/a/prompt.md": "Greet.", "qa/a/graders/says.md": GRADER });
  const warned = (folder) => messages(pluginEvalDocuments(join(root, folder), join(root, "evals"), {}));
  expect([warned("evals"), warned("qa")]).toEqual(["", expect.stringContaining("does not keep this folder")]);
});

test("a lone CR ends a line, so that frontmatter is not sent as the prompt", () => {
  const [testCase] = load({ "evals/a/prompt.md": "---\rruns: 2\r---\rGreet.\r" }).cases;
  expect(testCase).toMatchObject({ repeat: 2, input: { prompt: "Greet." } });
});

test("a group's mocks apply to its cases, over the suite's and under a case's", () => {
  const grouped = (id) => ({ [`evals/g/${id}/prompt.md`]: "Greet.", [`evals/g/${id}/graders/says.md`]: GRADER });
  const { cases } = load({
    ...{ ...grouped("b"), ...grouped("c") },
    "evals/mocks/s/get.md": "suite",
    "evals/g/mocks/s/get.md": "group",
    "evals/g/mocks/s/prompt.md": "a tool, and no case",
    "evals/g/c/mocks/s/get.md": "case",
  });
  const answers = cases.map(({ id, mcpServers }) => [
    id,
    JSON.stringify(mcpServers[0].fixture).match(/"(suite|group|case)"/g),
  ]);
  expect(answers).toEqual([
    ["a", ['"suite"']],
    ["b", ['"group"']],
    ["c", ['"case"']],
  ]);
});

const ban = (tool) => `---\ntype: tool_used\ntool: ${tool}\nmin: 0\nmax: 0\n---\n`;

test.each([
  [{ "evals/b/task.md": "Greet.", "evals/b/graders/says.md": GRADER }, /^b has graders but no prompt.md/],
  [{ "evals/a/graders/more.yaml": "type: regex" }, /does not end in .md/],
  [{ "evals/a/mocks/.replay/s/get-0a.json": "{}", "evals/mocks/s/get.md": "x" }, /recordings of get are not used/],
  [{ "evals/a/graders/more.MD": GRADER }, /does not end in .md/],
  [{ "evals/a/graders/no.md": ban("mcp__s__get") }, /no mock offers/],
  [{ "evals/a/graders/no.md": ban("mcp__other__get"), "evals/mocks/s/get.md": "x" }, /Did you mean "mcp__s__get"/],
  [{ "evals/a/graders/no.md": ban("mcp__s__get"), "evals/mocks/s/get.md": "x" }, /^$/],
])("what would test nothing gets a warning: %j", (files, warning) => {
  expect(messages(load(files))).toMatch(warning);
});

test("a command that takes only whole suites names the suite that a group lies in", () => {
  const root = writeTree({ ...BASE, "evals/g/b/prompt.md": "Greet.", "evals/g/b/graders/says.md": GRADER });
  expect(() => findSuites([join(root, "evals/g")])).toThrow(/only a part of a suite. Give .*evals instead/);
});
