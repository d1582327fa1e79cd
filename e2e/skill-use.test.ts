import { delimiter, dirname } from "node:path";
import { expect, test } from "vitest";
import { cleanEnv, NODE22, writeTree } from "./support/cli.js";
import { runSuite, suiteOf } from "./support/engine-suite.js";
import { startModel } from "./support/model.js";

const MARK = "Begin every report with a zebra.";
const skill = (name, body, header = "") => `---\nname: ${name}\ndescription: For tests.\n${header}---\n${body}\n`;
const FILE = "$(ls .*/skills/demo/SKILL.md)";

/** Each is a prompt, and the model's first step. */
const WAYS = {
  slash: ["/demo"],
  dollar: ["Use $demo."],
  inside: ["Use /demo or $demo: or [$demo](nowhere)"],
  tool: ["Go", { skill: "demo" }],
  missing: ["Go", { skill: "demo2" }],
  read: ["Go", { shell: `cat ${FILE}; false` }],
  header: ["Go", { shell: `head -3 ${FILE}; cat ${FILE} > copy` }],
};

/** The slow CLIs get the ways that are their own. */
test.for([
  ["claude_code", Object.keys(WAYS), ["slash", "tool", "read"]],
  ["codex", Object.keys(WAYS), ["dollar", "tool", "read"]],
  ["opencode", ["slash", "missing"], []],
  ["qwen_code", ["slash", "missing"], ["slash"]],
])("on %s a skill is used exactly when a request has its text", async ([engine, ways, expected], { skip }) => {
  skip(engine === "qwen_code" && !NODE22, "needs Node 22");
  const wayOf = ({ text }) => /WAY-(\w+)/.exec(text)?.[1];
  const model = await startModel((request) => (request.step === 0 && WAYS[wayOf(request)]?.[1]) || "done");
  const cases = Object.fromEntries(ways.map((way) => [way, { input: { prompt: `${WAYS[way][0]} WAY-${way}` } }]));
  const root = suiteOf(engine, cases, { files: { "SKILL.md": skill("demo", MARK) } });
  const PATH = engine === "qwen_code" ? [dirname(NODE22), cleanEnv().PATH].join(delimiter) : cleanEnv().PATH;
  const args = ["--parallelism", "2", ...(ways.length === 2 ? ["--model", "openai/m"] : [])];
  const run = await runSuite(root, args, { env: { ...model.env, PATH } });
  expect(run.exitCode, run.all).toBe(0);
  const reached = ways.filter((way) => model.requests.some((one) => wayOf(one) === way && one.text.includes(MARK)));
  expect(ways.filter((way) => run.cases[way].skills_used.length > 0)).toEqual(reached);
  expect(reached).toEqual(expected);
  // One of Qwen Code's bundled skills, which would compete with the one under test.
  expect(model.requests.filter(({ text }) => text.includes("qc-helper"))).toHaveLength(0);
});

test("what Claude Code says without a model's answer is never graded", async () => {
  const model = await startModel(({ text }) => (text.includes("REFUSE") ? { status: 400 } : "done"));
  const files = {
    "SKILL.md": skill("demo", "Remote: !`git remote get-url nowhere`"),
    "forked/SKILL.md": skill("forked", MARK, "context: fork\n"),
  };
  const say = (...prompts) => ({ input: { turns: prompts.map((content) => ({ role: "user", content })) } });
  const cases = {
    command: say("/demo"),
    later: say("Hello", "/demo"),
    cleared: say("Hello", "/clear"),
    forked: say("/forked"),
    refused: say("/forked REFUSE"),
  };
  const skills = [".", "forked"].map((path) => ({ source: "local_path", path }));
  const root = suiteOf("claude_code", cases, { files, skills });
  const run = await runSuite(root, ["--parallelism", "2"], { env: model.env });
  const unasked = { status: "ERROR", skills_used: [], error: expect.stringMatching(/no model was asked.*git remote/) };
  expect(run.cases).toMatchObject({
    command: unasked,
    later: unasked,
    cleared: { status: "PASS" },
    forked: { status: "PASS", response: "done", skills_used: [{ name: "forked", via: "prompt" }] },
    refused: { status: "ERROR", error_kind: "provider" },
  });
});

