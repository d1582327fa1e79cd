import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readJson, skillMd, tempDir, writeTree } from "./support/cli.js";
import { answer, committedSuite, git } from "./support/committed-suite.js";
import { shellCase, shellSuite, statuses } from "./support/shell-suite.js";

test("an edit that breaks the skill is a regression, and the repository is left as it was", async () => {
  const suite = committedSuite(["a", "b"]);
  writeTree({ "a.txt": "no", "b.txt": "no" }, suite.root);
  const { exitCode, stdout } = await suite.run("--against", "HEAD", "--parallelism", "1", "--output-dir", tempDir());
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/regressed/i);
  expect([suite.calls("old_skill").length, suite.calls("with_skill").length]).toEqual([8, 8]);
  expect(git(suite.repo, "status", "--porcelain")).toBe(" M skills/demo/a.txt\n M skills/demo/b.txt");
});

test("the skills of one command share a gate, and each stores its verdict under it", async () => {
  const suite = committedSuite(["a"]);
  const other = shellSuite({ a: answer("a") }, { files: { "a.txt": "ok" }, dir: join(suite.repo, "skills/other") });
  git(suite.repo, "add", ".");
  git(suite.repo, "commit", "--quiet", "--message=second");
  for (const { root } of [suite, other]) writeTree({ "a.txt": root === suite.root ? "no" : "ok too" }, root);
  const args = ["run", "skills", "--against", "HEAD", "--repeat", "3", "--output-dir", "out"];
  expect((await suite.cli(args, { cwd: suite.repo })).exitCode).toBe(1);
  const { runs, passed } = readJson(suite.repo, "out/summary.json");
  const stored = runs.map(({ dir }) => readJson(suite.repo, "out", dir, "result.json").against);
  expect(stored.map(({ verdict, share }) => [verdict, share]).sort()).toEqual([
    ["inconclusive", 0.5],
    ["regressed", 0.5],
  ]);
  expect(passed).toBe(false);
});

test("with the old side stored by a plain run, only the new side is paid for, unless --repeat asks for both", async () => {
  const suite = committedSuite(["a"]);
  await suite.run("--repeat", "3");
  writeTree({ "a.txt": "ok too" }, suite.root);
  const { exitCode, all } = await suite.run("--against", "main");
  expect([exitCode, suite.calls("old_skill").length, suite.calls("with_skill").length], all).toEqual([0, 0, 6]);
  expect(all).toContain("are reused");
  await suite.run("--against", "main", "--repeat", "1");
  expect(suite.calls("old_skill")).toHaveLength(1);
});

test("a known failure may fail, and is reported when it passes", async () => {
  const suite = shellSuite({});
  const known = (prompt) => ({ input: { prompt }, expect: { must_contain: ["ok"] }, known_failure: "no parser yet" });
  suite.setCase("a", known("echo no"));
  const failing = await suite.run("--bail");
  expect([failing.exitCode, failing.stdout]).toEqual([0, expect.stringContaining("no parser yet")]);
  suite.setCase("a", known("echo ok"));
  expect((await suite.run()).stdout).toContain("passes despite known_failure");
});

test("a case that fails on both sides does not fail the gate", async () => {
  const suite = shellSuite({ a: answer("a") }, { files: { "a.txt": "no" } });
  const old = writeTree({ "SKILL.md": skillMd("demo"), "a.txt": "no" });
  expect((await suite.run("--against", old)).exitCode).toBe(0);
  expect(statuses(suite.result(), "old_skill")).toEqual({ a: "FAIL" });
});

