import type { CaseResult, RunResult } from "./types.js";

const BASELINES: string[] = ["without_skill", "old_skill"];

/** One entry per case, for headline rates, JUnit and comparisons. */
export function primaryResults(caseResults: CaseResult[]): CaseResult[] {
  const primaries = new Map<string, CaseResult>();
  for (const result of caseResults) {
    // Only in the Go tool's files, which have no fingerprints, may a lone baseline stand for its case.
    if (result.fingerprint && BASELINES.includes(result.configuration)) continue;
    const held = primaries.get(result.case_id);
    if (!held || rank(result) < rank(held)) primaries.set(result.case_id, result);
  }
  return [...primaries.values()];
}

function rank({ configuration }: CaseResult): number {
  if (configuration === "with_skill") return 0;
  return BASELINES.includes(configuration) ? 2 : 1;
}

/** A run that is partial, or that skipped every case, has shown nothing and does not pass. */
export function runPassed({ partial, summary }: RunResult): boolean {
  const allSkipped = summary.total > 0 && summary.skipped === summary.total;
  return !partial && !allSkipped && summary.failed + summary.errored === 0;
}