test("a check on a skill is undecided if the model asked for it and the CLI could not load it", async () => {
  const model = await startModel(({ step, text }) => (step === 0 ? { skill: /WANT<(.+?)>/.exec(text)[1] } : "done"));
  const broken = "Remote: !`git remote get-url nowhere`";
  const files = {
    "SKILL.md": skill("demo", broken),
    "manual/SKILL.md": skill("manual", MARK, "disable-model-invocation: true\n"),
    "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
    "kit/commands/ship.md": skill("ship", broken),
  };
  const asking = (name, checks, judge) => ({ input: { prompt: `WANT<${name}>` }, expect: checks, judge });
  const cases = {
    banned: asking("demo", { skill_not_used: "demo" }),
    wanted: asking("demo", { skill_used: "demo" }),
    failure: asking("demo", undefined, { type: "rule_based", failure: [{ skill_used: "demo" }] }),
    padded: asking(" demo", { skill_not_used: "demo" }),
    command: asking("kit:ship", { skill_not_used: "kit:ship" }),
    manual: asking("manual", { skill_not_used: "manual" }),
    other: asking("missing", { skill_not_used: "demo" }),
  };
  const skills = [".", "manual", "kit"].map((path) => ({ source: "local_path", path }));
  const run = await runSuite(suiteOf("claude_code", cases, { files, skills }), [], { env: model.env });
  expect(model.requests.filter(({ text }) => text.includes("Remote: "))).toHaveLength(0);
  const undecided = { status: "ERROR", undecided: true, error: expect.stringMatching(/could not load it.*git remote/) };
  expect(run.cases, run.all).toMatchObject({
    banned: undecided,
    wanted: undecided,
    failure: undecided,
    padded: undecided,
    command: undecided,
    manual: { status: "PASS" },
    other: { status: "PASS" },
  });
});

test("a ban passes on a skill that Copilot keeps for its user, and says it cannot find", async () => {
  const model = await startModel([{ skill: "manual" }]);
  const files = { "manual/SKILL.md": skill("manual", MARK, "disable-model-invocation: true\n") };
  const skills = [".", "manual"].map((path) => ({ source: "local_path", path }));
  const root = suiteOf("copilot", { banned: { expect: { skill_not_used: "manual" } } }, { files, skills });
  const run = await runSuite(root, [], { env: model.env });
  expect(model.requests.at(-1).result).toContain("not found");
  expect(run.cases.banned.status, run.all).toBe("PASS");
});

test("OpenCode is not graded where it cannot start ripgrep for a skill or a search", async () => {
  const steps = {
    skill: { skill: "demo" },
    grep: { tool: "grep", input: { pattern: "a", path: "notes" } },
    astray: { tool: "glob", input: { pattern: "*", path: "nowhere" } },
    subagent: { tool: "task", input: { description: "Search", prompt: "WAY-grep", subagent_type: "general" } },
  };
  const model = await startModel(({ step, text }) => (step === 0 ? steps[/WAY-(\w+)/.exec(text)[1]] : "done"));
  const context = { files: { "notes/a.txt": "a" } };
  const cases = Object.fromEntries(
    Object.keys(steps).map((way) => [
      way,
      { input: { prompt: `WAY-${way}` }, context, expect: { skill_not_used: "demo" } },
    ]),
  );
  const PATH = [writeTree({ rg: "#!/nowhere\n" }), cleanEnv().PATH].join(delimiter);
  const run = await runSuite(suiteOf("opencode", cases), ["--model", "openai/m"], { env: { ...model.env, PATH } });
  const lacking = { status: "ERROR", error_kind: "setup", error: expect.stringContaining("Install ripgrep") };
  expect(run.cases, run.all).toMatchObject({
    skill: lacking,
    grep: lacking,
    subagent: lacking,
    astray: { status: "PASS" },
  });
});

test("Copilot has used a skill that it loaded by a name in capitals", async () => {
  const model = await startModel([{ skill: "DEMO" }]);
  const files = { "SKILL.md": skill("demo", MARK) };
  const root = suiteOf("copilot", { banned: { expect: { skill_not_used: "demo" } } }, { files });
  const run = await runSuite(root, [], { env: model.env });
  expect(model.requests.at(-1).text).toContain(MARK);
  expect(run.cases.banned, run.all).toMatchObject({ status: "FAIL", skills_used: [{ name: "demo" }] });
});

test("a ban on Claude Code's Skill does not pass where Copilot's own tool failed to load the skill", async () => {
  const model = await startModel([{ shell: `rm ${FILE}` }, { skill: "demo" }]);
  const judge = { type: "rule_based", success: [{ tool_used: { tool: "Skill", input_match: "demo", times: 0 } }] };
  const run = await runSuite(suiteOf("copilot", { banned: { judge } }), [], { env: model.env });
  expect(run.cases.banned, run.all).toMatchObject({
    status: "ERROR",
    error: expect.stringContaining("could not load it"),
  });
});

test.for([
  ["two lists on a line", "description: ZEBRA\nargument-hint: [a] [b]", false],
  ["a list as description", "description: [ZEBRA]", false],
  ["an alias of nothing", "description: ZEBRA\nfiles: *.md", false],
  ["a colon", "description: ZEBRA when: always", true],
])("OpenCode is graded only if it offered a skill with %s in its frontmatter", async ([, header, offered]) => {
  const model = await startModel(["done"]);
  const files = { "SKILL.md": `---\nname: demo\n${header}\n---\n${"A long skill.\n".repeat(40_000)}` };
  const root = suiteOf("opencode", { banned: { expect: { skill_not_used: "demo" } } }, { files });
  const run = await runSuite(root, ["--model", "openai/m"], { env: model.env });
  expect(model.requests.some(({ text }) => text.includes("ZEBRA"))).toBe(offered);
  expect(run.cases.banned.error_kind ?? run.cases.banned.status, run.all).toBe(offered ? "PASS" : "skill_not_loaded");
});
