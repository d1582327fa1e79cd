import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { skillMd, writeTree } from "../../e2e/support/cli.js";
import { HEAD, PROMPT } from "../../e2e/support/suites.js";
import { loadSuite } from "./load.js";
import { skillFiles } from "./skill-files.js";

const SKILL = { "SKILL.md": skillMd("demo"), "references/guide.md": "", "scripts/tool.py": "" };
const OWN = Object.keys(SKILL);
const SUITE = { "evals/eval.yaml": HEAD, "evals/cases/a.yaml": PROMPT };
const golden = (file) => ({ ...PROMPT, expect: { golden_file: file } });

async function installed(files, { evalFile = "evals/eval.yaml", links = {}, ...options } = {}) {
  const root = writeTree({ ...SKILL, ...files });
  for (const [link, target] of Object.entries(links)) symlinkSync(join(root, target), join(root, link));
  const { skills, warnings } = loadSuite(join(root, evalFile), { env: {}, ...options });
  return { files: await skillFiles(skills[0]), warnings: warnings.map(({ line, message }) => `${line} ${message}`) };
}

test.each([
  ["tests/eval.yaml", "tests/cases/a.yaml"],
  ["eval.yaml", "cases/a.yaml"],
  ["eval.yaml", "a.yaml"],
  ["evals/eval.yaml", "references/a.yaml"],
  ["evals/eval.yaml", "assets/cases/a.yaml"],
])("a suite in %s with a case in %s is not installed", async (evalFile, caseFile) => {
  const files = { [evalFile]: { ...HEAD, cases: { files: [caseFile] } }, [caseFile]: PROMPT };
  expect(await installed(files, { evalFile })).toEqual({ files: OWN, warnings: [] });
});

test("judges, expected outputs and fixtures are left out wherever they lie, also those of unselected cases", async () => {
  const context = { attachments: [{ path: "references/rubric.md" }] };
  const files = {
    "evals/eval.yaml": { ...HEAD, mcp: { servers: [{ name: "t", mode: "mocked", config_ref: "mocks/t.yaml" }] } },
    "evals/cases/a.yaml": PROMPT,
    "evals/cases/b.yaml": { ...golden("assets/answer.txt"), judge: { type: "script", script_path: "scripts/j.sh" } },
    "evals/cases/c.yaml": {
      ...PROMPT,
      context: { repo_fixture: "sample", git: { init: true, apply_diff: "fix.diff" } },
      judge: { type: "agent_judge", criteria: ["x"], context, skills: [{ path: "grader" }] },
    },
    "mocks/t.yaml": { tools: { get: { response_file: "../assets/reply.json" } } },
    "assets/reply.json": "{}",
    "assets/answer.txt": "",
    "scripts/j.sh": "",
    "sample/a/b.txt": "",
    "fix.diff": "",
    "references/rubric.md": "",
    "grader/SKILL.md": skillMd("grader"),
  };
  expect((await installed(files, { include: ["a"] })).files).toEqual(OWN);
});

test("a link to the suite's files is left out, and so is the target of a link that the suite names", async () => {
  const files = { ...SUITE, "evals/cases/a.yaml": golden("evals/answer.txt"), "references/real.txt": "" };
  const links = {
    "evals/answer.txt": "references/real.txt",
    "references/cases": "evals/cases",
    "copy.txt": "references/real.txt",
  };
  expect((await installed(files, { links })).files).toEqual(OWN);
});

test("results are left out under any name, and a folder that only looks like them stays", async () => {
  const files = {
    ...SUITE,
    "old/iteration-3/result.json": "{}",
    "old/report.html": "",
    "references/runs/iteration-1/run.json": "{}",
    "iteration-1/result.json": "{}",
    "report.html": "",
    "notes/iteration-1/plan.md": "",
  };
  expect((await installed(files)).files).toEqual([...OWN, "notes/iteration-1/plan.md"].sort());
});

test.each([
  ["assets/answer.txt", "Copy assets/answer.txt."],
  ["assets/answer.txt", "See [it](./assets/answer.txt#top)"],
  ["assets/answer.txt", "cat $SKILL_DIR/assets/answer.txt"],
  ["assets/answer.txt", "type assets\\answer.txt"],
  ["assets/the answer (1).txt", "Copy `assets/the answer (1).txt`"],
  ["assets/the answer.txt", "See [it](assets/the%20answer.txt)"],
  ["scripts/check.py", "Run `check.py`"],
  ["evals/answer.txt", "Copy evals/answer.txt"],
])("%s is installed, with a warning, when SKILL.md says: %s", async (file, line) => {
  const files = { ...SUITE, "SKILL.md": `${skillMd("demo")}${line}\n`, "evals/cases/a.yaml": golden(file), [file]: "" };
  expect(await installed(files)).toEqual({
    files: [...OWN, file].sort(),
    warnings: [expect.stringContaining(`7 cites ${file}, which the suite also uses`)],
  });
});

test("a mention of evals/eval.yaml, or of a file with the same name, installs nothing", async () => {
  const files = {
    ...SUITE,
    "SKILL.md": `${skillMd("demo")}Write evals/eval.yaml, evals/cases/a.yaml and answer.txt.\n`,
    "evals/cases/a.yaml": golden("expected/answer.txt"),
    "expected/answer.txt": "",
  };
  expect(await installed(files)).toEqual({ files: OWN, warnings: [] });
});

test("an exclude that would never end is ended at the deadline", async () => {
  vi.stubEnv("SKILL_UP_CHECK_SECONDS", "0.2");
  onTestFinished(() => vi.unstubAllEnvs());
  const skills = [{ path: ".", exclude: [`${"*a".repeat(20)}*b`] }];
  const files = { ...SUITE, "evals/eval.yaml": { ...HEAD, skills }, ["a".repeat(100)]: "" };
  await expect(installed(files)).rejects.toThrow(/include and exclude of .* was ended after 0.2 s/);
});
