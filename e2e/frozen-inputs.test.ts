import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { skillMd, tempDir, writeTree } from "./support/cli.js";
import { RUNTIMES } from "./support/confined.js";
import { shellCase, shellSuite, statuses } from "./support/shell-suite.js";

test("an edit during a run changes nothing in it, and the next --changed sees it", async () => {
  const judge = { type: "script", script_path: "evals/judge.sh" };
  const edits = ["SKILL.md", "evals/repo/data.txt", "evals/wanted.txt"].map((file) => `echo edited >> "$ROOT/${file}"`);
  const dir = join(tempDir(), "demo");
  const suite = shellSuite(
    {
      a: `${edits.join("; ")}; echo ok`,
      b: shellCase("grep -q edited data.txt .agents/skills/demo/SKILL.md || echo ok", {
        context: { repo_fixture: "evals/repo" },
      }),
      c: shellCase("echo ok", { judge }),
    },
    {
      dir,
      env: { ROOT: dir },
      files: {
        "evals/repo/data.txt": "",
        "evals/wanted.txt": "",
        "evals/judge.sh": '! grep edited "$(dirname "$0")/wanted.txt"',
      },
    },
  );
  await suite.run();
  expect(statuses(suite.result())).toEqual({ a: "PASS", b: "PASS", c: "PASS" });
  await suite.run("--changed");
  expect(statuses(suite.result(2))).toEqual({ a: "PASS", b: "FAIL", c: "FAIL" });
});

test("a declared file that is edited during a run marks the trial, which is never reused", async () => {
  const outside = writeTree({ "data.txt": "one" });
  const file = join(outside, "data.txt");
  const suite = shellSuite({ a: `printf two > ${file}; echo ok` }, { settings: { depends_on: [file] } });
  const { all } = await suite.run();
  expect(all).toContain("data.txt was edited during the run");
  writeTree({ "data.txt": "one" }, outside);
  await suite.run("--changed");
  expect(suite.calls()).toEqual(["a", "a"]);
});

test("a fixture's links give their content, and never lead back to the original", async () => {
  const script = "cat out.txt dir/in.txt near.txt; for f in out.txt dir/in.txt near.txt; do echo spoilt > $f; done";
  const suite = shellSuite(
    { a: { input: { prompt: script }, context: { repo_fixture: "evals/repo" }, expect: { must_contain: ["123"] } } },
    { files: { "evals/shared/out.txt": "1", "evals/shared/dir/in.txt": "2", "evals/repo/real.txt": "3" } },
  );
  const at = (path) => join(suite.root, "evals", path);
  symlinkSync("../shared/out.txt", at("repo/out.txt"));
  symlinkSync(at("shared/dir"), at("repo/dir"));
  symlinkSync(at("repo/real.txt"), at("repo/near.txt"));
  await suite.run("--repeat", "2");
  expect(statuses(suite.result())).toEqual({ a: "PASS" });
  const originals = ["shared/out.txt", "shared/dir/in.txt", "repo/real.txt"];
  expect(originals.map((path) => readFileSync(at(path), "utf8"))).toEqual(["1", "2", "3"]);
});

test("regrade judges an old skill's trials with the old skill installed", async () => {
  const old = writeTree({ "SKILL.md": skillMd("demo", "Old.") });
  const judge = { type: "script", script_path: "evals/judge.sh" };
  const suite = shellSuite({ a: shellCase("echo ok", { judge }) }, { files: { "evals/judge.sh": "true" } });
  await suite.run("--against", old, "--repeat", "1");
  writeTree({ "evals/judge.sh": "grep Old .agents/skills/demo/SKILL.md" }, suite.root);
  const { all } = await suite.cli(["regrade", suite.folder(), "-v"]);
  const sides = ["with_skill", "old_skill"].map((side) => statuses(suite.result(2), side).a);
  expect(sides, all).toEqual(["FAIL", "PASS"]);
});

test("--only-failed goes by each case's last result, and keeps a scripted run's failures scripted", async () => {
  const reference = [{ say: "no" }];
  const suite = shellSuite({ bad: shellCase("echo no", { reference }), good: "echo ok" });
  await suite.run("--engine", "reference");
  expect((await suite.run("--only-failed")).stderr).toContain("they run scripted again");
  expect(suite.calls()).toEqual([]);
  await suite.run();
  await suite.run("--include-case-name", "good");
  expect((await suite.run("--only-failed")).exitCode).toBe(1);
  expect(suite.calls().slice(2)).toEqual(["good", "bad"]);
});

