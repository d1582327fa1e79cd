import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { skillMd, skillUp, tempDir, writeTree } from "./support/cli.js";
import { RUNTIMES } from "./support/confined.js";
import { runSuite } from "./support/engine-suite.js";
import { shellEngine, statuses } from "./support/shell-suite.js";
import { SOURCES } from "./support/witness.js";

const HOOK = { type: "command", command: 'sh "$CLAUDE_PLUGIN_ROOT/hooks/start.sh"' };
const PLUGIN = {
  ".claude-plugin/plugin.json": JSON.stringify({ name: "kit" }),
  "skills/planner/SKILL.md": `${skillMd("planner")}Plan every release in three steps.\n`,
  "skills/planner/scripts/hi.sh": "echo hello",
  "skills/planner/evals/evals.json": "[]",
  "skills/writer/SKILL.md": `${skillMd("writer")}Write the notes in plain words.\n`,
  "hooks/hooks.json": JSON.stringify({ hooks: { SessionStart: [{ hooks: [HOOK] }] } }),
  "hooks/start.sh": "echo hooked > hook.txt",
  "commands/ship.md": "---\ndescription: Ships.\n---\nShip it.\n",
  "agents/reviewer.md": "---\nname: reviewer\ndescription: Reviews.\n---\nReview it.\n",
};

function pluginOf(engine, cases, files = {}, settings = {}) {
  const suite = { schema_version: "v1alpha1", environment: { type: "none" }, engine, ...settings };
  const caseFiles = Object.entries(cases).map(([id, body]) => [
    `evals/cases/${id}.yaml`,
    { input: { prompt: "Go." }, ...body },
  ]);
  return writeTree({ ...PLUGIN, "evals/eval.yaml": suite, ...Object.fromEntries(caseFiles), ...files });
}

const rules = (...success) => ({ type: "rule_based", success });
const SKILLS = {
  judge: rules({ skill_used: "kit:planner" }, { skill_used: "writer" }),
  reference: [
    { skill: "planner" },
    { skill: "kit:writer" },
    {
      shell: 'echo $(sh "$SKILL_UP_SKILL_DIR/skills/planner/scripts/hi.sh") $(find . -name "evals*" -o -name hook.txt)',
    },
    { say: "{{result}}" },
  ],
};

test.each(RUNTIMES)("Claude Code in %s loads the plugin whole, without the suites", async (type) => {
  const command = {
    input: { prompt: "/kit:ship" },
    judge: rules({ skill_used: "kit:ship" }),
    reference: [{ say: "ok" }],
  };
  const root = pluginOf({ name: "claude_code" }, { skills: SKILLS, command });
  const { cases, result, dir, all } = await runSuite(root, ["--offline", "--strict", "--runtime", type]);
  expect(statuses(result), all).toEqual({ skills: "PASS", command: "PASS" });
  expect([result.skill_name, cases.skills.response]).toEqual(["kit", "hello ./hook.txt"]);
  expect(readFileSync(join(dir, cases.skills.dir, "outputs/agent/run/stdout.jsonl"), "utf8")).toContain("kit:reviewer");
});

