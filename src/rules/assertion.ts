import type { Assertion } from "../results/types.js";
import { clip } from "../text/printable.js";
import type { Finding } from "./matcher.js";

const MAX_LENGTH = 1000;

export function assertionOf(text: string, finding: Finding): Assertion {
  if (finding.error) return { text, passed: false, evidence: finding.error, error: finding.error };
  const expected = clip(finding.expected, MAX_LENGTH);
  const actual = clip(finding.actual, MAX_LENGTH);
  if (finding.holds) return { text, passed: true, evidence: actual };
  return { text, passed: false, evidence: `expected: ${expected}; actual: ${actual}`, expected, actual };
}

export function skippedAssertion(text: string, reason: string): Assertion {
  return { text, passed: false, skipped: true, evidence: `not checked: ${reason}` };
}
