import { expect, test } from "vitest";
import { readVerdict } from "./verdict.js";

const good = { criterion_id: "criterion-1", passed: true, evidence: ["seen"], failures: [] };
const reply = (...results) => JSON.stringify({ results });

test("results may come in any order", () => {
  const bad = {
    criterion_id: "criterion-2",
    passed: false,
    evidence: ["two eggs"],
    failures: ["three were asked for"],
  };
  expect(readVerdict(reply(bad, good), ["a", "b"]).assertions).toMatchObject([
    { text: "a", passed: true },
    { text: "b", passed: false, actual: "three were asked for" },
  ]);
});

test("the form of early Go versions is read", () => {
  const { assertions } = readVerdict(reply({ criterion: "a", passed: false, evidence: "not there" }), ["a"]);
  expect(assertions).toMatchObject([{ text: "a", passed: false, evidence: "not there" }]);
});

test.each([
  ["", "is empty"],
  ["PASS", "is not JSON"],
  [`\`\`\`json\n${reply(good)}\n\`\`\`\n`.repeat(2), "2 JSON blocks"],
  [reply(), "exactly once"],
  [reply(good, good), "exactly once"],
  [reply({ ...good, criterion_id: "criterion-2" }), "exactly once"],
  [reply({ ...good, passed: "true" }), "results.0.passed"],
  [reply({ ...good, evidence: [" "] }), "results.0.evidence"],
  [reply({ ...good, failures: ["wrong"] }), "failures must be empty"],
  [reply({ ...good, score: 1 }), "score"],
  [reply(good).replace('"passed"', '"passed":false,"passed"'), "a key twice"],
])("refuses %j", (text, problem) => {
  expect(readVerdict(text, ["a"])).toEqual({ problem: expect.stringContaining(problem) });
});
