import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readJson, skillMd, skillUp, tempDir, writeTree } from "./support/cli.js";
import { startModel } from "./support/model.js";
import { repository } from "./support/repository.js";
import { shellCase, shellSuite, statuses } from "./support/shell-suite.js";
import { timeLimit } from "./support/time-limit.js";

/** The model would go on for ever after the skill, so these pass only if the trial stops when it fires. */
const SCRIPTS = {
  "after a shell call": [{ shell: "ls" }, { skill: "notes" }, { hang: true }],
  "after another skill": [{ skill: "diary" }, { skill: "notes" }, { hang: true }],
  "the neighbour wins": [{ skill: "diary" }, "done"],
  "nothing to do with it": [{ shell: "ls .claude/skills/notes/SKILL.md .codex/skills/notes/SKILL.md; true" }, "done"],
};

describe.each(["claude_code", "codex"])("on the real %s", (engine) => {
  test("a trigger test sees a skill that fires late, and who won when it did not", async () => {
    const queries = Object.keys(SCRIPTS).map((query, index) => ({ query, should_trigger: index < 3 }));
    const root = writeTree({ "SKILL.md": skillMd("notes"), "evals/queries.json": JSON.stringify({ queries }) });
    const neighbour = writeTree({ "SKILL.md": skillMd("diary") }, join(tempDir(), "diary"));
    const model = await startModel(
      ({ text, step }) => Object.entries(SCRIPTS).find(([query]) => text.includes(query))[1][step],
    );
    const flags = ["--engine", engine, "--neighbour", neighbour, "--parallelism", "4", "--repeat", "2"];
    const { exitCode, all } = await skillUp(["trigger", join(root, "evals/queries.json"), ...flags], {
      env: model.env,
    });
    const result = readJson(`${root}-workspace/iteration-1/result.json`);
    expect(Object.values(statuses(result)), all).toEqual(["PASS", "PASS", "FAIL", "PASS"]);
    expect(exitCode).toBe(1);
    expect(result.trigger).toMatchObject({
      precision: { hits: 2, total: 2 },
      recall: { hits: 2, total: 3 },
      neighbours: { diary: 2 },
    });
    expect(result.case_results[1].skills_used.map(({ name }) => name)).toEqual(["diary", "notes"]);
    expect(/description/.test(result.notes?.join() ?? "")).toBe(engine === "codex");
  });
});

test("a folder's skills are tested together, on each query once, and a list that the CLI cuts is pointed out", async () => {
  const repo = repository({});
  const skill = (dir, name, description, queries) => ({
    [`skills/${dir}/SKILL.md`]: `---\nname: ${name}\ndescription: ${description}\n---\nDo it.\n`,
    ...(queries && {
      [`skills/${dir}/evals/triggers.json`]: JSON.stringify(
        Object.entries(queries).map(([query, should_trigger]) => ({ query, should_trigger })),
      ),
    }),
  });
  repo.write({
    ...skill("notes", "notes", "Takes <notes> & lists.", { "Q:notes": true, "Q:kit:diary": true, "Q:none": true }),
    "skills/kit/.claude-plugin/plugin.json": JSON.stringify({ name: "kit" }),
    ...skill("kit/skills/diary", "diary", "Keeps a diary.", { "Q:notes": false, "Q:kit:diary": true }),
  });
  repo.commit();
  const model = await startModel(({ text, step }) => {
    const [, name] = /Q:([\w:]+)/.exec(text);
    return step === 0 && name !== "none" ? { skill: name } : "done";
  });
  const trigger = async (...flags) => {
    model.requests.length = 0;
    const args = ["trigger", "skills", "--output-dir", "out", "--parallelism", "3", ...flags];
    const run = await skillUp(args, { cwd: repo.cwd, env: model.env });
    const asked = model.requests.filter(({ step }) => step === 0).map(({ text }) => /Q:[\w:]+/.exec(text)[0]);
    return { ...run, asked: asked.sort() };
  };
  const first = await trigger();
  expect([first.exitCode, first.asked], first.all).toEqual([1, ["Q:kit:diary", "Q:none", "Q:notes"]]);
  expect(first.stdout).toContain("notes fired on 1 of 3; diary took 1.");
  expect(first.all).not.toContain("its list of skills");
  expect(readJson(repo.cwd, "out/iteration-1/result.json").trigger).toMatchObject({
    precision: { hits: 2, total: 2 },
    recall: { hits: 2, total: 4 },
  });

  expect(await trigger("--since", "HEAD")).toMatchObject({ exitCode: 0, asked: [] });
  repo.write({ "skills/kit/skills/diary/more.md": "new" });
  expect((await trigger("--since", "HEAD")).asked).toEqual(["Q:kit:diary", "Q:notes"]);
  for (let index = 0; index < 60; index++)
    repo.write(skill(`s${index}`, `s${index}`, `${index} ${"word ".repeat(190)}`));
  const crowded = await trigger("--since", "HEAD");
  expect(crowded.asked, crowded.all).toHaveLength(3);
  expect(readJson(repo.cwd, "out/iteration-3/result.json").notes.join()).toMatch(/cuts its list of skills.* of 62/);
});