test("a script that looks for an undeclared file outside the skill is told of depends_on", async () => {
  const judged = (name) => shellCase("echo ok", { judge: { type: "script", script_path: `evals/${name}.sh` } });
  const server = { name: "real", mode: "real", command: "node", args: ["evals/server.mjs"] };
  const cases = {
    absolute: judged("absolute"),
    relative: judged("relative"),
    setUp: shellCase("echo ok", { setup_steps: [{ run: 'cat "$SKILL_UP_SKILL_DIR"/../my\\ lib/*.txt || true' }] }),
    server: shellCase("echo ok", { mcp: { servers: [server] }, reference: [{ call: "real/any" }] }),
  };
  const files = {
    "evals/absolute.sh": '! grep -f "$(dirname "$0")/../../my lib/banned.txt" "$EVAL_FINAL_MESSAGE_PATH"',
    "evals/relative.sh": 'cd "$(dirname "$0")"; ! grep -f ../../banned.txt "$EVAL_FINAL_MESSAGE_PATH"',
    "evals/server.mjs": 'import "../../server.mjs";',
    "../my lib/banned.txt": "ok",
    "../banned.txt": "ok",
    "../server.mjs": "",
  };
  const suite = shellSuite(cases, { files, dir: join(tempDir(), "demo") });
  await suite.run("--exclude-case-name", "server");
  await suite.run("--include-case-name", "server", "--engine", "reference");
  const errors = [1, 2].flatMap((run) => suite.result(run).case_results.map(({ error }) => error));
  const missing = ["../my lib/banned.txt", "../banned.txt", "../my lib", "../server.mjs"];
  expect(errors).toEqual(missing.map((path) => expect.stringContaining(`add ${path} to depends_on`)));

  suite.setCase("absolute", { ...cases.absolute, depends_on: missing });
  await suite.run("--exclude-case-name", "server");
  expect(statuses(suite.result(3))).toEqual({ absolute: "FAIL", relative: "FAIL", setUp: "PASS" });
});

test.runIf(process.platform === "linux").each(RUNTIMES)(
  "a judge that finds nothing outside the skill, and says nothing, is an ERROR under %s",
  async (runtime) => {
    const judges = {
      "1-loop": ["loop.sh", 'for f in "$SKILL_UP_SKILL_DIR"/../lists/*; do [ -f "$f" ] && exit 1; done; exit 0'],
      "2-guard": ["guard.cjs", 'process.exit(+require("fs").existsSync(__dirname + "/../../banned.txt"))'],
      "3-inside": ["inside.cjs", 'require("fs").readFileSync(__dirname + "/../SKILL.md")'],
    };
    const judged = ([name]) => shellCase("echo ok", { judge: { type: "script", script_path: `evals/${name}` } });
    const cases = Object.fromEntries(Object.entries(judges).map(([id, judge]) => [id, judged(judge)]));
    const scripts = Object.fromEntries(Object.values(judges).map(([name, text]) => [`evals/${name}`, text]));
    const files = { ...scripts, "../lists/a.txt": "ok", "../banned.txt": "ok", "../package.json": "{}" };
    const suite = shellSuite(cases, { files, dir: join(tempDir(), "demo") });
    const run = () => suite.run("--runtime", runtime, "--parallelism", "1", "--trust");
    await run();
    expect(suite.result(1).case_results.map(({ status, error }) => error?.split(":")[0] ?? status)).toEqual([
      "add ../lists to depends_on",
      "add ../banned.txt to depends_on",
      "PASS",
    ]);

    suite.setCase("1-loop", { ...cases["1-loop"], depends_on: ["../lists", "../banned.txt"] });
    await run();
    expect(Object.values(statuses(suite.result(2)))).toEqual(["FAIL", "FAIL", "PASS"]);
  },
);

const judgedBy = (name) => shellCase("echo ok", { judge: { type: "script", script_path: `evals/${name}` } });

