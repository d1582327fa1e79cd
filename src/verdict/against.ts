import { formatList } from "../base/text/printable.js";
import { isFailure, primaryResults } from "../store/results/primary.js";
import type { RunResult } from "../store/results/types.js";
import { isOfEarlierRelease, measureEarlierRun } from "./earlier-release.js";
import { listed, verdictFailures } from "./gates.js";
import { type Measures, measureCases } from "./measures.js";
import {
  bothSides,
  type CasePair,
  isGatedCase,
  pairConfigurations,
  type TalliedCase,
  tally,
  testableCases,
  withAllTrials,
} from "./pairs.js";
import { type PassRateTest, testPassRate } from "./pass-rate.js";
import { compareScores, type ScoreChange } from "./scores.js";
import { freshTrials, isExcusable, measureProgress } from "./settle.js";
import { judgeCase, type Rounds } from "./stats/gate.js";
import { permutationTest } from "./stats/permutation.js";
import { significant } from "./stats/tails.js";
import { DEFAULT_MARGIN, type VerdictName } from "./stats/verdict.js";

/** The old skill against the current one, within one run. */
export interface AgainstVerdict {
  ref: string;
  passed: boolean;
  /** False for a shard: it exits like an ordinary run, and `merge` applies the gate. */
  gated: boolean;
  failures: string[];
  verdict: VerdictName;
  /** The cases that fell by more than chance explains, each on its own, with all their trials. */
  broken: TalliedCase[];
  /** Set if a fall does not count yet, since the old side's trials are from an earlier run. */
  stale: boolean;
  /** The cases that fail with the current skill. Those that fail with the old skill too do not affect the verdict. */
  failing: string[];
  pass_rate: PassRateTest;
  /** The fresh trials of the cases that ran again. */
  fresh: TalliedCase[];
  score: ScoreChange | null;
  /** For a run in rounds. `settled` is whether no further round is called for. */
  adaptive?: Rounds & { settled: boolean };
  measures: Measures;
}

export function againstVerdict(result: RunResult): AgainstVerdict {
  const { ref = "the old skill", margin = DEFAULT_MARGIN, share = 1, adaptive, cases } = result.against ?? {};
  const pairs = pairConfigurations(result, "old_skill");
  const gated = pairs.filter(isGatedCase);
  const isEarlier = isOfEarlierRelease(result);
  const progress = isEarlier ? measureEarlierRun(result, gated) : measureProgress(result);
  const tested = testPassRate(pairs, { margin, levels: progress.levels });
  const stale = progress.stale.size > 0;
  const first: typeof tested = stale ? { ...tested, verdict: "inconclusive" } : tested;
  const fallen = stale ? [] : progress.broken;
  const broken = testableCases(gated.map(withAllTrials)).filter(
    (entry) =>
      fallen.includes(entry.case_id) && (isEarlier || judgeCase(entry, cases ?? gated.length, share) === "broken"),
  );
  const brokenIds = broken.map(({ case_id }) => case_id);
  const undecided = [...new Set([...first.pass_rate.undecided, ...fallen.filter((id) => !brokenIds.includes(id))])];
  // A complete run is unsettled only if errors struck its fresh trials, or a regrade changed those on which it stopped.
  const unsettled = [
    ...listed("that fell, with too few valid trials to tell why; --resume runs more", progress.suspects),
    ...(stale ? ["it fell against the old skill's stored trials, which --resume plays again"] : []),
    ...(progress.needsRound
      ? [`it needs another round, ${isEarlier ? "so run it afresh" : "which --resume runs"}`]
      : []),
  ];
  const verdict = broken.length > 0 ? "regressed" : first.verdict;
  const unexcused = gated.filter((pair) => !isExcusable(pair, result)).map(({ case_id }) => case_id);
  const failures = [
    ...verdictFailures({ verdict: first.verdict, pass_rate: { ...first.pass_rate, undecided } }),
    ...listed("regressed", brokenIds),
    ...explainIgnored(result, unexcused),
    ...(result.partial ? ["the run is partial"] : unsettled),
    ...(result.against?.needs_gain ? doubtGain(verdict, pairs) : []),
  ];
  const untested = first.pass_rate.untested.filter(({ reason }) => reason === "no_valid_trial");
  const blamed = [...broken, ...first.pass_rate.worse, ...untested].map(({ case_id }) => case_id);
  failures.push(...explainCaseEdits(result, failures.length > 0 ? [...blamed, ...undecided, ...unexcused] : []));
  return {
    ref,
    passed: failures.length === 0,
    gated: !result.shard,
    failures,
    verdict,
    broken,
    stale,
    failing: failingCases(result),
    pass_rate: first.pass_rate,
    fresh: gated.flatMap((pair) => {
      const fresh = freshTrials(pair);
      return fresh.new.length > 0 ? { case_id: pair.case_id, ...bothSides(fresh, tally) } : [];
    }),
    adaptive: adaptive && { ...adaptive, settled: !progress.needsRound && !stale },
    score: compareScores(pairs),
    get measures() {
      // Computed on demand: most callers want only the verdict, and the intervals are slow.
      return measureCases(pairs, [result], true);
    },
  };
}

function explainIgnored({ against }: RunResult, ids: string[]): string[] {
  const files = formatList(against?.ignored_files ?? [], 3);
  const cause = `Both had today's ${files}, which no commit has and the edit may have broken`;
  const remedy = "Give --against a folder with the old skill as it was built, or mark such a case known_failure";
  return listed("passed with neither skill", ids).map((text) => `${text}. ${cause}. ${remedy}`);
}

/** Names the way through, if the gate fails over the old suite. */
function explainCaseEdits({ against }: RunResult, blamed: string[]): string[] {
  const remedy = "If the change is meant, land the suite's edit or a known_failure first, or add --accept-case-edits";
  const ids = against?.old_cases?.filter((id) => blamed.includes(id)) ?? [];
  if (against?.old_suite_fault) return [`the old suite cannot be played: ${against.old_suite_fault} ${remedy}`];
  return listed("played as it was before this edit", ids).map((text) => `${text}. ${remedy}`);
}

/** Errors are left out of a pass rate, so an edit that turns failures into errors would look like a gain. */
function doubtGain(verdict: VerdictName, pairs: CasePair[]): string[] {
  if (verdict !== "improved") return verdict === "regressed" ? [] : ["no gain was shown"];
  const cases = pairs.map(({ samples }) => ({
    old: tally(samples.old),
    new: { ...tally(samples.new), valid: samples.new.length },
  }));
  return significant(permutationTest(cases).gain) ? [] : ["the gain may come from trials that ended in an error"];
}

export function failingCases({ case_results }: RunResult): string[] {
  return primaryResults(case_results)
    .filter(isFailure)
    .map(({ case_id }) => case_id);
}
