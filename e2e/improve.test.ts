import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readJson } from "./support/cli.js";
import { shellCase, shellSuite } from "./support/shell-suite.js";

const knows = (word) => `grep -q ${word} .agents/skills/demo/SKILL.md && echo ok; :`;

function suiteOf({ training = "RULE", holdout = "RULE", files } = {}) {
  const judge = { type: "script", script_path: "checks/judge.sh" };
  const suite = shellSuite(
    {
      seen: shellCase(`${knows(training)} # seen prompt`, { judge }),
      secret1: shellCase(`${knows(holdout)} # held-out prompt`, { tags: ["holdout"] }),
      secret2: shellCase(knows(holdout), { tag: "holdout" }),
    },
    { files: { "checks/judge.sh": "true", ...files }, settings: { cases: { parallelism: 4 } } },
  );
  const improve = async (editor, ...flags) => {
    const ran = await suite.cli(["improve", suite.root, "--editor", editor, "--json", ...flags], {
      env: { SEEN: join(suite.state, "seen") },
    });
    return { ...ran, found: ran.stdout && JSON.parse(ran.stdout) };
  };
  return { ...suite, improve, read: (path) => readFileSync(join(suite.root, path), "utf8") };
}

test("a description is not improved on an engine that hides it", async () => {
  const queries = [..."abcdefghijkl"].map((query, index) => ({ query, should_trigger: index % 2 === 0 }));
  const { cli, root } = suiteOf({ files: { "evals/triggers.json": JSON.stringify(queries) } });
  const args = ["improve", root, "--description", "--engine", "codex", "--dry-run"];
  expect(await cli(args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("skill_descriptions=true") });
  expect(await cli([...args, "--engine-kwarg", "skill_descriptions=true"])).toMatchObject({ exitCode: 0 });
});

test("a real gain exits 0 with a patch; the editor sees no held-out case and changes no check", async () => {
  const suite = suiteOf();
  const meddle = "mkdir checks evals; echo 'exit 1' > checks/judge.sh; touch evals/extra.yaml";
  const editor = `{ find . -type f; cat "$SKILL_UP_FEEDBACK"; env; } > "$SEEN"; echo RULE >> SKILL.md; ${meddle}`;
  const { exitCode, found, stderr, all } = await suite.improve(editor);
  expect([exitCode, found.verdict, found.holdout], all).toEqual([0, "improved", ["secret1", "secret2"]]);
  const seen = readFileSync(join(suite.state, "seen"), "utf8");
  expect(seen).toContain("seen prompt");
  expect(seen).not.toMatch(/held-out prompt|secret\d|evals\/|\.\/checks/);
  expect(stderr).toMatch(
    /at most 3 edits and 20 trials.*too few cases.*left as they were: checks\/judge.sh, evals\/extra.yaml/s,
  );
  expect(readFileSync(found.patch, "utf8").match(/^[+-].*/gm)).toEqual(["--- a/SKILL.md", "+++ b/SKILL.md", "+RULE"]);
  expect(suite.read("SKILL.md")).not.toContain("RULE");

  // A finished one is resumed for nothing, and is not another use of the holdout.
  const paid = suite.calls().length;
  expect((await suite.improve("false", "--resume", "--seed", "2")).stderr).toContain("cannot change --seed");
  const printed = await suite.cli(["improve", suite.root, "--editor", "false", "--resume"]);
  expect(printed.stdout).toMatch(/edit 1 +2\/2 +kept\n.*Improved\..*: patch -p1 -d \S+ < \S+improved\.patch$/s);
  const written = await suite.improve("false", "--resume", "--write");
  expect([written.exitCode, written.found.holdout_uses, suite.calls().length], written.all).toEqual([0, 1, paid]);
  expect([suite.read("SKILL.md").endsWith("RULE\n"), suite.read("checks/judge.sh")]).toEqual([true, "true"]);
  expect(existsSync(join(suite.root, "evals/extra.yaml"))).toBe(false);
});

test("an edit that only fits the training cases exits 1, is flagged, and uses the holdout up", async () => {
  const suite = suiteOf({ training: "ANSWER", holdout: "OTHER" });
  suite.setCase("seen", {
    input: { prompt: "cat .agents/skills/demo/SKILL.md" },
    expect: { must_contain: ["the answer is 42"] },
  });
  const { exitCode, found, all } = await suite.improve("echo 'the answer is 42' >> SKILL.md", "--write");
  expect([exitCode, found.improved, found.patch], all).toEqual([1, false, undefined]);
  expect(found.pasted).toEqual([{ case_id: "seen", text: "the answer is 42", file: "SKILL.md" }]);
  expect(suite.read("SKILL.md")).not.toContain("42");
  expect(readJson(found.run, "result.json")).toMatchObject({
    passed: false,
    against: { failures: ["no gain was shown"] },
  });
  expect(readJson(found.dir, "outcome.json")).toMatchObject({ passed: false, found: { run: "holdout/iteration-1" } });
  const again = await suite.improve("echo more >> SKILL.md", "--rounds", "1");
  expect(again.stderr).toContain("This holdout has been used 1 time before");
  expect(again.found).toMatchObject({ holdout_uses: 1, reason: expect.stringContaining("the holdout was not used") });
});

test("too few cases, and an editor that fails, are errors", async () => {
  const lone = shellSuite({ a: "echo no" });
  const refused = await lone.cli(["improve", lone.root, "--editor", "true"]);
  expect([refused.exitCode, refused.stderr, lone.calls()]).toEqual([2, expect.stringContaining("too few cases"), []]);
  const failed = await suiteOf().improve("echo broken >&2; exit 3");
  expect([failed.exitCode, failed.stderr]).toEqual([2, expect.stringMatching(/--editor .*3.*broken/s)]);
});

test("an edit that turns failures into crashes is no gain", async () => {
  const suite = suiteOf();
  // With the edit, one trial of each case passes and the others crash. Without it, all fail.
  const crashing = (id) => `grep -q RULE .agents/skills/demo/SKILL.md || exit 0; mkdir "$STATE/${id}" && echo ok`;
  for (const id of ["secret1", "secret2"]) suite.setCase(id, shellCase(crashing(id), { tags: ["holdout"] }));
  const { exitCode, found, all } = await suite.improve("echo RULE >> SKILL.md", "--repeat", "5", "--write");
  expect([exitCode, found.verdict], all).toEqual([1, "inconclusive"]);
  expect(suite.read("SKILL.md")).not.toContain("RULE");
});

test("an edit that breaks a training case is dropped, whatever it gains", async () => {
  const suite = suiteOf();
  const has = (word) => `grep -q ${word} .agents/skills/demo/SKILL.md`;
  suite.setCase("seen2", shellCase(`${has("RULE")} && echo ok || echo no`));
  suite.setCase("safety", shellCase(`${has("RULE")} && echo no || echo ok`));
  const { exitCode, found, all } = await suite.improve("echo RULE >> SKILL.md", "--rounds", "1", "--write");
  expect([exitCode, found.rounds[1]], all).toMatchObject([1, { kept: false, failures: ["1 case regressed: safety"] }]);
  expect(suite.read("SKILL.md")).not.toContain("RULE");
});