test("fresh trials catch one broken case that gains would hide", async () => {
  const suite = committedSuite(["broken", "same"]);
  suite.setCase("gain", `${answer("gain")} || echo no`);
  writeTree({ "broken.txt": "no", "gain.txt": "ok" }, suite.root);
  const { exitCode, stdout } = await suite.run("--against", "main");
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/regressed/i);
  const count = (id) => suite.calls().filter((called) => called === id).length;
  expect([count("broken"), count("gain"), count("same")]).toEqual([18, 6, 6]);
  expect(suite.result().case_results[0].trial_stats).toMatchObject({ passes: 0, valid: 3 });

  // The confirmation is neither paid for again nor lost.
  expect((await suite.run("--against", "main", "--changed")).exitCode).toBe(1);
  expect((await suite.cli(["regrade", suite.folder(1)])).exitCode).toBe(1);
  expect(count("broken")).toBe(18);
  expect([1, 2, 3].map((n) => suite.result(n).against.verdict)).toEqual(["regressed", "regressed", "regressed"]);
});

test("a case that a regrade makes worse fails the gate until --resume has confirmed it", async () => {
  const suite = committedSuite(["a"]);
  writeTree({ "a.txt": "ok, but" }, suite.root);
  await suite.run("--against", "main", "--repeat", "1", "--accept-case-edits");
  suite.setCase("a", { input: { prompt: answer("a") }, expect: { must_not_contain: ["but"] } });
  const regraded = await suite.cli(["regrade", suite.folder()]);
  expect([regraded.exitCode, regraded.stdout]).toEqual([1, expect.stringContaining("--resume runs more")]);
  await suite.run("--resume");
  expect([suite.result(2).against.verdict, suite.calls().length]).toEqual(["regressed", 14]);
});

test("a shard settles its own cases for the merge, and an empty ref is refused", async () => {
  const suite = committedSuite(["a", "b"]);
  writeTree({ "b.txt": "no" }, suite.root);
  await suite.run("--against", "main", "--repeat", "1", "--shard", "1/2");
  expect([suite.calls("old_skill"), suite.calls("with_skill")]).toEqual([["a"], ["a"]]);
  await suite.run("--against", "main", "--repeat", "1", "--shard", "2/2");
  const merged = await suite.cli(["merge", suite.folder(1), suite.folder(2), "--output-dir", tempDir()]);
  expect([merged.exitCode, merged.stdout]).toEqual([1, expect.stringContaining("1 case regressed: b")]);
  expect((await suite.cli(["run", "--against", ""], { cwd: suite.root })).stderr).toContain("empty value");
});

test("a skill that is new since the ref runs as usual", async () => {
  const suite = committedSuite(["a"]);
  const fresh = shellSuite({ b: "echo ok" }, { dir: join(suite.repo, "skills/fresh") });
  const { exitCode, stdout } = await fresh.run("--against", "HEAD");
  expect(exitCode).toBe(0);
  expect(stdout).toContain("did not exist at HEAD");
  expect(fresh.calls()).toEqual(["b"]);
});

test("a ref that a shallow clone lacks exits 2 with a fetch command that works", async () => {
  const suite = committedSuite(["a"]);
  git(suite.repo, "checkout", "--quiet", "-b", "edit");
  git(suite.repo, "commit", "--quiet", "--allow-empty", "--message=second");
  const clone = tempDir();
  rmSync(clone, { recursive: true });
  git(suite.repo, "clone", "--quiet", "--depth=1", `file://${suite.repo}`, clone);
  const run = () => suite.cli(["run", join(clone, "skills/demo"), "--against", "origin/main"]);
  const { exitCode, stderr } = await run();
  expect(exitCode).toBe(2);
  git(clone, ...stderr.match(/git (fetch .*)/)[1].split(" "));
  expect((await run()).exitCode).toBe(0);
});

test("the old skill's links lead to the commit's files, or to today's where git has none", async () => {
  const suite = committedSuite(["a"]);
  writeTree({ "shared/b.txt": "ok old", "built/c.txt": "built", ".gitignore": "built" }, suite.repo);
  symlinkSync("../../shared", join(suite.root, "shared"));
  symlinkSync("../../built/c.txt", join(suite.root, "c.txt"));
  suite.setCase("a", { input: { prompt: `${answer("shared/b")}; ${answer("c")}` }, expect: { must_contain: ["ok"] } });
  git(suite.repo, "add", ".");
  git(suite.repo, "commit", "--quiet", "--message=links");
  writeTree({ "shared/b.txt": "ok new" }, suite.repo);
  const { all } = await suite.run("--against", "HEAD", "--repeat", "1");
  expect(
    suite.result().case_results.map(({ response }) => response),
    all,
  ).toEqual(["ok newbuilt", "ok oldbuilt"]);
  expect((await suite.run("--against", "HEAD", "--dry-run")).all).not.toContain("follow the link");
});