test("a query keeps its id when the file changes, and may not contradict itself", async () => {
  const suite = shellSuite({});
  const idsOf = async (iteration, ...queries) => {
    writeTree(
      { "evals/triggers.json": JSON.stringify(queries.map((query) => ({ query, should_trigger: false }))) },
      suite.root,
    );
    await suite.cli(["trigger", suite.root, "--repeat", "1"]);
    return readJson(suite.folder(iteration), "result.json").case_results.map(({ case_id }) => case_id);
  };
  const [kept] = await idsOf(1, "echo a");
  expect(await idsOf(2, "echo new", "echo a", "echo a")).toEqual([expect.not.stringMatching(kept), kept]);
  const both = [true, false].map((should_trigger) => ({ query: "Plan.", should_trigger }));
  writeTree({ "evals/triggers.json": JSON.stringify(both) }, suite.root);
  expect((await suite.cli(["trigger", suite.root])).stderr).toMatch(/triggers\.json:1:\d+ .*opposite/);
});

test("a crash or a timeout is unknown, and a skill that never fires is pointed out if it should have", async () => {
  const limit = timeLimit();
  const quiet = `echo '{"exit_code": 0, "transcript": []}'`;
  const queries = ["exit 1", limit.hang, quiet].map((query) => ({ query, should_trigger: false }));
  const suite = shellSuite(
    {},
    {
      files: { "queries.json": JSON.stringify(queries) },
      env: limit.env,
      custom: { response_format: "session_result" },
    },
  );
  const { stdout } = await suite.cli(["trigger", join(suite.root, "queries.json"), "--timeout", String(limit.seconds)]);
  expect(suite.result().case_results.map(({ status, trial_stats }) => [status, trial_stats.valid])).toEqual([
    ["ERROR", 0],
    ["ERROR", 0],
    ["PASS", 3],
  ]);
  expect(suite.result().trigger.unknown).toBe(6);
  expect(stdout).not.toContain("fired in no trial");
  writeTree({ "queries.json": JSON.stringify([{ query: quiet, should_trigger: true }]) }, suite.root);
  expect((await suite.cli(["trigger", join(suite.root, "queries.json")])).stdout).toContain("fired in no trial");
});

test("a skill is not blamed for queries that never ran", async () => {
  const suite = shellSuite({}, { files: { "queries.json": '[{"query": "Plan.", "should_trigger": true}]' } });
  const { stdout } = await suite.cli(["trigger", join(suite.root, "queries.json"), "--engine", "reference"]);
  expect(stdout).toContain("Nothing ran");
  expect(stdout).not.toContain("fired in no trial");
});

test("a bad query is a located error", async () => {
  const root = writeTree({
    "SKILL.md": skillMd("notes"),
    "q.json": '[\n{"query": "hello", "should_trigger": "maybe"}]',
  });
  const { exitCode, stderr } = await skillUp(["trigger", "q.json"], { cwd: root });
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/^q\.json:2:\d+ .*should_trigger/);
});

test("a baseline that reads the skill, and any trial that reads the suite, is an ERROR", async () => {
  const suite = shellSuite({ clean: "unused" });
  const peek = (path) => shellCase("go", { reference: [{ shell: `cat ${join(suite.root, path)}` }, { say: "ok" }] });
  suite.setCase("clean", shellCase("go", { reference: [{ say: "ok" }] }));
  suite.setCase("skill", peek("SKILL.md"));
  suite.setCase("suite", peek("evals/eval.yaml"));
  suite.setCase("then-fails", peek("evals/eval.yaml; false"));
  suite.setCase("missing", peek("evals/missing.yaml"));
  await suite.run("--engine", "reference", "--baseline");
  const flagged = suite.result().case_results.filter((entry) => entry.status === "ERROR");
  for (const entry of flagged) expect(entry).toMatchObject({ error_kind: "contaminated", grading: null });
  expect(flagged.map((entry) => `${entry.case_id} ${entry.configuration}`)).toEqual([
    "skill without_skill",
    "suite with_skill",
    "suite without_skill",
    "then-fails with_skill",
    "then-fails without_skill",
  ]);
});
