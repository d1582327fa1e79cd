import { expect, test } from "vitest";
import { gradingOf } from "../../results/grading.js";
import { NOT_PLAYED } from "../../results/usage.js";
import { eachFailedCheck } from "./outcome.js";

const check = (text, passed = false) => ({ text, passed, evidence: "" });

test("every check that a judge in a list failed is named", () => {
  const judge = (id, checks) => ({ id, type: "rule_based", status: "FAIL", result: gradingOf("FAIL", checks, []) });
  const outcome = {
    ...NOT_PLAYED,
    grading: gradingOf("FAIL", [check("judge a (rule_based)"), check("judge b (rule_based)")], []),
    judge_results: [judge("a", [check("one"), check("two", true), check("three")]), judge("b", [check("four")])],
  };
  expect(eachFailedCheck(outcome).map(({ text }) => text)).toEqual([
    "judge a (rule_based): one",
    "judge a (rule_based): three",
    "judge b (rule_based)",
  ]);
});
