import type { Assertion } from "../results/types.js";
import { assertionOf, skippedAssertion } from "../rules/assertion.js";
import { checkRule, type Rule, ruleLabel } from "../rules/index.js";
import type { Subject } from "../rules/matcher.js";
import type { RuleJudge } from "../suite/types.js";
import { allPassed, type Judgement } from "./grading.js";

export function judgeByRules({ success, failure }: RuleJudge, subject: Subject): Judgement {
  const forbidden = failure.map((rule) => checkFailure(rule, subject));
  const matched = forbidden.some(({ passed }) => !passed);
  const required = success.map((rule) =>
    matched
      ? skippedAssertion(ruleLabel(rule), "a failure rule matched")
      : assertionOf(ruleLabel(rule), checkRule(rule, subject)),
  );
  return allPassed([...forbidden, ...required]);
}

export function ruleLabels({ success, failure }: RuleJudge): string[] {
  return [...failure.map(failureLabel), ...success.map(ruleLabel)];
}

function failureLabel(rule: Rule): string {
  return `failure: ${ruleLabel(rule)}`;
}

function checkFailure(rule: Rule, subject: Subject): Assertion {
  const { holds, actual } = checkRule(rule, subject);
  return assertionOf(failureLabel(rule), {
    holds: holds === false,
    expected: "this failure rule should not match",
    actual,
  });
}
