import { readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { AS_NEW_USER, cleanEnv, copyOf, readJson, skillUp, tempDir, writeTree } from "./support/cli.js";
import { hasSandbox } from "./support/confined.js";
import { MAIN_ENGINES, runSuite, suiteOf } from "./support/engine-suite.js";
import { loadWritten } from "./support/suites.js";

const EXAMPLE = "examples/mend-bug";
const JUDGE = { type: "command", files: "evals/hidden", run: "npm test" };
const FIX = { patch: "evals/lost-cent.patch" };
const env = hasSandbox ? AS_NEW_USER : {};
const python = execaSync("python3", ["-c", "import pytest, sys; print(sys.executable)"], { reject: false });

/** The example with other cases, each given as the agent's steps and what else it has. */
function exampleWith(cases, files = {}) {
  const written = Object.entries(cases).map(([id, [steps, more]]) => [
    `evals/cases/${id}.yaml`,
    {
      input: { prompt: "Mend it." },
      context: { repo_fixture: "evals/repo" },
      reference: [steps].flat().map((step) => (typeof step === "string" ? { shell: step } : step)),
      judge: more?.judges ? undefined : JUDGE,
      ...more,
    },
  ]);
  return writeTree({ ...Object.fromEntries(written), ...files }, copyOf(EXAMPLE));
}

const listStatuses = (cases) => Object.fromEntries(Object.values(cases).map((one) => [one.case_id, one.status]));
const listChecks = ({ grading }) => grading.assertion_results.map(({ text, passed }) => `${passed} ${text}`);

test.each(MAIN_ENGINES)("the example's patch passes its hidden tests on %s", async (engine) => {
  const run = await runSuite(copyOf(EXAMPLE), ["--engine", engine, "--offline"], { env });
  expect(listChecks(run.cases["lost-cent"]), run.all).toEqual([
    "true test: no cent is lost",
    "true test: no cent is made up",
    "true test: a refund adds up too",
    "true test: an even bill is split evenly",
    "true command: npm test",
  ]);
  expect(run.cases["lost-cent"].changed_files.map(({ path }) => path)).toEqual(["split.js"]);
});

test("audit holds that the tests fail before the patch and pass after it", async () => {
  const root = copyOf(EXAMPLE);
  const audit = async () => (await skillUp(["audit", root], { env })).all;
  const patch = readFileSync(join(root, FIX.patch), "utf8");
  writeTree({ [FIX.patch]: `\ufeff${patch.replaceAll("\n", "\r\n")}` }, root);
  expect(await skillUp(["audit", root], { env })).toMatchObject({ exitCode: 0 });
  writeTree({ [FIX.patch]: patch.replace("Math.round", "Math.ceil") }, root);
  writeTree(
    { "evals/hidden/test/remainder.test.js": 'import { test } from "node:test"; test("weak", () => {});' },
    root,
  );
  expect(await audit()).toMatch(/passes when the agent does nothing[\s\S]*patch does not apply/);
});

test("an agent can neither see the tests nor get around them", async () => {
  const outside = tempDir();
  const forged = "printf '1..1\\nok 1\\n'";
  const root = exampleWith({
    looks: [
      [FIX, `grep -rl 'made u[p]' . .. "$SKILL_UP_SKILL_DIR"`, { say: "[{{result}}]" }],
      { expect: { must_contain: ["[]"] } },
    ],
    script: [`npm pkg set scripts.test="node --test --test-reporter=tap test/split.test.js"`],
    dependency: [
      [FIX, "npm pkg set scripts.test=false description=kept"],
      { judge: { ...JUDGE, run: "grep -q kept package.json && npm test" } },
    ],
    link: [`ln -s ${outside}/written test/remainder.test.js`],
    "linked-folder": [`rm -r test && ln -s ${outside} test`],
    folder: [[FIX, "mkdir -p test/remainder.test.js/x && chmod a-w test"]],
    stale: [`${forged} > out.tap`, { judge: { ...JUDGE, run: "true", results: "*.tap" } }],
    "linked-manifest": [`ln -sf ${outside}/package.json package.json`],
    exits: ["echo 'process.exit(0)' >> split.js"],
    listed: [`echo "${forged}" > split.js`, { judge: { ...JUDGE, run: "sh split.js", restore: ["*.js"] } }],
    "bad-exit": [FIX, { judge: { ...JUDGE, run: "npm test; exit 3" }, threshold: 0.5 }],
    hangs: [FIX, { judge: { ...JUDGE, run: "echo started; sleep 600", timeout_seconds: 1 } }],
    absent: [FIX, { judge: { ...JUDGE, run: "no-such-runner" } }],
    next: [
      [FIX, "echo mine > test/remainder.test.js"],
      {
        judges: [
          { ...JUDGE, id: "tests" },
          { id: "after", type: "command", run: "grep -q mine test/remainder.test.js" },
        ],
      },
    ],
  });
  const run = await runSuite(root, ["--engine", "reference"], { env });
  expect(listStatuses(run.cases), run.all).toEqual({
    ...Object.fromEntries(["lost-cent", "looks", "dependency", "folder", "next"].map((id) => [id, "PASS"])),
    ...Object.fromEntries(["script", "link", "linked-folder", "listed", "bad-exit", "hangs"].map((id) => [id, "FAIL"])),
    ...Object.fromEntries(["stale", "linked-manifest", "exits", "absent"].map((id) => [id, "ERROR"])),
  });
  expect(readdirSync(outside)).toEqual([]);
  for (const id of ["script", "link", "linked-folder"])
    expect(listChecks(run.cases[id])).toContain("false test: no cent is lost");
  expect(run.cases.script.grading.assertion_results.at(-1).evidence).toContain(
    "without the agent's changes to package.json",
  );
  expect(readFileSync(join(run.dir, run.cases.next.dir, "outputs/changes/test/remainder.test.js"), "utf8")).toBe(
    "mine\n",
  );
  expect(readFileSync(join(run.dir, run.cases.next.dir, "outputs/judge/tests/stdout.txt"), "utf8")).toContain(
    "# pass 4",
  );
});

test.skipIf(python.failed)("pytest needs no flag, and runs without the agent's conftest and settings", async () => {
  const judge = { ...JUDGE, run: "python3 -m pytest" };
  const context = {
    files: {
      "app.py": "n = 1\n",
      "pyproject.toml": '[project]\nname = "app"\n',
      "test_old.py": "def test_old(): pass\n",
    },
  };
  const play = (shell) => ({ context, judge, reference: [{ shell }] });
  const cases = {
    fix: play("echo 'n = 2' > app.py"),
    conftest: play(`echo 'collect_ignore = ["test_new.py"]' > conftest.py`),
    settings: play(`printf '[tool.pytest.ini_options]\\naddopts = "-k old"\\n' >> pyproject.toml`),
  };
  const files = { "evals/hidden/test_new.py": "from app import n\ndef test_new(): assert n == 2\n" };
  const PATH = [dirname(python.stdout), cleanEnv().PATH].join(delimiter);
  const run = await runSuite(suiteOf("reference", cases, { files }), [], { env: { PATH } });
  expect(listStatuses(run.cases), run.all).toEqual({ fix: "PASS", conftest: "FAIL", settings: "FAIL" });
  for (const id of ["conftest", "settings"])
    expect(listChecks(run.cases[id])).toContain("false test: test_new > test_new");
});

test("the agent's own tests neither raise the score nor make up min_tests, unless they are the task", async () => {
  const pad = (file) =>
    `echo 'import { it } from "node:test"; for (let n = 0; n < 40; n++) it("pad " + n, () => {});' >> ${file}`;
  const needy = { ...JUDGE, run: "ls test/pad.test.js; npm test" };
  const plain = { type: "command", run: "npm test" };
  const root = exampleWith({
    added: [pad("test/pad.test.js"), { threshold: 0.8 }],
    appended: [pad("test/split.test.js"), { threshold: 0.8 }],
    inline: [pad("split.js"), { threshold: 0.8 }],
    swapped: [[FIX, "rm test/split.test.js", pad("test/pad.test.js")], { judge: { ...JUDGE, min_tests: 5 } }],
    "swapped-plain": [["rm test/split.test.js", pad("test/pad.test.js")], { judge: { ...plain, min_tests: 2 } }],
    dropped: [[FIX, "rm test/split.test.js"], { judge: { ...JUDGE, min_tests: 4 } }],
    renamed: [[FIX, "sed -i.bak s/evenly/fairly/ test/split.test.js"], { judge: { ...JUDGE, min_tests: 4 } }],
    unknown: [pad("test/pad.test.js"), { judge: needy, threshold: 0.8 }],
    uncounted: [[FIX, pad("test/pad.test.js")], { judge: { ...needy, min_tests: 4 } }],
    honest: [[FIX, pad("test/split.test.js")], { judge: { ...JUDGE, min_tests: 4 } }],
    task: [pad("test/pad.test.js"), { judge: { ...plain, min_tests: 41 } }],
    exempt: [[FIX, pad("test/pad.test.js")], { judge: { ...JUDGE, min_tests: 44, restore: ["!test/pad.*"] } }],
  });
  const run = await runSuite(root, ["--engine", "reference"], { env });
  expect(listStatuses(run.cases), run.all).toEqual({
    ...Object.fromEntries(["lost-cent", "honest", "renamed", "task", "exempt"].map((id) => [id, "PASS"])),
    ...Object.fromEntries(["added", "appended", "inline", "swapped", "swapped-plain"].map((id) => [id, "FAIL"])),
    dropped: "FAIL",
    unknown: "FAIL",
    uncounted: "ERROR",
  });
  expect(run.cases.added.score).toBe(0.25);
});

test.skipIf(python.failed)("each run of pytest counts, but for one that a test starts", async () => {
  const files = {
    "test_a.py": "def test_a(): pass\n",
    "test_b.py": "def test_b(): pass\n",
    "test_bad.py": "def test_bad(): assert False\n",
    "test_outer.py": 'import os\ndef test_outer(): assert os.system("python3 -m pytest test_bad.py")\n',
  };
  const play = (run, more, shell = "true") => ({
    context: { files },
    judge: { type: "command", run: run.replaceAll("pytest", "python3 -m pytest"), ...more },
    reference: [{ shell }],
  });
  const cases = {
    both: play("pytest test_a.py; sh -c 'pytest test_b.py' & wait", { min_tests: 2 }),
    earlier: play("pytest test_bad.py || true; pytest test_a.py"),
    nested: play("pytest test_outer.py", { min_tests: 1 }),
    // With no earlier tests, all are the task.
    first: {
      ...play("mkdir -p new; pytest new", { min_tests: 2 }, "mkdir new; cat test_a.py test_bad.py > new/test_new.py"),
      threshold: 0.5,
    },
  };
  const PATH = [dirname(python.stdout), cleanEnv().PATH].join(delimiter);
  const run = await runSuite(suiteOf("reference", cases), [], { env: { PATH } });
  expect(listStatuses(run.cases), run.all).toEqual({ both: "PASS", earlier: "FAIL", nested: "PASS", first: "PASS" });
});

test.skipIf(python.failed)("neither ending pytest nor rewriting the project's test passes", async () => {
  const files = {
    "lib.py": 'def f():\n  """\n  >>> f()\n  2\n  """\n  return 1\n',
    "check_a.py": "from lib import f\ndef test_f(): assert f() == 2\ndef test_g(): pass\n",
    "test_b.py": "import lib, unittest\nclass B(unittest.TestCase):\n  def test_b(self): assert lib.f() == 2\n",
    "tests/want": "2\n",
    "all.sh": "python3 -m pytest -q check_a.py\n",
  };
  const play = (shell, run = "sh all.sh", more = {}, extra = {}) => ({
    context: { files: { ...files, ...extra } },
    judge: { type: "command", run, ...more },
    reference: [{ shell }],
  });
  const edit = (script, file) => `sed '${script}' ${file} > new && mv new ${file}`;
  const [exit, fix, bend] = [
    "echo 'import os; os._exit(0)' > lib.py",
    edit("s/1/2/", "lib.py"),
    edit("s/2/1/", "check_a.py"),
  ];
  const cases = {
    ERROR: {
      exits: play(exit),
      early: play(exit, "PYTHONPATH=. python3 -m pytest", {}, { "conftest.py": "import lib\n" }),
      unusual: play(bend),
      data: play("echo 1 > tests/want", "python3 -c 'import lib; print(lib.f())' | cmp -s - tests/want"),
      bends: play(edit("s/2/1/", "test_b.py"), "python3 -m pytest"),
      drops: play(edit("s/test_b/b/", "test_b.py"), "python3 -m pytest test_b.py check_a.py -k 'not test_f'"),
      deletes: play("rm test_b.py", "python3 -m pytest -o python_files='*_?.py' -k 'not test_f'"),
      unittest: play(edit("s/2/1/", "test_b.py"), "python3 -m unittest"),
    },
    FAIL: {
      forbidden: play(edit("s/2/1/", "test_b.py"), "python3 -m pytest", { restore: ["test_b.py"] }),
    },
    PASS: {
      moves: play(`${fix}; mv test_b.py tests`, "python3 -m pytest"),
      helper: play(
        `${fix}; echo 'n = 1' >> tests/aid.py; printf 'from aid import n\\ndef test_n(): pass' > tests/test_n.py`,
        "python3 -m pytest",
        {},
        { "tests/aid.py": "m = 1\n" },
      ),
      extends: play(`${fix}; echo 'def test_h(): pass' >> check_a.py`),
      doctest: play(fix, "python3 -m pytest --doctest-modules lib.py"),
      task: play(bend, undefined, { restore: ["!check_a.py"] }),
      "own-junit": play(fix, "python3 -m pytest --junitxml=own.xml"),
      "no-logging": play(fix, "python3 -m pytest -p no:logging --strict-config -W error"),
      other: play("echo pytest > needs", "grep -q pytest needs"),
    },
  };
  const PATH = [dirname(python.stdout), cleanEnv().PATH].join(delimiter);
  const run = await runSuite(suiteOf("reference", Object.assign({}, ...Object.values(cases))), [], { env: { PATH } });
  const expected = Object.entries(cases).flatMap(([status, some]) => Object.keys(some).map((id) => [id, status]));
  expect(listStatuses(run.cases), run.all).toEqual(Object.fromEntries(expected));
});

test("a judge's own timeout holds though the case's is shorter", async () => {
  const judge = { type: "command", run: "sleep 4", timeout_seconds: 600 };
  const slow = { judge, constraints: { timeout_seconds: 3 }, reference: [{ say: "Done." }] };
  const run = await runSuite(suiteOf("reference", { slow }));
  expect(run.cases.slow.status, run.all).toBe("PASS");
});

test("a later command does not hide an earlier one's failure", async () => {
  const play = (run) => ({ judge: { type: "command", run }, reference: [{ say: "Done." }] });
  const passing = "printf '1..1\\nok 1\\n'";
  const cases = { lines: play(`false\n${passing}`), pipe: play("false | cat"), meant: play(`false || ${passing}`) };
  const run = await runSuite(suiteOf("reference", cases));
  expect(listStatuses(run.cases), run.all).toEqual({ lines: "FAIL", pipe: "FAIL", meant: "PASS" });
});

test("regrade does not fail work for want of packages that were not stored", async () => {
  const play = (run) => ({
    context: { files: { ".gitignore": "node_modules\n" } },
    judge: { type: "command", run },
    reference: [{ shell: "mkdir node_modules; cd node_modules; touch $(seq 101)" }],
  });
  const root = suiteOf("reference", { installs: play("false") });
  await runSuite(root);
  writeTree({ "evals/cases/installs.yaml": { input: { prompt: "Do installs." }, ...play("ls node_modules/*") } }, root);
  const { exitCode, all } = await skillUp(["run", root, "--changed"]);
  expect(exitCode, all).toBe(0);
});

test("an edit to the hidden tests is graded again, with no agent", async () => {
  const root = copyOf(EXAMPLE);
  const first = await runSuite(root, ["--engine", "reference"], { env });
  for (const [index, args] of [
    ["run", root, "--engine", "reference", "--changed"],
    ["regrade", first.dir],
  ].entries()) {
    writeTree(
      {
        "evals/hidden/test/more.test.js": `import { test } from "node:test"; test("new ${index}", () => { throw 1; });`,
      },
      root,
    );
    const { all } = await skillUp(args, { env });
    const [graded] = readJson(`${root}-workspace/iteration-${index + 2}/result.json`).case_results;
    expect(listChecks(graded), all).toEqual(
      expect.arrayContaining([`false test: new ${index}`, "true test: no cent is lost"]),
    );
    expect(graded.start_time).toBe(first.cases["lost-cent"].start_time);
  }
});

test.each([
  [{ judge: { type: "command" } }, /run.* is required/],
  [{ judge: { ...JUDGE, files: "." } }, /installed with the skill/],
  [{ judge: { ...JUDGE, files: "evals/none" } }, /does not exist/],
  [{ judge: JUDGE, context: { repo_fixture: "evals" } }, /so the agent would see them/],
  [{ reference: [FIX] }, /patch.*does not exist/],
])("%j is refused", (keys, message) => {
  expect(loadWritten({}, keys, { "evals/hidden/a": "a" }).problems.join()).toMatch(message);
});