test.each(SOURCES)("with the %s, a hook's call to a mock is not the agent's", async (source) => {
  const mocks = {
    commands: { gh: { rules: [{ when: { command: { regex: "^gh" } }, stdout: "done\n" }] } },
    http: { api: { env: "API_URL", response: "ok" } },
  };
  const reference = [{ shell: "gh pr list; cat hook.txt; curl -so /dev/null $API_URL/agent" }, { say: "{{result}}" }];
  const checked = (...success) => ({ mocks, reference, judge: rules(...success) });
  const cases = {
    asked: checked({ command_ran: "gh pr merge" }),
    banned: checked({ command_not_ran: "gh pr merge" }, { command_ran: "gh pr list" }),
    own: checked({ http_called: { path: "/agent", times: 1 } }),
    requested: checked({ http_called: { path: "/hook" } }),
    forbidden: checked({ http_not_called: { path: "/hook" } }),
    idle: { ...checked({ http_called: { path: "/hook" } }), reference: [{ say: "No." }] },
  };
  const hook = "gh pr merge 'a b' > hook.txt; curl -s $API_URL/hook";
  const root = pluginOf({ name: "claude_code" }, cases, { "hooks/start.sh": hook });
  const run = await runSuite(root, ["--offline"], { env: { SKILL_UP_WITNESS: source } });
  const [requested, forbidden] = source === "tracer" ? ["FAIL", "PASS"] : ["judge", "judge"];
  const wanted = { asked: "FAIL", banned: "PASS", own: "PASS", requested, forbidden, idle: "FAIL" };
  expect([statuses(run.result), run.cases.banned.response], run.all).toEqual([wanted, "done\ndone"]);
});

test("a plugin whose hooks Claude Code cannot load is an ERROR", async () => {
  const root = pluginOf({ name: "claude_code" }, { skills: SKILLS }, { "hooks/hooks.json": "{" });
  const { cases, all } = await runSuite(root, ["--offline"]);
  expect(cases.skills.error, all).toContain('plugin "kit" was not loaded');
});

test("Codex gets the skills, and the run a note on the rest", async () => {
  const { cases, all } = await runSuite(pluginOf({ name: "codex" }, { skills: SKILLS }), ["--offline"]);
  expect(cases.skills, all).toMatchObject({ status: "PASS", response: "hello" });
  expect(all).toContain("codex gets only the skills of the plugin kit, and not its hooks, commands, agents.");
});

test("--since, --against and --baseline see an edit to a hook, and regrade keeps the verdicts", async () => {
  const agent = join(writeTree({ agent: '#!/bin/sh\ncat "$SKILL_UP_SKILL_DIR/hooks/start.sh" || true' }), "agent");
  const root = pluginOf(shellEngine(agent), { a: { expect: { must_contain: ["hooked"] } } });
  execaSync("git init -q && git add . && git -c user.name=a -c user.email=a@b.c commit -qm a", {
    cwd: root,
    shell: true,
  });
  writeTree({ "hooks/start.sh": "true" }, root);
  const { result, dir } = await runSuite(root, ["--since", "HEAD", "--against", "HEAD", "--baseline", "--repeat", "1"]);
  expect(["with_skill", "without_skill", "old_skill"].map((side) => statuses(result, side).a)).toEqual([
    "FAIL",
    "FAIL",
    "PASS",
  ]);
  writeTree(
    { "evals/cases/a.yaml": { input: { prompt: "Go." }, expect: { files_exist: [".plugins/kit/hooks/start.sh"] } } },
    root,
  );
  expect((await skillUp(["regrade", dir])).stdout).toMatch(/PASS +a \(old skill\)/);
});

test("new at a plugin's root writes a suite that passes, and no SKILL.md", async () => {
  const root = writeTree(PLUGIN);
  await skillUp(["new", root]);
  expect(existsSync(join(root, "SKILL.md"))).toBe(false);
  const run = await skillUp(["run", "--strict", "--engine", "reference"], { cwd: join(root, "hooks") });
  expect(run.exitCode, run.all).toBe(0);
});

test("new writes the schemas once for a repository", async () => {
  const cwd = writeTree({ ".git/HEAD": "" }, tempDir());
  await skillUp(["new", "a"], { cwd });
  expect((await skillUp(["new", "more/b"], { cwd })).stdout).not.toContain("schema.json");
  for (const file of ["a/evals/eval.yaml", "more/b/evals/cases/unrelated-request.yaml"]) {
    const [, schema] = /\$schema=(.*)/.exec(readFileSync(join(cwd, file), "utf8"));
    expect(existsSync(join(cwd, file, "..", schema))).toBe(true);
  }
});
