/** A step that failed an assertion or got no answer. */
export class StepError extends Error {
  override name = "StepError";
  readonly step: string;
  /** In words; set for a failed assertion. */
  readonly expected: string | undefined;
  readonly actual: string | undefined;

  constructor(step: string, what: string, { expected, actual }: { expected?: string; actual?: string } = {}) {
    const values = expected === undefined ? "" : `\n  expected: ${expected}\n  actual:   ${actual}`;
    super(`Step "${step}" ${what}${values}`);
    this.step = step;
    this.expected = expected;
    this.actual = actual;
  }
}
