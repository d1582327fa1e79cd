import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { shellSuite } from "./support/shell-suite.js";

const has = (word, weight) => ({ output_contains: { all: [word] }, weight });
const rules = (success, more) => ({ type: "rule_based", success, ...more });
const says = (words, more) => ({ input: { prompt: `echo ${words}` }, ...more });
const threeToOne = rules([has("a", 3), has("b")]);
/** Says "a b" in its first trial and `later` in the others. */
const twice = (id, later, more) => ({
  input: { prompt: `mkdir "$STATE/${id}" 2>/dev/null && echo a b || echo ${later}` },
  repeat: 2,
  ...more,
});

/** The answer is the script's list of entries. */
const REPORT = `import { writeFileSync } from "node:fs";
const file = JSON.parse(process.env.EVAL_METRICS_TEMPLATE);
const answer = process.env.EVAL_FINAL_MESSAGE;
if (answer !== "silent") writeFileSync(process.env.EVAL_METRICS_RESULT_PATH, JSON.stringify({ ...file, ...JSON.parse(answer) }));`;
const entry = (metric_id, value) => ({ metric_id, availability: "AVAILABLE", value });
const reports = (file, metrics, more) =>
  says(file ? `'${JSON.stringify(file)}'` : "silent", {
    judge: { type: "script", script_path: "evals/report.mjs", metrics },
    ...more,
  });

/** Each case with the status and score that it must get. */
const CASES = {
  plain: [says("a", { judge: threeToOne }), "FAIL", 0.75],
  reached: [says("a", { judge: threeToOne, threshold: 0.75 }), "PASS", 0.75],
  under: [says("b", { judge: threeToOne, threshold: 0.75 }), "FAIL", 0.25],
  indicator: [says("a", { judge: rules([has("a"), has("b", 0)]) }), "PASS", 1],
  gate: [says("a b", { expect: { must_contain: ["c"] }, judge: threeToOne, threshold: 0 }), "FAIL", 0],
  forbidden: [
    says("a b", {
      judges: [
        { id: "good", weight: 9, ...threeToOne },
        { id: "guard", ...rules([], { failure: [has("b")] }) },
      ],
      threshold: 0.1,
    }),
    "FAIL",
    0,
  ],
  judges: [
    says("a", {
      judges: [
        { id: "one", weight: 2, ...threeToOne },
        { id: "two", weight: 2, ...rules([has("b")]) },
        { id: "shown", weight: 0, ...rules([], { failure: [has("a")] }) },
      ],
      threshold: 0.3,
    }),
    "PASS",
    0.375,
  ],
  crash: [{ input: { prompt: "echo a b; exit 3" }, judge: threeToOne, threshold: 0 }, "ERROR", undefined],
  mean: [twice("mean", "a", { judge: threeToOne, threshold: 0.8 }), "PASS", 0.875],
  counted: [twice("counted", "a", { judge: threeToOne, threshold: 0.8, min_pass_rate: 1 }), "FAIL", 0.875],
  "mean-veto": [twice("veto", "c", { judge: { ...threeToOne, failure: [has("c")] }, threshold: 0.5 }), "FAIL", 0.5],
  metrics: [
    reports({ metrics: [entry("x", 1), entry("y", 0)] }, [{ id: "x", weight: 3 }, { id: "y" }, { id: "z" }]),
    "PASS",
    0.75,
  ],
  floor: [reports({ metrics: [entry("x", 0.5)] }, [{ id: "x", min_score: 0.6 }], { threshold: 0.1 }), "FAIL", 0.5],
  required: [reports({}, [{ id: "x", required: true }]), "ERROR", undefined],
  "no-metric": [reports({}, [{ id: "x" }], { threshold: 0.5 }), "ERROR", undefined],
  "only-indicator": [
    reports({ metrics: [entry("y", 0)] }, [{ id: "x" }, { id: "y", weight: 0 }], { threshold: 0.5 }),
    "ERROR",
    undefined,
  ],
  // The script cannot parse this answer, and exits with 1.
  "floor-unmeasured": [
    says("a b", {
      judges: [
        { id: "good", ...threeToOne },
        { id: "safe", type: "script", script_path: "evals/report.mjs", metrics: [{ id: "x", min_score: 1 }] },
      ],
      threshold: 0.5,
    }),
    "FAIL",
    0.5,
  ],
  "too-high": [reports({ metrics: [entry("x", 7)] }, [{ id: "x" }]), "ERROR", undefined],
  "no-evidence": [reports({ metrics: [entry("x", 1)] }, [{ id: "x", evidence_required: true }]), "ERROR", undefined],
  stale: [reports({ invocation_id: "old", metrics: [entry("x", 1)] }, [{ id: "x" }]), "ERROR", undefined],
  unwritten: [reports(undefined, [{ id: "x" }]), "ERROR", undefined],
};

const specs = Object.fromEntries(Object.entries(CASES).map(([id, [spec]]) => [id, spec]));
const suite = shellSuite(specs, {
  files: { "evals/report.mjs": REPORT },
  settings: { report: { formats: ["junit", "markdown"] } },
});
const caseOf = (id, iteration) => suite.result(iteration).case_results.find(({ case_id }) => case_id === id);
let printed = "";

beforeAll(async () => {
  printed = (await suite.run()).all;
});

test.each(Object.keys(CASES))("the case %s has its status and score", (id) => {
  expect([caseOf(id).status, caseOf(id).score]).toEqual(CASES[id].slice(1));
});

test("the terminal, Markdown and JUnit show scores, and what a pass was forgiven", () => {
  expect(printed).toMatch(/score +0\.25, under the threshold 0\.75/);
  expect(printed).toMatch(/PASS +reached\n +missed +output_contains: \{all: \[b\]\}/);
  expect(printed).toMatch(/indicator missed\S*\n +not scored +output_contains/);
  expect(readFileSync(join(suite.folder(), "report.md"), "utf8")).toContain("PASS, score 0.375");
  expect(readFileSync(join(suite.folder(), "report.xml"), "utf8")).toContain('name="mean.score" value="0.875"');
});

test("regrade applies new weights with no agent, and compare shows the change", async () => {
  const calls = suite.calls().length;
  suite.setCase("under", { ...specs.under, judge: rules([has("a"), has("b", 4)]) });
  await suite.cli(["regrade", suite.folder(1)]);
  expect(caseOf("under", 2)).toMatchObject({ status: "PASS", score: 0.8 });
  expect(suite.calls().length).toBe(calls);
  const { stdout } = await suite.cli(["compare", suite.folder(1), suite.folder(2)]);
  expect(stdout).toMatch(/Score by case\n +under +0\.25 +→ +0\.80 +\+0\.55$/m);
});
