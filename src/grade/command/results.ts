/** One test of a runner's report. A `todo` is one that its author expects to fail. */
export interface TestResult {
  name: string;
  outcome: "passed" | "failed" | "skipped" | "todo";
  detail: string;
  /** The agent wrote it, so its pass earns nothing. */
  isAdded?: boolean;
}

export interface TestReport {
  tests: TestResult[];
  /** Why tests may be missing from it, such as a bail-out. */
  faults: string[];
}

export function joinNames(names: string[]): string {
  return names.filter(Boolean).join(" > ");
}
