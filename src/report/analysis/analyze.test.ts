import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeTree } from "../../../e2e/support/cli.js";
import { analyze } from "./analyze.js";
import { present } from "./modes.js";
import { MODES, TEST_STATUSES } from "./types.js";

const result = (name, status, more = {}) => ({ name, status, labels: [{ name: "suite", value: "api" }], ...more });
const folder = (results, others = {}) =>
  writeTree({
    ...Object.fromEntries(results.map((one, index) => [`${index}-result.json`, JSON.stringify(one)])),
    ...others,
  });
const json = (...args) => JSON.parse(JSON.stringify(analyze(...args)));
const casesOf = (reply) => reply["test-suites"].flatMap((suite) => suite["test-cases"]);
const wireSize = (reply) =>
  Buffer.byteLength(
    JSON.stringify({ result: { content: [{ type: "text", text: JSON.stringify(reply) }] }, jsonrpc: "2.0", id: 1 }),
  );

const step = (name, status, ...steps) => ({ name, status, steps });
const mixed = () =>
  folder([
    result("retried", "passed", { historyId: "h", start: 2 }),
    result("retried", "failed", { historyId: "h", start: 1 }),
    result("wrong", "failed", {
      statusDetails: { message: "1 is not 2", trace: "at line 3" },
      parameters: [{ name: "password", value: "hunter2", mode: "masked" }],
      steps: [step("fine", "passed"), step("one", "failed", step("two", "failed", step("three", "failed")))],
    }),
    result("no verdict", undefined),
    result("later", "skipped", { labels: [] }),
  ]);

test("a summary counts a retried test once, and gives failures their message", () => {
  expect(json(mixed(), "summary")).toEqual({
    summary: { total_suites: 2, total_tests: 4, passed: 1, failed: 1, broken: 1, skipped: 1, pass_rate: "25.0%" },
    failed_tests: [
      { suite: "api", name: "wrong", status: "failed", message: "1 is not 2" },
      { suite: "api", name: "no verdict", status: "broken" },
    ],
    suites: [
      { name: "api", status: "failed", test_count: 3 },
      { name: "(no suite)", status: "skipped", test_count: 1 },
    ],
    _metadata: { source_type: "results", mode: "summary" },
  });
});

test("without a historyId, a retry is the same test with the same parameters", () => {
  const attempt = (status, start, browser) =>
    result("login", status, {
      fullName: "api.login",
      start,
      parameters: [
        { name: "browser", value: browser },
        { name: "retry", value: start, excluded: true },
      ],
    });
  const dir = folder([attempt("passed", 2, "firefox"), attempt("failed", 1, "firefox"), attempt("broken", 3, "edge")]);
  expect(json(dir, "summary").summary).toMatchObject({ total_tests: 2, passed: 1, failed: 0, broken: 1 });
});

test("compact shows failures only, unless filtered", () => {
  const reply = json(mixed(), "compact");
  expect(reply.overview).toEqual({ total_passed: 1, total_failed: 2, showing: "failed_only" });
  expect(casesOf(reply)).toMatchObject([
    { name: "wrong", failed_steps: [{ name: "one" }, { name: "two" }, { name: "three" }] },
    { name: "no verdict" },
  ]);
  expect(casesOf(json(mixed(), "compact", "passed"))).toMatchObject([{ name: "retried" }]);
  expect(json(mixed(), "summary", "skipped")).toMatchObject({
    summary: { total_tests: 4 },
    filtered_tests: [{ name: "later" }],
  });
});

test("detailed stops at two levels of steps; full has everything but a masked parameter", () => {
  const [detailed] = casesOf(json(mixed(), "detailed"));
  expect(detailed).toMatchObject({ name: "wrong", title: "wrong", severity: "normal" });
  expect(detailed.steps[1].steps).toEqual([{ name: "two", status: "failed" }]);
  const full = JSON.stringify(json(mixed(), "full"));
  expect(full).toMatch(/"three".*at line 3/);
  expect(full).not.toMatch(/hunter2|truncated/);
});

