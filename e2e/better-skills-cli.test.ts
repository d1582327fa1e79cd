// draft, coverage, ablate and improve on the real Claude Code, with a scripted model.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exampleCase } from "../src/commands/draft/prompt.js";
import { skillMd, skillUp, writeTree } from "./support/cli.js";
import { suiteOf } from "./support/engine-suite.js";
import { startModel } from "./support/model.js";

const SKILL = ".claude/skills/demo";

test("new --draft keeps the drafts that validate and that the audit accepts, and marks them", async () => {
  const written = writeTree({
    "evals/cases/good.yaml": exampleCase("demo"),
    "evals/cases/lazy.yaml": { input: { prompt: "Say hello." }, expect: { must_contain: ["hello"] } },
    "evals/cases/typo.yaml": { input: { prompt: "Go." }, expect: { must_contains: ["x"] } },
    "evals/triggers.json": JSON.stringify([{ query: "What is waiting?", should_trigger: true }]),
    "SKILL.md": "changed",
  });
  const model = await startModel([{ shell: `cp -r ${written}/. .` }, "Done."]);
  const root = writeTree({ "SKILL.md": skillMd("demo") });
  const { exitCode, all } = await skillUp(["new", root, "--draft"], { env: model.env });
  expect(exitCode, all).toBe(0);
  expect(all).toMatch(
    /Dropped evals\/cases\/lazy.yaml: .*repeats the prompt\nDropped evals\/cases\/typo.yaml: line \d+/,
  );
  expect(readdirSync(join(root, "evals/cases"))).toEqual(["good.yaml"]);
  expect(readFileSync(join(root, "evals/cases/good.yaml"), "utf8")).toMatch(/^# A draft/);
  expect(readFileSync(join(root, "SKILL.md"), "utf8")).toBe(skillMd("demo"));
  expect(existsSync(join(root, "evals/triggers.json"))).toBe(true);
  const run = await skillUp(["run", root, "--tag", "draft", "--engine", "reference", "--strict"]);
  expect(run.exitCode, run.all).toBe(0);
});

test("coverage counts what trials read and ran, and ablate sends the model the skill without a part", async () => {
  const files = {
    "SKILL.md": `${skillMd("demo")}## Extra\nEXTRA-TEXT\n`,
    "references/used.md": "used",
    "references/unused.md": "12345678",
    "scripts/tool.sh": "echo ran",
  };
  const root = suiteOf("claude_code", { a: { expect: { must_contain: ["ran"] } } }, { files });
  const shell = `cat ${SKILL}/references/used.md; cd ${SKILL} && ls references && sh scripts/tool.sh`;
  const model = await startModel([{ skill: "demo" }, { shell }, "{{result}}"]);
  const cli = (...args) => skillUp(args, { env: model.env });
  await cli("run", root);
  await cli("run", root, "--changed");
  const coverage = JSON.parse((await skillUp(["coverage", root, "--json"])).stdout);
  expect(coverage).toMatchObject({ trials: 1, never_used: ["references/unused.md"] });
  expect(coverage.files.map(({ path, read, ran }) => `${path} ${read} ${ran}`)).toEqual([
    "SKILL.md 1 0",
    "references/unused.md 0 0",
    "references/used.md 1 0",
    "scripts/tool.sh 0 1",
  ]);
  expect([coverage.files[1].tokens, coverage.sections.at(-1)]).toEqual([2, { name: "Extra", tokens: 5 }]);

  model.requests.length = 0;
  const { stdout, all } = await cli("ablate", root, "--repeat", "1", "--json");
  expect(
    JSON.parse(stdout).parts.map(({ verdict }) => verdict),
    all,
  ).toEqual(["unknown", "unknown"]);
  const sent = model.requests
    .filter(({ step }) => step === 2)
    .map(({ text }) => [/Follow the request/, /EXTRA-TEXT/].map((part) => part.test(text)));
  expect(sent).toEqual([
    [true, true],
    [false, true],
    [true, false],
  ]);
});

test("improve --description has the agent reword the description, and shows it no held-out query", async () => {
  const queries = ["one", "two"].map((word) => ({ query: `Plan release ${word}.`, should_trigger: true }));
  const root = suiteOf("claude_code", {}, { files: { "evals/triggers.json": JSON.stringify(queries) } });
  const edit = "cat .skill-up-feedback.json; sed -i 's/A skill for tests./Plans RELEASES./; s/Follow/Ignore/' SKILL.md";
  const model = await startModel(({ text, step }) => {
    if (step > 0) return "Done.";
    if (text.includes("Rewrite the description")) return { shell: edit };
    return text.includes("Plans RELEASES") ? { skill: "demo" } : "No.";
  });
  const { exitCode, all } = await skillUp(["improve", root, "--description", "--write", "--parallelism", "2"], {
    env: model.env,
  });
  expect(exitCode, all).toBe(0);
  expect(readFileSync(join(root, "SKILL.md"), "utf8")).toBe(skillMd("demo", '"Plans RELEASES."'));
  const shown = model.requests
    .filter(({ text }) => text.includes("Rewrite the description"))
    .map(({ text }) => text)
    .join();
  expect(queries.filter(({ query }) => shown.includes(query))).toHaveLength(1);
});