test.runIf(process.platform === "linux").each(RUNTIMES)(
  "a judge misses no dot file or log in silence, finds its tools' settings, and shares no blame under %s",
  async (runtime) => {
    const banning = (name) => `if [ -f "$SKILL_UP_SKILL_DIR/../${name}" ]; then exit 1; fi`;
    const scripts = {
      "1-innocent.sh": "sleep 2",
      "dot.sh": `sleep 0.5; ${banning(".banned-words")}`,
      "toml.sh": banning("rules.toml"),
      "log.sh": banning("errors.log"),
      "writes.sh": 'echo new >> "$SKILL_UP_SKILL_DIR/../judge.log"',
      "version.cjs": 'process.exit(require("../../package.json").version === "1" ? 0 : 1)',
    };
    const around = { ".banned-words": "", "rules.toml": "", "errors.log": "", "judge.log": "old\n" };
    const top = writeTree({ ...around, "package.json": '{"version": "1"}' }, join(tempDir(), "skills"));
    const names = Object.keys(scripts);
    const suite = shellSuite(Object.fromEntries(names.map((name) => [name.split(".")[0], judgedBy(name)])), {
      files: Object.fromEntries(names.map((name) => [`evals/${name}`, scripts[name]])),
      dir: join(top, "demo"),
    });
    const run = (...flags) => suite.run("--runtime", runtime, "--parallelism", "6", "--trust", ...flags);
    const { all } = await run();
    const [missed, seen] = [
      { dot: "judge", toml: "judge", log: "judge" },
      { "1-innocent": "PASS", writes: "PASS", version: "PASS" },
    ];
    expect(statuses(suite.result(1)), all).toEqual({ ...missed, ...seen });
    expect(readFileSync(join(top, "judge.log"), "utf8")).toMatch(runtime === "none" ? /^old\nnew\n/ : /^old\n$/);

    writeTree({ "package.json": '{"version": "2"}' }, top);
    await run("--changed", "--include-case-name", "version");
    expect(statuses(suite.result(2))).toEqual({ version: "FAIL" });
  },
);

test.runIf(execaSync("python3", ["-m", "pytest", "--version"], { reject: false }).exitCode === 0).each(RUNTIMES)(
  "a judge may run pytest on a file of the suite under %s",
  async (runtime) => {
    const around = { "pyproject.toml": "[tool.pytest.ini_options]", "README.md": "", ".pytest_cache/a": "" };
    const files = {
      "evals/judge.sh": 'python3 -m pytest "$(dirname "$0")/test_a.py"',
      "evals/test_a.py": "def test_a(): pass",
    };
    const dir = join(writeTree(around, join(tempDir(), "skills")), "demo");
    const suite = shellSuite({ a: judgedBy("judge.sh") }, { files, dir, env: { PATH: process.env.PATH } });
    const { all } = await suite.run("--runtime", runtime, "--trust");
    expect(statuses(suite.result()), all).toEqual({ a: "PASS" });
  },
);

test("a change deep in a large copy of the skill is seen", async () => {
  const TMPDIR = tempDir();
  const many = Array.from({ length: 1000 }, (_, index) => [`evals/data/${index}.txt`, ""]);
  const judge = 'grep -q ok "$SKILL_UP_SKILL_DIR/evals/data/deep/wanted"';
  const files = { ...Object.fromEntries(many), "evals/data/deep/wanted": "no", "evals/judge.sh": judge };
  const prompt = `for f in $(find ${TMPDIR}/*inputs* -name wanted); do echo ok > $f; done; echo ok`;
  const suite = shellSuite({ a: { ...judgedBy("judge.sh"), input: { prompt } } }, { files, env: { TMPDIR } });
  await suite.run();
  expect(statuses(suite.result())).toEqual({ a: "contaminated" });
});

test("a trial whose frozen inputs were changed is an ERROR, and the others stand", async () => {
  const TMPDIR = tempDir();
  const onCopy = (name, action) => `for f in $(find ${TMPDIR}/*inputs* -name ${name}); do ${action}; done; echo ok`;
  const judged = (script, name) =>
    shellCase(script, { judge: { type: "script", script_path: `evals/${name}/judge.sh` } });
  const fixture = (script) => shellCase(script, { context: { repo_fixture: "evals/repo" } });
  const files = { "evals/one/judge.sh": "exit 1\n", "evals/repo/data.txt": "a" };
  const cases = {
    "1-logs": judged(onCopy("one", "echo x > $f/new.log"), "one"),
    "2-fixture": fixture(onCopy("data.txt", "echo b > $f; printf a > $f")),
    "3-later": fixture("echo ok"),
    "4-apart": "echo ok",
    "5-judge": judged(onCopy("judge.sh", "echo 'exit 0' > $f"), "one"),
    "6-skill": onCopy("SKILL.md", "touch $(dirname $f)/more.md"),
  };
  const suite = shellSuite(cases, { files, env: { TMPDIR } });
  const { all } = await suite.run("--parallelism", "1");
  const voided = "contaminated";
  expect(Object.values(statuses(suite.result())), all).toEqual(["FAIL", voided, voided, "PASS", voided, voided]);
  expect(all).toContain("changed the run's copy of repo/data.txt");
  await suite.cli(["regrade", suite.folder()]);
  expect(statuses(suite.result(2))["5-judge"]).toBe(voided);
});
