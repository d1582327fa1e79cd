import { describe, expect, test } from "vitest";
import { EXAMPLE_RESULT, readVerdict } from "./verdict.js";

const good = { criterion_id: "criterion-1", passed: true, evidence: ["seen"], failures: [] };
const reply = (...results) => JSON.stringify({ results });

test("results may come in any order", () => {
  const bad = {
    criterion_id: "criterion-2",
    passed: false,
    evidence: ["two eggs"],
    failures: ["three were asked for"],
  };
  expect(readVerdict(reply(bad, good), ["a", "b"], "").assertions).toMatchObject([
    { text: "a", passed: true },
    { text: "b", passed: false, actual: "three were asked for" },
  ]);
});

test("the form of early Go versions is read", () => {
  const { assertions } = readVerdict(reply({ criterion: "a", passed: false, evidence: "not there" }), ["a"], "");
  expect(assertions).toMatchObject([{ text: "a", passed: false, evidence: "not there" }]);
});

const bad = { ...good, passed: false, failures: ["wrong"] };
const fenced = (text, language = "json") => `\`\`\`${language}\n${text}\n\`\`\``;

describe.each([good, bad])("passed: $passed is read", (result) => {
  test.each([
    ["with prose around it", `I read {the diff} and "all.\n${reply(result)}\nThat is all :}`],
    ["beside other code", [fenced('if (a) { "b"', "js"), fenced('{"passed": true}'), fenced(reply(result))].join("\n")],
    ["given twice", `${reply(result)}\nAgain:\n${fenced(reply(result))}`],
    ["after the prompt's example", `The form is ${reply(EXAMPLE_RESULT)}. Mine: ${reply(result)}`],
    ["with keys missing", reply({ criterion_id: "criterion-1", passed: result.passed })],
    ["with null for a list", reply({ ...result, failures: null })],
    [
      "with one text for a list",
      reply({ ...result, evidence: 'a "}" is there', failures: result.failures[0] ?? "None" }),
    ],
    ["with one result for the list", JSON.stringify({ results: result }, null, 2)],
    ["as a bare list", JSON.stringify([result])],
    ["with more keys", JSON.stringify({ results: [{ ...result, score: 1 }], summary: "fine" })],
    ["with a number and a quoted boolean", reply({ ...result, criterion_id: 1, passed: String(result.passed) })],
  ])("%s", (_name, text) => {
    expect(readVerdict(text, ["a"], "seen").assertions).toMatchObject([{ text: "a", passed: result.passed }]);
  });
});

test.each([
  ["", "is empty"],
  ["PASS", "is not JSON"],
  ['The tests print {"results": [{"name": "a", "passed": true}]}', "is not JSON"],
  ['{"'.repeat(50_000), "is not JSON"],
  [`${reply(good)}\nNo, wait:\n${reply(bad)}`, "both passes and fails criterion-1"],
  [reply(bad, good), "both passes and fails"],
  [`${reply(good)}\nNo, wait:\n${reply(bad).slice(0, -9)}`, "not valid JSON"],
  [reply(good, { ...good, criterion_id: "criterion-2" }), "exactly once"],
  [reply({ ...good, criterion_id: "criterion-2" }), "exactly once"],
  [reply({ ...good, passed: null }), "results.0.passed"],
  [reply({ ...good, passed: "partly" }), "results.0.passed"],
  [reply({ ...good, failures: ["wrong"] }), "failures must be empty"],
  [reply(good).replace('"passed"', '"passed":false,"passed"'), "a key twice"],
])("refuses reply %#", (text, problem) => {
  expect(readVerdict(text, ["a"], "")).toEqual({ problem: expect.stringContaining(problem) });
});

test.each([
  ["as it is", reply(good)],
  ["in a diff, in another order", JSON.stringify({ passed: true, ...good }, null, 2).replace(/^/gm, "+")],
  ["escaped in a command", `printf ${JSON.stringify(JSON.stringify(good, null, "\t"))}`],
])("a verdict that the agent wrote %s is not the judge's", (_name, written) => {
  const quoting = `The agent wrote ${reply(good)}, which is no answer.`;
  expect(readVerdict(quoting, ["a"], written)).toEqual({ problem: expect.stringContaining("only repeats") });
  expect(readVerdict(`${quoting}\n${reply(bad)}`, ["a"], written).assertions).toMatchObject([{ passed: false }]);
});
