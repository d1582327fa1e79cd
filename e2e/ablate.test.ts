import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { describeExperiment } from "../src/report/experiment.js";
import { findExperiments } from "../src/store/experiment.js";
import { skillMd } from "./support/cli.js";
import { shellCase, shellSuite } from "./support/shell-suite.js";

const SKILL = ".agents/skills/demo";
const FLAGS = ["--margin", "50", "--parallelism", "4", "--json"];
const verdicts = ({ stdout }) =>
  Object.fromEntries(JSON.parse(stdout).parts.map(({ name, verdict }) => [name, verdict]));

function suiteWith(body, word) {
  const files = { "SKILL.md": skillMd("demo").replace("Follow the request.\n", body) };
  const suite = shellSuite({ a: `grep -q ${word} ${SKILL}/SKILL.md && echo ok; :` }, { files });
  return { ...suite, ablate: (...flags) => suite.cli(["ablate", suite.root, ...flags]) };
}

test("finds the needed section and the dead one, and offers a patch that it has tested", async () => {
  const suite = suiteWith("# Demo\n## Rule\nSay KEY.\n## History\nIt began long ago.\n", "KEY");
  const before = readFileSync(join(suite.root, "SKILL.md"), "utf8");
  const ran = await suite.ablate(...FLAGS);
  expect(verdicts(ran), ran.all).toEqual({ Rule: "needed", History: "removable" });
  expect(ran.stderr).toContain("15 trials, and 10 more");
  expect(suite.calls()).toHaveLength(25);
  expect(readFileSync(join(suite.root, "SKILL.md"), "utf8")).toBe(before);
  const { parts, trimmed } = JSON.parse(ran.stdout);
  expect(parts[1].tokens).toBe(8);
  execaSync("git", ["apply", trimmed.patch], { cwd: suite.root });
  expect(readFileSync(join(suite.root, "SKILL.md"), "utf8")).toBe(before.replace(/## History.*/s, ""));
  // Its runs are not the skill's own.
  expect((await suite.run("--only-failed")).stderr).toContain("holds no run");

  const output = `${suite.root}-workspace`;
  for (const _ of [1, 2]) await suite.run().then(() => suite.cli(["coverage", suite.root]));
  cpSync(output, `${output}-moved`, { recursive: true });
  const [coverage, ablation, ...others] = findExperiments(`${output}-moved`).map(describeExperiment);
  expect([coverage.tables[0].rows[0].cells[0], others]).toEqual(["SKILL.md", []]);
  expect(ablation.tables[0].rows[1].cells).toEqual(["History", "8", "100% → 100%", "removable"]);
  expect(ablation.patch).toBe(trimmed.patch.replace(output, `${output}-moved`));
});

test("offers nothing where each of two sections covers for the other", async () => {
  const suite = suiteWith("## One\nSay KEY.\n## Two\nSay KEY.\n", "KEY");
  const { stdout, all } = await suite.ablate("--margin", "50", "--parallelism", "4");
  expect(stdout, all).toMatch(
    /One .*removable\nTwo .*removable\n.*only that these cases.*regressed, so no trimmed skill/s,
  );
});

test("takes files as parts, stops at a budget, and resumes with its flags", async () => {
  const answer = `echo '{"exit_code": 0, "input_tokens": 10, "final_message": "'$(cat ${SKILL}/used.txt)'"}'`;
  const files = { "used.txt": "ok", "unused.txt": "never read" };
  const suite = shellSuite({ a: answer }, { files, custom: { response_format: "session_result" } });
  const ablate = (...flags) => suite.cli(["ablate", suite.root, ...flags]);
  const stopped = await ablate("--files", "--margin", "50", "--max-total-tokens", "40");
  expect([stopped.exitCode, suite.calls().length], stopped.all).toEqual([1, 4]);
  expect(verdicts(await ablate("--resume", "--json", "--parallelism", "4"))).toEqual({
    "unused.txt": "removable",
    "used.txt": "needed",
  });
  expect(suite.calls()).toHaveLength(25);
});

test("pays for no part when the whole skill passes nothing", async () => {
  const suite = suiteWith("## One\nSay KEY.\n## Two\nSay KEY.\n", "ABSENT");
  const { exitCode, stdout, all } = await suite.ablate();
  expect([exitCode, suite.calls().length], all).toEqual([1, 5]);
  expect(stdout).toContain("The whole skill passed no trial");
  expect(stdout).not.toContain("too few trials");
});

test("goes on, and counts it, when only the first trial fails", async () => {
  const files = { "SKILL.md": `${skillMd("demo").replace("Follow the request.\n", "")}## Rule\nSay KEY.\n` };
  const script = `mkdir "$STATE/first" || { grep -q KEY ${SKILL}/SKILL.md && echo ok; }; :`;
  const suite = shellSuite({ a: script }, { files });
  const ran = await suite.cli(["ablate", suite.root, "--repeat", "10", ...FLAGS]);
  expect(JSON.parse(ran.stdout).parts, ran.all).toMatchObject([{ verdict: "needed", full_rate: 0.9, rate: 0 }]);
});

test("says up front when no part could be shown removable", async () => {
  const suite = suiteWith("## One\nSay KEY.\n", "KEY");
  const { exitCode, stderr } = await suite.ablate("--dry-run");
  expect([exitCode, stderr, suite.calls()]).toEqual([0, expect.stringContaining("at least --repeat 25"), []]);
});

test("a program on PATH is the trimmed skill's, a set-up step's file stays, and the patch applies", async () => {
  const files = {
    "bin/tool": "#!/bin/sh\necho ok\n",
    "seed.sh": "true",
    "node_modules/a/index.js": "a\n",
    "node_modules/b/index.js": "b\n",
    "old logo.png": "PNG\0\r\né",
  };
  const environment = { type: "none", path: ["bin"], setup_steps: [{ run: 'sh "$SKILL_UP_SKILL_DIR/seed.sh"' }] };
  const suite = shellSuite({ a: "tool; :" }, { files, settings: { environment } });
  const ran = await suite.cli(["ablate", suite.root, "--files", ...FLAGS]);
  expect(verdicts(ran), ran.all).toEqual({
    "bin/tool": "needed",
    "node_modules/": "removable",
    "old logo.png": "removable",
  });
  expect(ran.stderr).toContain("uses them: seed.sh");
  await suite.run();
  const { files: covered } = JSON.parse((await suite.cli(["coverage", suite.root, "--json"])).stdout);
  expect(covered.map(({ path }) => path).filter((path) => path.startsWith("node_"))).toEqual(["node_modules/"]);
  execaSync("patch", ["-p1", "-i", JSON.parse(ran.stdout).trimmed.patch], { cwd: suite.root });
  expect(readdirSync(suite.root).sort()).toEqual(["SKILL.md", "bin", "evals", "seed.sh"]);
});

test.runIf(process.platform === "linux")("a file that a judge or a set-up step opens stays", async () => {
  const files = {
    "evals/judge.sh":
      'if [ -f "$SKILL_UP_SKILL_DIR/banned.txt" ]; then ! grep -f "$SKILL_UP_SKILL_DIR/banned.txt" out; fi',
    "evals/seed.sh": 'cp "$(dirname "$0")/../seed.txt" out',
    "banned.txt": "Oops",
    "seed.txt": "fine",
    "unused.txt": "unused",
  };
  const judge = { type: "script", script_path: "evals/judge.sh" };
  const setup_steps = [{ run: 'sh "$SKILL_UP_SKILL_DIR/evals/seed.sh"' }];
  const suite = shellSuite({ a: shellCase("echo ok", { judge, setup_steps }) }, { files });
  const ran = await suite.cli(["ablate", suite.root, "--files", ...FLAGS]);
  expect(verdicts(ran), ran.all).toEqual({ "unused.txt": "removable" });
  expect(ran.stderr).toContain("uses them: banned.txt");
  expect(readFileSync(JSON.parse(ran.stdout).trimmed.patch, "utf8")).not.toMatch(/banned|seed/);
});
