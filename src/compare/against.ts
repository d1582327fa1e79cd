import type { RunResult } from "../results/types.js";
import { confirmDrop, DEFAULT_MARGIN, LEVELS, type VerdictName } from "../stats/verdict.js";
import { listed, verdictFailures } from "./gates.js";
import { type Measures, measureCases } from "./measures.js";
import { bothSides, type CasePair, pairConfigurations, type TalliedCase, testableCases } from "./pairs.js";
import { type PassRateTest, testPassRate } from "./pass-rate.js";

/** The old skill against the current one, within one run. */
export interface AgainstVerdict {
  ref: string;
  /** What `compare --gate` would say. */
  passed: boolean;
  failures: string[];
  verdict: VerdictName;
  /** The cases that got worse in the first trials: those that `--confirm` runs again. */
  worse: string[];
  pass_rate: PassRateTest;
  /** Set once there are fresh trials. */
  confirmation?: Confirmation;
  measures: Measures;
}

export interface Confirmation {
  confirmed: boolean;
  p_together: number;
  p_worst_case: number;
  cases: TalliedCase[];
}

export function againstVerdict(result: RunResult): AgainstVerdict {
  const { ref = "the old skill", margin = DEFAULT_MARGIN, confirm } = result.against ?? {};
  const pairs = pairConfigurations(result, "old_skill");
  const first = testPassRate(pairs, margin, confirm ? LEVELS.first : LEVELS.alone);
  const worse = first.pass_rate.worse.map((entry) => entry.case_id);
  const rerun = freshPairs(pairs);
  const fresh = testableCases(rerun);
  const confirmation = rerun.length > 0 ? { ...confirmDrop(fresh), cases: fresh } : undefined;
  const verdict = confirmation?.confirmed ? "regressed" : first.verdict;
  const checked = new Set(fresh.map((entry) => entry.case_id));
  // A partial run never reached its confirmation, and fails for that already.
  const owed = new Set([...rerun.map((pair) => pair.case_id), ...(confirm && !result.partial ? worse : [])]);
  const failures = [
    ...verdictFailures({ verdict, pass_rate: first.pass_rate }),
    ...listed(
      "without a valid fresh trial on one side",
      [...owed].filter((id) => !checked.has(id)),
    ),
    ...(result.partial ? ["the run is partial"] : []),
  ];
  return {
    ref,
    passed: failures.length === 0,
    failures,
    verdict,
    worse,
    pass_rate: first.pass_rate,
    confirmation,
    measures: measureCases(pairs, true),
  };
}

/** The first trials picked these cases for looking bad, so only the fresh ones can test them fairly. */
function freshPairs(pairs: CasePair[]): CasePair[] {
  return pairs
    .map((pair) => ({
      ...pair,
      samples: bothSides(pair, ({ trials }) => trials.filter((trial) => trial.confirm)),
    }))
    .filter(({ samples }) => samples.old.length + samples.new.length > 0);
}