test("detailed keeps 50 tests, failures first", () => {
  const reply = json(folder([...Array(60).fill(result("fine", "passed")), result("last", "broken")]), "detailed");
  expect(casesOf(reply)).toHaveLength(50);
  expect(casesOf(reply)[0].name).toBe("last");
  expect(reply.truncated).toMatchObject({ omitted_tests: 11, omitted_failures: 0 });
});

test("unreadable files are named, and the rest counted", () => {
  const others = {
    "torn-result.json": '{"name":',
    "list-result.json": "[]",
    "bom-result.json": `\ufeff${JSON.stringify(result("b", "passed"))}`,
  };
  expect(json(folder([result("a", "passed")], others), "summary")).toMatchObject({
    summary: { total_tests: 2 },
    unreadable_files: [{ file: "list-result.json" }, { file: "torn-result.json" }],
  });
});

test("an Allure 2 test whose file is missing or outside the folder is counted from the tree", () => {
  const children = [
    { name: "api", children: ["gone", "../../../outside"].map((uid) => ({ name: "t", uid, status: "failed" })) },
  ];
  const dir = writeTree({
    "report/data/suites.json": JSON.stringify({ children }),
    "outside.json": JSON.stringify(result("private", "passed")),
  });
  expect(json(join(dir, "report"), "summary")).toMatchObject({
    summary: { failed: 2 },
    suites: [{ name: "api" }],
    unreadable_total: 2,
  });
});

test("a folder with no results is refused, with a pointer to those inside it", () => {
  expect(() => analyze(writeTree({ "allure-results/a-result.json": "{}" }), "summary")).toThrow(
    /holds no results.*Did you mean .*allure-results/,
  );
});

test("one huge message is shortened, and costs no other failure its place", () => {
  const huge = result("huge", "failed", { statusDetails: { message: '"界'.repeat(200_000) } });
  const dir = folder([huge, result("small", "failed")]);
  for (const mode of MODES) {
    const reply = json(dir, mode);
    expect(JSON.stringify(reply)).toMatch(/"huge".*"small"/);
    expect(reply.truncated).toMatchObject({ omitted_tests: 0, shortened: expect.stringContaining("4000") });
  }
});

test("no reply exceeds 50 KB, no pass takes a failure's place, and all that is left out is counted", () => {
  const shape = fc.record({
    count: fc.constantFrom(1, 40, 700),
    text: fc
      .tuple(fc.constantFrom("a", '"', "界", "\u0001"), fc.constantFrom(1, 300, 2000))
      .map(([unit, times]) => unit.repeat(times)),
    suites: fc.constantFrom(1, 700),
    steps: fc.constantFrom(0, 3),
    mode: fc.constantFrom("compact", "detailed", "full", "summary"),
  });
  const holds = ({ count, text, suites, steps, mode }) => {
    const tests = Array.from({ length: count }, (_, index) => ({
      ...{
        suite: `${index % suites}${text}`,
        name: text,
        title: text,
        message: text,
        severity: "normal",
        details: { text },
      },
      status: TEST_STATUSES[index % 4],
      steps: Array(steps).fill(step(text, "failed")),
    }));
    const reply = present(
      { type: "results", tests, unreadable: Array(count).fill({ file: text, error: text }) },
      mode,
      undefined,
    );
    expect(wireSize(reply)).toBeLessThanOrEqual(50_000);
    const shown = reply.failed_tests ?? casesOf(reply);
    const failures = shown.filter(({ status }) => status === "failed" || status === "broken").length;
    expect(failures).toBeGreaterThan(0);
    expect(failures + (reply.truncated?.omitted_failures ?? 0)).toBe(Math.ceil(count / 2));
    if (reply.truncated?.omitted_failures) expect(shown).toHaveLength(failures);
  };
  fc.assert(fc.property(shape, holds), { seed: 5, numRuns: 25 });
});
