import { readdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { loadSuite } from "../src/suite/load.js";
import { skillMd, skillUp, writeTree } from "./support/cli.js";
import { runSuite } from "./support/engine-suite.js";
import { CASES, md, startPlayer, writePlugin } from "./support/plugin-eval-suite.js";

const byId = ({ judge_results }) => Object.fromEntries(judge_results.map(({ id, status }) => [id, status]));

test("on Codex, tools are mapped, a check with no meaning there is skipped, and such a ban is an ERROR", async () => {
  const never = (tool) => ({ type: "tool_used", tool, min: 0, max: 0 });
  const foreign = {
    steps: [{ skill: "planner" }, "Done."],
    keys: { append_system_prompt: "Speak like a pirate." },
    graders: {
      fired: { type: "tool_used", tool: "Skill", input_match: '"skill":"kit:planner"' },
      noshell: never("Bash"),
      fetch: { type: "tool_used", tool: "WebFetch" },
    },
  };
  const steps = [{ shell: "mkdir out; echo $EVAL_WORD > out/a.txt" }, "Done."];
  const word = { type: "regex", pattern: "sesame", target: { source: "file", path: "out/a.txt" } };
  const files = { ...CASES.files, steps, graders: { ...CASES.files.graders, word, nowrite: never("Write") } };
  const dead = { steps: ["Done."], graders: { nofetch: never("WebFetch") } };
  const read = (input_match, more) => ({ type: "tool_used", tool: "Read", input_match, ...more });
  const reads = {
    steps: [{ shell: "printf 'a line that is long enough\\n' | tr a-z A-Z > a.md" }, { shell: "cat a.md" }, "Done."],
    graders: {
      seen: read("a\\.md"),
      unseen: read("c\\.md", { min: 0, max: 0 }),
      banned: read("a\\.md", { min: 0, max: 0 }),
    },
  };
  const cases = { foreign, files, dead, reads, resumed: CASES.resumed };
  const model = await startPlayer(cases);
  const flags = ["--engine", "codex", "--scaffold", "--threshold", "0.5", "--parallelism", "2"];
  const run = await runSuite(writePlugin(cases), flags, { env: model.env });
  expect(byId(run.cases.foreign), run.all).toEqual({ fired: "PASS", noshell: "PASS", fetch: "SKIP" });
  expect(run.cases.foreign).toMatchObject({ status: "SKIP", skip_reason: "codex has no tool like WebFetch" });
  expect(byId(run.cases.files)).toMatchObject({
    text: "PASS",
    word: "PASS",
    shell: "PASS",
    noshell: "FAIL",
    nowrite: "SKIP",
    trace: "SKIP",
  });
  expect(run.cases.files.error).toContain("a ban could not be checked: out/a.txt was added by a command");
  expect(run.cases.dead.error).toContain("a ban cannot fire: codex has no tool like WebFetch");
  expect(byId(run.cases.reads)).toEqual({ seen: "PASS", unseen: "PASS", banned: "FAIL" });
  expect(run.cases.resumed.skip_reason).toContain("history_file");
  expect(run.all).toContain("codex keeps all its tools");
  expect(model.requests.some(({ prompt }) => prompt.endsWith("Speak like a pirate."))).toBe(true);
});

test("a bare skill runs, its suite is not installed, and a mock's recording is used and fingerprinted", async () => {
  const look = 'echo "{{$(find . -path "*evals*" | wc -l)}}"';
  const cases = {
    a: { steps: [{ skill: "demo" }, { call: "notes/find", args: { text: "x" } }, { shell: look }, "{{result}}"] },
  };
  const root = writeTree({
    "SKILL.md": skillMd("demo"),
    "evals/a/prompt.md": md({ runs: 1 }, "Play case-a."),
    "evals/a/graders/hidden.md": md({ type: "regex" }, "\\{0\\}"),
    "evals/a/graders/played.md": md({ type: "regex", target: "mock_calls" }, "made up"),
    "evals/mocks/notes/find.md": md({ type: "agent" }, "You are the NOTEBOOK."),
  });
  const model = await startPlayer(cases);
  const played = () => model.requests.filter(({ text }) => text.includes("NOTEBOOK")).length;
  const { cases: results, dir, all } = await runSuite(root, ["--allow-tools", "Bash"], { env: model.env });
  expect([results.a.status, played()], all).toEqual(["PASS", 1]);
  expect(results.a.judge_input_tokens).toBeGreaterThan(0);

  const recorded = join(dir, results.a.dir, "outputs/mock-recordings");
  renameSync(recorded, join(root, "evals/mocks/.replay"));
  const before = model.requests.length;
  const again = await skillUp(["run", root, "--changed", "--allow-tools", "Bash"], { env: model.env });
  expect([again.exitCode, played(), model.requests.length > before], again.all).toEqual([0, 1, true]);

  writeTree({ "evals/a/graders/hidden.md": md({ type: "regex" }, "other") }, root);
  expect((await skillUp(["regrade", dir.replace(/1$/, "2")], { env: model.env })).stdout).toMatch(/FAIL +a/);
});

test("validate, list-cases and audit find the suite in a folder of plugins, and import keeps every case", async () => {
  const root = writePlugin();
  const grants = { scaffold: true, allowTools: ["Bash"], baseline: true };
  const [validated, listed, audited] = await Promise.all([
    skillUp(["validate", dirname(root), "--strict"]),
    skillUp(["list-cases", "--json"], { cwd: root }),
    skillUp(["audit", root, "--scaffold", "--threshold", "0"]),
  ]);
  expect(validated.all).toContain("evals is valid: 7 cases");
  expect(JSON.parse(listed.stdout).map(({ id }) => id)).toEqual(Object.keys(CASES).sort());
  expect(audited.stdout, audited.all).toMatch(/passes_empty +served.*not_audited +files/s);

  const plain = ({ cases }) => JSON.parse(JSON.stringify(cases.map((each) => ({ ...each, at: undefined }))));
  const original = plain(loadSuite(join(root, "evals"), { grants }));
  const imported = await skillUp(["import", root, "--scaffold", "--baseline", "--allow-tools", "Bash"]);
  expect(readdirSync(join(root, "evals/cases")), imported.all).toHaveLength(7);
  expect(readFileSync(join(root, "evals/eval.yaml"), "utf8")).toContain("source: plugin");
  expect(plain(loadSuite(join(root, "evals/eval.yaml"), { strict: true }))).toEqual(original);
});

test("a judge is shown a long file whole, and passes nothing on one that had to be cut", async () => {
  const judging = (lines) => ({
    steps: [{ shell: `seq ${lines} > out.txt` }, "Done."],
    graders: { good: { type: "llm", criteria: "It is GOOD.", focus: { source: "file", path: "out.txt" } } },
  });
  const cases = { long: judging(50_000), cut: judging(100_000) };
  const model = await startPlayer(cases);
  const { cases: results, all } = await runSuite(writePlugin(cases), ["--allow-tools", "Bash"], { env: model.env });
  expect([results.long.status, results.cut.status], all).toEqual(["PASS", "ERROR"]);
  expect(results.cut.error).toContain("skill-up import, and raise max_bytes to 588895");
});
