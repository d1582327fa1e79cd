import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa, execaSync } from "execa";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { cleanEnv, pathWithSkillUp, REPO, readJson, skillMd, tempDir, writeTree } from "./support/cli.js";
import { startGitHub } from "./support/github.js";
import { shellSuite, statuses } from "./support/shell-suite.js";

const read = (...path) => readFileSync(join(...path), "utf8");

function shell(script, cwd, env) {
  const all = cleanEnv({ PATH: pathWithSkillUp(), LEDGER: join(tempDir(), "ledger"), ...env });
  return execa("bash", ["-ec", script], { cwd, env: all, extendEnv: false, reject: false, all: true });
}

function git(cwd, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  return execaSync("git", [...identity, ...args], { cwd, env: cleanEnv(), extendEnv: false }).stdout;
}

describe("the action", () => {
  const action = parse(read(REPO, "action.yml"));
  const step = action.runs.steps.find(({ id }) => id === "run");

  /** Plays the runner: fills the step's variables from the inputs and their defaults. */
  async function runAction(cwd, inputs, base = "") {
    const fill = (expression) => {
      if (expression.includes("head.repo")) return String(inputs.fromFork ?? false);
      if (expression.includes("head.sha")) return inputs.head ?? "";
      const [, name] = /inputs\.([\w-]+)/.exec(expression);
      const value = inputs[name] ?? action.inputs[name].default;
      if (!expression.includes("base.sha")) return value;
      return value === "true" ? base : "";
    };
    const files = writeTree({ summary: "", output: "" });
    const result = await shell(step.run, cwd, {
      ...Object.fromEntries(Object.entries(step.env).map(([name, expression]) => [name, fill(expression)])),
      GITHUB_ACTION_PATH: REPO,
      GITHUB_WORKSPACE: cwd,
      GITHUB_STEP_SUMMARY: join(files, "summary"),
      GITHUB_OUTPUT: join(files, "output"),
      RUNNER_TEMP: files,
    });
    const outputs = Object.fromEntries(
      read(files, "output")
        .trim()
        .split("\n")
        .map((line) => line.split("=")),
    );
    const heeded = result.stdout.replace(/^::stop-commands::(.+)\n[\s\S]*?^::\1::$/m, "");
    return { ...result, outputs, summary: read(files, "summary"), commands: heeded.match(/^ *::.*/gm) ?? [] };
  }

  test("writes the summary, annotates the failing case's file and leaves JUnit, for this run alone", async () => {
    const repo = tempDir();
    const cases = { good: 'test -z "$SUITE" && echo ok', bad: "printf 'no ##[error]\\n::error::forged'" };
    shellSuite(cases, { dir: join(repo, "my skills/demo") });
    const failed = await runAction(repo, { path: "my skills/demo", args: "--parallelism 2\n-v" });
    expect(failed.exitCode, failed.all).toBe(1);
    expect(failed.summary).toMatch(/FAIL.*bad|bad.*FAIL/);
    expect(failed.commands).toEqual([expect.stringMatching(/^::error file=my skills\/demo\/evals\/cases\/bad\.yaml,/)]);
    expect(failed.commands[0]).toContain("no ##\\[error]");
    expect(Object.keys(failed.outputs).sort()).toEqual(Object.keys(action.outputs).sort());
    expect(read(failed.outputs.verdict)).toBe(failed.summary);
    expect(read(repo, failed.outputs.junit)).toMatch(/tests="2" failures="1"/);

    const passed = await runAction(repo, { path: "my skills/demo", args: "--include-case-name go*" });
    expect([passed.exitCode, passed.commands]).toEqual([0, []]);
    expect(passed.summary).not.toContain("bad");
    expect(passed.outputs.junit).toBe("skill-up-results/iteration-2/report.xml");

    const invalid = await runAction(repo, { path: "nowhere" });
    expect([invalid.exitCode, invalid.outputs.junit]).toEqual([2, ""]);
    expect(invalid.summary).toMatch(/^## .*did not finish\n\n {4}.*nowhere/);
    expect(read(invalid.outputs.verdict)).toBe(invalid.summary);
  });

  test.each(["against-base", "comment"])("refuses a misspelt value of %s", async (name) => {
    const { exitCode, summary } = await runAction(shellSuite({ a: "echo ok" }).root, { [name]: "ture" });
    expect([exitCode, summary]).toEqual([2, expect.stringContaining(`${name} must be one of: true, false`)]);
  });

  test("replays on a pull request from a fork, and only there", async () => {
    const repo = shellSuite({ a: "echo ok" }).root;
    expect((await runAction(repo, { replay: "forks" })).exitCode).toBe(0);
    const fork = { replay: "forks", fromFork: true, args: "--engine claude_code --changed" };
    const listed = await runAction(repo, { ...fork, "require-live-run": "false" });
    expect(listed.exitCode, listed.all).toBe(0);
    expect(listed.summary).toMatch(/^## .*Needs a live run.*Needs a live run.\*\* a\n/s);
    expect(listed.commands).toContainEqual(expect.stringMatching(/^::warning .*Needs a live run::a$/));
    const { exitCode, summary } = await runAction(repo, fork);
    expect(exitCode).toBe(1);
    expect(summary).toMatch(/Replay.*there is no recording/s);
    expect(summary).toContain("Record it with skill-up run . --engine claude_code --record --changed");
  });

  test("on a fork, the trigger step fails only for a change that can affect a query", async () => {
    const repo = writeTree({
      "skills/asked/SKILL.md": skillMd("asked"),
      "skills/asked/evals/triggers.json": JSON.stringify([{ query: "Ask.", should_trigger: true }]),
      "skills/other/SKILL.md": skillMd("other"),
      "skills/README.md": "old",
    });
    git(repo, "init", "--quiet");
    git(repo, "add", ".");
    git(repo, "commit", "--message=base");
    const fork = { command: "trigger", replay: "forks", fromFork: true, since: "HEAD" };
    const check = async (path) => {
      const { exitCode, summary } = await runAction(repo, { ...fork, path, "output-dir": tempDir() });
      return [exitCode, summary];
    };
    const [idle, due] = [
      [0, expect.stringContaining("nothing ran")],
      [1, expect.stringContaining("need a live run")],
    ];
    writeTree({ "skills/README.md": "new", "skills/other/SKILL.md": `${skillMd("other")}More.` }, repo);
    expect([await check("skills"), await check("skills/asked")]).toEqual([idle, idle]);
    writeTree({ ".skill-up.yaml": { engine: { name: "codex" } } }, repo);
    expect([await check("skills"), await check("skills/asked")]).toEqual([due, due]);
  });

  test("blames a pull request only for its own edits, however it was checked out", async () => {
    const origin = tempDir();
    const [mine, theirs] = ["mine", "theirs"].map((name) =>
      shellSuite({ a: "echo ok" }, { dir: join(origin, "skills", name), files: { "SKILL.md": skillMd(name) } }),
    );
    const commit = (files, root) => {
      writeTree(files, root);
      git(origin, "add", ".");
      git(origin, "commit", "--message=edit");
      return git(origin, "rev-parse", "HEAD");
    };
    git(origin, "init", "--quiet", "--initial-branch=main");
    const base = commit({ "bare/SKILL.md": skillMd("bare"), "idle/SKILL.md": skillMd("idle") }, join(origin, "skills"));
    git(origin, "switch", "--create", "topic");
    writeTree({ "skills/bare/notes.md": "new" }, origin);
    const head = commit({ "notes.md": "new" }, mine.root);
    git(origin, "switch", "main");
    const moved = commit({ "notes.md": "new" }, theirs.root);
    git(origin, "switch", "--create", "merge");
    git(origin, "merge", "--no-ff", "--message=merge", "topic");
    const check = async (branch, eventBase, inputs, depth = ["--depth=1"]) => {
      const repo = tempDir();
      git(repo, "clone", ...depth, "--single-branch", "--branch", branch, pathToFileURL(origin).href, ".");
      const all = { path: "skills", "against-base": "true", args: "--repeat 1", head, ...inputs };
      return { repo, ...(await runAction(repo, all, eventBase)) };
    };

    const merged = await check("merge", base);
    expect(merged.exitCode, merged.all).toBe(0);
    expect(merged.summary.split("\n").slice(0, 24).join("\n")).toMatch(
      /No suite.\*\* bare, so nothing tests it\..*\*\*mine\*\* \| skills\/mine\/notes.md/s,
    );
    expect(readJson(merged.repo, "skill-up-results/summary.json").unchanged).toEqual(["theirs"]);
    expect(readJson(merged.repo, "skill-up-results/mine/iteration-1/result.json")).toMatchObject({
      commit: git(origin, "rev-parse", "merge"),
      against: { ref: moved },
    });

    const strict = await check("topic", moved, { "require-suite": "true" }, []);
    expect(strict.exitCode, strict.all).toBe(1);
    expect(strict.summary).toMatch(/^## .*Failed\n\nFailed: there is no suite for bare\./);
    expect(readJson(strict.repo, "skill-up-results/summary.json")).toMatchObject({
      passed: false,
      unchanged: ["theirs"],
    });
    expect(git(strict.repo, "rev-parse", "--is-shallow-repository")).toBe("false");

    const wrong = await check("main", moved);
    expect([wrong.exitCode, wrong.summary]).toEqual([2, expect.stringContaining("does not hold the pull request")]);
  });

  test("keeps one comment up to date, and leaves a look-alike alone", async () => {
    const github = await startGitHub("owner/repo", 7);
    const files = writeTree({ verdict: "## Failed\n" });
    const comment = (GITHUB_TOKEN) =>
      shell(action.runs.steps.find(({ id }) => id === "comment").run, files, {
        ...{ GITHUB_ACTION_PATH: REPO, GITHUB_API_URL: github.url, GITHUB_REPOSITORY: "owner/repo", GITHUB_TOKEN },
        ...{ PULL_REQUEST: "7", TOPIC: "run skills", VERDICT: "verdict" },
      });
    await comment("write");
    const [{ body }] = github.comments;
    const copies = Array.from({ length: 120 }, (_, index) => ({
      id: 100 + index,
      body,
      user: { id: 2, type: "User" },
    }));
    github.comments.unshift(...copies);
    writeTree({ verdict: `## Passed\n${"x".repeat(70_000)}` }, files);
    expect((await comment("write")).all).toBe("");
    expect(github.comments.map((one) => one.body.split("\n")[1])).toEqual([
      ...copies.map(() => "## Failed"),
      "## Passed",
    ]);
    const fork = await comment("read");
    expect([fork.exitCode, fork.stdout]).toEqual([0, expect.stringMatching(/^::warning .*403/)]);
  });

  test("gives a folder of skills one JUnit file", async () => {
    const repo = tempDir();
    for (const name of ["one", "two"]) shellSuite({ [`in-${name}`]: "echo no" }, { dir: join(repo, name) });
    const { outputs, summary, commands } = await runAction(repo, {});
    expect(outputs.junit).toBe("skill-up-results/report.xml");
    for (const text of [read(repo, outputs.junit), summary, commands.join()]) expect(text).toMatch(/in-one.*in-two/s);
  });

  test("runs only the edited skill, on each engine, and starts the summary with the overview", async () => {
    const origin = tempDir();
    const skill = (name) =>
      shellSuite({ a: "echo ok" }, { dir: join(origin, "skills", name), files: { "SKILL.md": skillMd(name) } });
    const [edited] = ["edited", "untouched"].map(skill);
    git(origin, "init", "--quiet", "--initial-branch=main");
    git(origin, "add", ".");
    git(origin, "commit", "--message=base");
    const base = git(origin, "rev-parse", "HEAD");
    git(origin, "switch", "--create", "topic");
    edited.setCase("added", "echo no");
    git(origin, "add", ".");
    git(origin, "commit", "--message=edit");
    const repo = tempDir();
    git(repo, "clone", "--depth=1", pathToFileURL(origin).href, ".");

    const inputs = { path: "skills", matrix: "shell:small, shell:large", confirm: "0", args: "--repeat 1" };
    const { exitCode, all, summary, commands } = await runAction(repo, { ...inputs, "against-base": "true" }, base);
    expect(exitCode, all).toBe(0);
    expect(readJson(repo, "skill-up-results/summary.json")).toMatchObject({
      runs: ["small", "large"].map((model) => ({ skill: "edited", model })),
      unchanged: ["untouched"],
    });
    expect(summary).toMatch(/^## .*\n\nPassed against \w{7}: .*1 case did not pass: edited\/added/);
    expect(summary).not.toContain(base);
    expect(summary.match(/^## /gm)).toHaveLength(3);
    expect(summary).not.toContain("[report]");
    expect(commands.filter((line) => line.includes("cases/added.yaml"))).toHaveLength(2);

    // The checkout lacks this branch, so the action fetches it.
    const idle = await runAction(repo, { path: "skills/untouched", since: "origin/main" });
    expect([idle.exitCode, idle.summary], idle.all).toEqual([0, expect.stringContaining("nothing ran")]);
    expect(read(repo, idle.outputs.junit)).toContain('tests="0"');
  });

  test("finds the run in an output folder that is a link", async () => {
    const { root } = shellSuite({ a: "echo no" });
    const cwd = tempDir();
    symlinkSync(tempDir(), join(cwd, "cache"));
    const { outputs, commands } = await runAction(cwd, { path: root, "output-dir": "cache" });
    expect([outputs.junit, commands.length]).toEqual(["cache/iteration-1/report.xml", 1]);
  });

  test("fetches a pull request's base into a shallow checkout, and confirms a regression", async () => {
    const origin = tempDir();
    const cases = { edited: "cat .agents/skills/demo/answer.txt" };
    const { root } = shellSuite(cases, { dir: join(origin, "demo"), files: { "answer.txt": "ok" } });
    git(origin, "init", "--quiet");
    git(origin, "add", ".");
    git(origin, "commit", "--message=base");
    const base = git(origin, "rev-parse", "HEAD");
    writeTree({ "answer.txt": "no" }, root);
    git(origin, "commit", "--all", "--message=edit");
    const workspace = tempDir();
    git(workspace, "clone", "--depth=1", pathToFileURL(origin).href, "repo");

    const { exitCode, all, summary, commands } = await runAction(
      workspace,
      { path: "repo/demo", "against-base": "true" },
      base,
    );
    expect(exitCode, all).toBe(1);
    expect(summary).toMatch(/regressed/i);
    expect(commands).toEqual([
      expect.stringMatching(/^::error title=.*Verdict: regressed/),
      expect.stringContaining("file=repo/demo/evals/cases/edited.yaml"),
    ]);
    expect(readJson(workspace, "skill-up-results/iteration-1/result.json").against).toMatchObject({
      verdict: "regressed",
    });

    writeTree({ "evals/cases/edited.yaml": { input: { prompt: "echo ok" } } }, join(workspace, "repo/demo"));
    const gate = async (inputs) =>
      (await runAction(workspace, { path: "repo/demo", "against-base": "true", ...inputs }, base)).exitCode;
    expect([await gate({}), await gate({ "accept-case-edits": "true" })]).toEqual([1, 0]);
  });
});

describe("the examples' commands", () => {
  const example = (name) => parse(read(REPO, "examples/ci", name));
  const cases = { a: "echo ok", b: "echo no", c: "echo ok" };
  const verdicts = { a: "PASS", b: "FAIL", c: "PASS" };
  const inShards = async (play) => {
    for (const { exitCode, all } of await Promise.all([1, 2, 3, 4].map(play))) expect(exitCode, all).toBe(0);
  };

  test("GitHub: shards pass, and a merge with no checkout gives the verdict and the summary", async () => {
    const { shard, merge } = example("github-matrix.yml").jobs;
    const script = ({ steps }, start) => steps.find(({ run }) => run?.startsWith(start)).run;
    const [checkout, merging] = [tempDir(), tempDir()];
    for (const name of ["one", "two"]) shellSuite(cases, { dir: join(checkout, "skills", name) });
    const command = (index) =>
      script(shard, "skill-up run")
        .replace("${{ matrix.shard }}", index)
        .replace("--output-dir out", `--output-dir ${merging}/shards/shard-${index}`);
    await inShards((index) => shell(command(index), checkout));
    rmSync(checkout, { recursive: true });
    expect((await shell(script(merge, "skill-up merge"), merging)).exitCode).toBe(1);
    expect(statuses(readJson(merging, "merged/two/iteration-1/result.json"))).toEqual(verdicts);
    expect((await shell(script(merge, "cat"), merging, { GITHUB_STEP_SUMMARY: "summary" })).exitCode).toBe(0);
  });

  test("GitLab: the merge writes the JUnit file that the job names", async () => {
    const { shard, merge } = example("gitlab-ci.yml");
    const checkout = tempDir();
    shellSuite(cases, { dir: join(checkout, "skills/release-planner") });
    await inShards((index) => shell(shard.script[0], checkout, { CI_NODE_INDEX: `${index}`, CI_NODE_TOTAL: "4" }));
    expect((await shell(merge.script[0], checkout)).exitCode).toBe(1);
    expect(read(checkout, merge.artifacts.reports.junit)).toMatch(/tests="3" failures="1"/);
  });

  test("Kubernetes: a pod that replaces another runs no trial again", async () => {
    const [script] = example("kubernetes-job.yaml").spec.template.spec.containers[0].args;
    const suite = shellSuite(cases);
    const results = tempDir();
    const local = script.replace("/skill ", `${suite.root} `).replace("/results", results);
    const LEDGER = join(suite.state, "ledger");
    const pod = (index) => shell(local, results, { JOB_COMPLETION_INDEX: `${index - 1}`, LEDGER });
    // One pod was killed before it stored its plan. Another left a process id that its successor also has.
    mkdirSync(join(results, "shard-2/iteration-1"), { recursive: true });
    await inShards(pod);
    writeTree({ "shard-1/iteration-1/running.json": JSON.stringify({ host: hostname(), pid: process.pid }) }, results);
    expect((await pod(1)).exitCode).toBe(0);
    expect(suite.calls().sort()).toEqual(["a", "b", "c"]);
    await shell("skill-up merge shard-*/iteration-1 --output-dir merged", results);
    expect(statuses(readJson(results, "merged/iteration-1/result.json"))).toEqual(verdicts);
  });
});
