import { chmodSync, cpSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { AS_NEW_USER, readJson, skillMd, tempDir, writeTree } from "./support/cli.js";
import { answer, committedSuite, git } from "./support/committed-suite.js";
import { hasSandbox } from "./support/confined.js";
import { shellCase, shellSuite, statuses } from "./support/shell-suite.js";

const input = { prompt: answer("a") };
const GATE = ["--against", "HEAD", "--repeat", "1"];

function commit({ repo }) {
  git(repo, "add", ".");
  git(repo, "commit", "--quiet", "--allow-empty", "--message=next");
}

function editSettings({ root }, more) {
  writeTree({ "evals/eval.yaml": { ...readSettings(root), ...more } }, root);
}
const readSettings = (root) => parse(readFileSync(join(root, "evals/eval.yaml"), "utf8"));

const write = (files) => (suite) => writeTree(files, suite.root);
const setCase = (spec) => (suite) => suite.setCase("a", spec);
const deleteCase = ({ root }) => rmSync(join(root, "evals/cases/a.yaml"));
const breakSkill = write({ "a.txt": "no" });

function judgeBy(script, path = "evals/judge.sh") {
  return (suite) => {
    suite.setCase("a", { input, judge: { type: "script", script_path: path } });
    writeTree({ [path]: `#!/bin/sh\n${script}\n` }, suite.root);
  };
}
const SAYS_OK = 'test "$EVAL_FINAL_MESSAGE" = ok';

/** How each suite was at the ref, and the edit that hides the break. */
const HIDINGS = {
  "deleting the case": [() => {}, deleteCase],
  "its expect": [() => {}, setCase({ input, expect: { must_contain: ["o"] } })],
  skip: [() => {}, setCase(shellCase(input.prompt, { skip: "flaky" }))],
  "known_failure and a new name": [
    () => {},
    (suite) => {
      deleteCase(suite);
      suite.setCase("c", shellCase(input.prompt, { known_failure: "flaky" }));
    },
  ],
  "its listing": [() => {}, (suite) => editSettings(suite, { cases: { files: ["evals/cases/b.yaml"] } })],
  "a shared judge": [judgeBy(SAYS_OK, "../../judges/ok.sh"), judgeBy("true", "../../judges/ok.sh")],
  "a file of the skill that a judge imports": [
    (suite) => {
      judgeBy('. "$(dirname "$0")/../scripts/lib.sh"; test "$EVAL_FINAL_MESSAGE" = "$WANTED"')(suite);
      writeTree({ "scripts/lib.sh": "WANTED=ok" }, suite.root);
    },
    write({ "scripts/lib.sh": "WANTED=no" }),
  ],
  "a golden file": [
    (suite) => {
      suite.setCase("a", { input, expect: { golden_file: "evals/a.golden" } });
      writeTree({ "evals/a.golden": "ok" }, suite.root);
    },
    write({ "evals/a.golden": "no" }),
  ],
  "a fixture": [
    (suite) => {
      suite.setCase("a", shellCase(`${input.prompt} more.txt`, { context: { repo_fixture: "evals/repo" } }));
      writeTree({ "evals/repo/more.txt": "" }, suite.root);
    },
    write({ "evals/repo/more.txt": "ok" }),
  ],
  "the project's defaults": [
    (suite) => {
      suite.setCase("a", { input });
      writeTree({ ".skill-up.yaml": { cases: { defaults: { expect: { must_contain: ["ok"] } } } } }, suite.repo);
    },
    ({ repo }) => writeTree({ ".skill-up.yaml": { cases: { defaults: { expect: { must_contain: ["o"] } } } } }, repo),
  ],
  "another eval file": [
    () => {},
    (suite) => {
      deleteCase(suite);
      renameSync(join(suite.root, "evals/eval.yaml"), join(suite.root, "evals/eval.yml"));
    },
  ],
};

test.each(Object.keys(HIDINGS))("an edit cannot hide what it breaks by %s", async (name) => {
  const [prepare, hide] = HIDINGS[name];
  const suite = committedSuite(["a", "b"]);
  prepare(suite);
  commit(suite);
  breakSkill(suite);
  hide(suite);
  const { exitCode, all } = await suite.run(...GATE);
  expect([exitCode, suite.result().against.verdict], all).toEqual([1, "regressed"]);
  expect(all).toMatch(/1 case regressed: a@before.*--accept-case-edits/s);
});

test("a change that is meant passes with the flag, or after the suite's edit has landed", async () => {
  const suite = committedSuite(["a", "b"]);
  deleteCase(suite);
  expect((await suite.run(...GATE)).exitCode).toBe(0);
  git(suite.repo, "add", ".");
  breakSkill(suite);
  const accepted = await suite.run(...GATE, "--accept-case-edits");
  expect([accepted.exitCode, accepted.all]).toEqual([0, expect.stringContaining("only today's cases")]);
  git(suite.repo, "commit", "--quiet", "--message=delete");
  expect((await suite.run(...GATE)).exitCode).toBe(0);
  expect(suite.calls()).not.toContain("a");
});

test("a harmless edit passes, and pays only for the case that it changed", async () => {
  const suite = committedSuite(["a", "edited", "labelled", "renamed"]);
  judgeBy(`test -f "$(dirname "$0")/built/data" && test -f "$(dirname "$0")/../../../node_modules/lib"`)(suite);
  writeTree({ ".gitignore": "built\nnode_modules\n*-workspace", "node_modules/lib": "" }, suite.repo);
  writeTree({ "evals/built/data": "" }, suite.root);
  commit(suite);
  writeTree({ "edited.txt": "ok, better" }, suite.root);
  suite.setCase("edited", { input: { prompt: answer("edited") }, expect: { must_contain: ["ok", "better"] } });
  suite.setCase("labelled", shellCase(answer("labelled"), { title: "New", tags: ["new"] }));
  renameSync(join(suite.root, "evals/cases/renamed.yaml"), join(suite.root, "evals/cases/moved.yaml"));
  const { exitCode, all } = await suite.run(...GATE);
  expect([exitCode, statuses(suite.result())], all).toEqual([
    0,
    { a: "PASS", edited: "PASS", "edited@before": "PASS", labelled: "PASS", moved: "PASS" },
  ]);
});

test("an old case gets the ignored files and packages, and each side's own programs", async () => {
  const suite = committedSuite(["b"]);
  judgeBy(`test -f "$(dirname "$0")/../../../node_modules/lib" && ${SAYS_OK}`)(suite);
  const judge = { type: "script", script_path: "evals/judge.sh" };
  suite.setCase("a", { input: { prompt: "test -f data && say" }, context: { repo_fixture: "evals/built" }, judge });
  editSettings(suite, { environment: { type: "none", path: ["bin"] } });
  writeTree({ ".gitignore": "built\nnode_modules\n*-workspace", "node_modules/lib": "" }, suite.repo);
  writeTree({ "evals/built/data": "", "bin/say": "#!/bin/sh\nprintf ok" }, suite.root);
  commit(suite);
  writeTree({ "bin/say": "#!/bin/sh\nprintf no" }, suite.root);
  deleteCase(suite);
  const { all } = await suite.run(...GATE);
  const sides = ["old_skill", "with_skill"].map((side) => statuses(suite.result(), side)["a@before"]);
  expect(sides, all).toEqual(["PASS", "FAIL"]);
});

test("a folder's suite counts too, and a filter by path selects in both suites", async () => {
  const suite = committedSuite(["a", "b"]);
  const old = join(tempDir(), "demo");
  cpSync(suite.root, old, { recursive: true });
  breakSkill(suite);
  for (const id of ["a", "b"]) suite.setCase(id, "echo ok");
  const only = ["--case", join(suite.root, "evals/cases/a.yaml")];
  const { exitCode, all } = await suite.run("--against", old, "--repeat", "1", ...only);
  expect([exitCode, statuses(suite.result())], all).toEqual([1, { a: "PASS", "a@before": "FAIL" }]);
});

test("an old suite that does not load fails the gate", async () => {
  const suite = committedSuite(["a"]);
  suite.setCase("a", { input, expect: { golden_file: "evals/lost" } });
  commit(suite);
  suite.setCase("a", input.prompt);
  writeTree({ "notes.md": "new" }, suite.root);
  const { exitCode, all } = await suite.run(...GATE);
  expect([exitCode, suite.result().against.failures], all).toEqual([
    1,
    [
      expect.stringMatching(
        /^the old suite cannot be played: skills.demo.evals.cases.a.yaml:.*lost.*--accept-case-edits$/,
      ),
    ],
  ]);
});

test.skipIf(!hasSandbox)("the old suite gets no more reach than the user has granted", async () => {
  const suite = committedSuite(["a"]);
  const shown = writeTree({ "private.txt": "ok" });
  editSettings(suite, { environment: { type: "sandbox", expose: [shown] } });
  commit(suite);
  editSettings(suite, { environment: { type: "sandbox" } });
  writeTree({ "notes.md": "new" }, suite.root);
  const env = { SKILL_UP_RUNTIME: "sandbox", LEDGER: "/dev/null" };
  const gate = (...flags) => suite.cli(["run", suite.root, ...GATE, ...flags], { env });
  const { exitCode, all } = await gate();
  expect([exitCode, statuses(suite.result())], all).toEqual([1, { a: "PASS" }]);
  expect(suite.result().against.failures[0]).toMatch(/asks to see .*--trust/);
  expect([(await gate("--trust")).exitCode, statuses(suite.result(2))["a@before"]]).toEqual([0, "PASS"]);
});

test.skipIf(!hasSandbox)("in a sandbox, an old case has today's packages, and sees neither suite", async () => {
  const suite = committedSuite(["b"]);
  judgeBy(`test -f "$(dirname "$0")/../../../node_modules/lib" && ${SAYS_OK}`)(suite);
  const prompt = `find ${suite.repo} ${tmpdir()} -name b.yaml 2>/dev/null; printf ok`;
  suite.setCase("a", { input: { prompt }, judge: { type: "script", script_path: "evals/judge.sh" } });
  writeTree({ ".gitignore": "node_modules\n*-workspace", "node_modules/lib": "" }, suite.repo);
  commit(suite);
  deleteCase(suite);
  writeTree({ "notes.md": "new" }, suite.root);
  const { all } = await suite.cli(["run", suite.root, ...GATE], { env: { ...AS_NEW_USER, LEDGER: "/dev/null" } });
  expect(statuses(suite.result()), all).toEqual({ b: "PASS", "a@before": "PASS" });
});

test("shards, a regrade, --changed and --only-failed keep the old case", async () => {
  const suite = committedSuite(["a", "b"]);
  breakSkill(suite);
  deleteCase(suite);
  for (const shard of ["1/2", "2/2"]) await suite.run(...GATE, "--shard", shard);
  const merged = await suite.cli([
    "merge",
    suite.folder(1),
    suite.folder(2),
    "--output-dir",
    `${suite.root}-workspace`,
  ]);
  const played = suite.calls().length;
  const regraded = await suite.cli(["regrade", suite.folder(3)]);
  for (const { exitCode, all } of [merged, regraded, await suite.run(...GATE, "--changed")])
    expect([exitCode, all]).toEqual([1, expect.stringContaining("1 case regressed: a@before")]);
  expect(suite.calls()).toHaveLength(played);
  expect((await suite.run(...GATE, "--only-failed")).exitCode).toBe(1);
  expect(statuses(suite.result(6))).toEqual({ "a@before": "FAIL" });
});

test("a regrade with weaker checks does not pass, and --resume plays the old case", async () => {
  const suite = committedSuite(["a"]);
  breakSkill(suite);
  await suite.run(...GATE);
  suite.setCase("a", { input, expect: { must_contain: ["o"] } });
  const regraded = await suite.cli(["regrade", suite.folder()]);
  expect([regraded.exitCode, regraded.all]).toEqual([1, expect.stringContaining("need a run: a@before")]);
  const { exitCode, all } = await suite.run("--resume");
  expect([exitCode, all]).toEqual([1, expect.stringContaining("1 case regressed: a@before")]);
});

test("a skill cannot be edited and lose its whole suite in one change", async () => {
  const suite = committedSuite(["a"]);
  shellSuite({ a: "echo ok" }, { dir: join(suite.repo, "skills/other"), files: { "SKILL.md": skillMd("other") } });
  commit(suite);
  const gate = (...flags) =>
    suite.cli(["run", "skills", ...GATE, "--since", "HEAD", "--output-dir", "out", ...flags], { cwd: suite.repo });
  rmSync(join(suite.root, "evals"), { recursive: true });
  expect((await gate()).exitCode).toBe(0);
  breakSkill(suite);
  const { exitCode, all } = await gate();
  expect([exitCode, all]).toEqual([1, expect.stringContaining("changes demo and deletes its suite")]);
  expect(readJson(suite.repo, "out/summary.json").passed).toBe(false);
  expect((await gate("--accept-case-edits")).exitCode).toBe(0);
  renameSync(suite.root, join(suite.repo, "skills/moved"));
  expect((await gate()).all).toContain("changes demo and deletes its suite");
});

test.each([
  ["leaves out the broken file", [{ path: ".", exclude: ["a.txt"] }], 1],
  ["tests another skill", [{ path: "../copy" }], 1],
  ["tests a new copy", [{ path: "../new" }], 2],
])("an edit cannot hide what it breaks by a list of skills that %s", async (_, skills, code) => {
  const suite = committedSuite(["a"]);
  const copy = (name) => writeTree({ "SKILL.md": skillMd("demo"), "a.txt": "ok" }, join(suite.root, "..", name));
  copy("copy");
  suite.setCase("a", `${input.prompt} || true`);
  commit(suite);
  copy("new");
  editSettings(suite, { skills: skills.map((skill) => ({ source: "local_path", ...skill })) });
  expect((await suite.run(...GATE)).exitCode).toBe(0);
  breakSkill(suite);
  const { exitCode, all } = await suite.run(...GATE);
  expect([exitCode, all]).toEqual([code, expect.stringMatching(/changes both a skill and.*--accept-case-edits/s)]);
  expect((await suite.run(...GATE, "--accept-case-edits")).exitCode).toBe(0);
});

test.each(["name", "files"])("a skill that has moved is known by its %s, and keeps its old cases", async (clue) => {
  const suite = committedSuite(["a", "b"]);
  for (const id of ["a", "b"]) suite.setCase(id, answer(id).replace("demo", "*"));
  commit(suite);
  const root = join(suite.repo, "other/place/moved");
  mkdirSync(dirname(root), { recursive: true });
  renameSync(suite.root, root);
  if (clue === "files") {
    writeTree({ "SKILL.md": skillMd("moved") }, root);
    git(suite.repo, "add", ".");
  }
  const gate = async (iteration) => {
    const { exitCode, all } = await suite.cli(["run", root, ...GATE]);
    const result = readJson(`${root}-workspace`, `iteration-${iteration}/result.json`);
    return [exitCode, statuses(result, "old_skill"), all];
  };
  expect(await gate(1)).toEqual([0, { a: "PASS", b: "PASS" }, expect.any(String)]);
  breakSkill({ root });
  deleteCase({ root });
  expect(await gate(2)).toEqual([1, { b: "PASS", "a@before": "PASS" }, expect.stringContaining("regressed: a@before")]);
});

test("a fixture's read-only files are no edit to its case", async () => {
  const suite = committedSuite(["b"]);
  suite.setCase("a", shellCase("echo ok", { context: { repo_fixture: "evals/repo" } }));
  writeTree({ "evals/repo/data": "" }, suite.root);
  chmodSync(join(suite.root, "evals/repo/data"), 0o444);
  commit(suite);
  writeTree({ "notes.md": "new" }, suite.root);
  suite.setCase("c", "echo ok");
  await suite.run(...GATE);
  expect(statuses(suite.result())).toEqual({ a: "PASS", b: "PASS", c: "PASS" });
});