test("a fall against stored trials counts only once the old skill has been played again", async () => {
  const suite = committedSuite(["a", "b"]);
  for (const id of ["a", "b"]) suite.setCase(id, `test -e "$STATE/outage" || ${answer(id)}`);
  git(suite.repo, "commit", "--quiet", "--all", "--message=outage");
  await suite.run("--repeat", "5");
  const listOld = (iteration) =>
    suite.result(iteration).case_results.flatMap((entry) => (entry.configuration === "old_skill" ? entry.trials : []));

  writeTree({ "a.txt": "no", "b.txt": "no" }, suite.root);
  const broken = await suite.run("--against", "main");
  expect([broken.exitCode, suite.result(2).against.verdict], broken.all).toEqual([1, "regressed"]);
  expect(
    listOld(2).map(({ reused_from, retry_usage, earlier_attempts }) => reused_from ?? retry_usage ?? earlier_attempts),
  ).toEqual(Array(8).fill(undefined));

  writeTree({ "a.txt": "ok too", "b.txt": "ok" }, suite.root);
  writeTree({ outage: "" }, suite.state);
  const badDay = await suite.run("--against", "main");
  expect([badDay.exitCode, suite.result(3).against.verdict], badDay.all).toEqual([0, "inconclusive"]);
  expect(listOld(3).map(({ status }) => status)).toEqual(Array(8).fill("FAIL"));
});

test("both sides have today's ignored files, and then a case that never passes is not excused", async () => {
  const suite = committedSuite(["b"]);
  suite.setCase("a", answer("dist/out"));
  writeTree({ ".gitignore": "dist\n*-workspace", "source.txt": "ok" }, suite.repo);
  git(suite.repo, "add", ".");
  git(suite.repo, "commit", "--quiet", "--message=build");
  const gate = () => suite.run("--against", "main", "--repeat", "1");
  writeTree({ "dist/out.txt": "ok" }, suite.root);
  expect([(await gate()).exitCode, statuses(suite.result(), "old_skill")]).toEqual([0, { a: "PASS", b: "PASS" }]);

  writeTree({ "dist/out.txt": "no" }, suite.root);
  const broken = await gate();
  expect([broken.exitCode, suite.result(2).against.failures], broken.all).toEqual([
    1,
    [expect.stringMatching(/^1 case passed with neither skill: a\. .*dist.out\.txt.*folder.*known_failure/)],
  ]);

  suite.setCase("a", shellCase(answer("dist/out"), { known_failure: "later" }));
  expect((await gate()).exitCode).toBe(0);
  writeTree({ "source.txt": "no" }, suite.repo);
  const marked = await gate();
  expect([marked.exitCode, marked.all]).toEqual([1, expect.stringContaining("neither skill: a@before")]);
});

test("ignored litter is no edit, and a case that fails on both sides stays excused", async () => {
  const suite = committedSuite(["a"]);
  suite.setCase("b", "echo no");
  writeTree({ ".git/info/exclude": "__pycache__\n.DS_Store\n.env\nbuilt" }, suite.repo);
  writeTree({ "__pycache__/x.pyc": "", ".DS_Store": "", ".env": "", "evals/built": "" }, suite.root);
  chmodSync(join(suite.root, "a.txt"), 0o444);
  const { exitCode, all } = await suite.run("--against", "main", "--repeat", "1");
  const [now, old] = suite.result().case_results.map(({ fingerprint }) => fingerprint);
  expect([exitCode, suite.calls().length, old], all).toEqual([0, 4, now]);
});
