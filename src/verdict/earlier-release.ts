import { FINGERPRINT_VERSION } from "../store/results/identity.js";
import type { RunResult } from "../store/results/types.js";
import { type CasePair, testableCases } from "./pairs.js";
import { freshTrials, type Progress } from "./settle.js";
import { ERROR_ALARMS, FALSE_ALARMS } from "./stats/alarms.js";
import { computeRoundPart, ONE_ROUND } from "./stats/gate.js";
import { adjustDrops } from "./stats/many-tests.js";
import { meanMerit, permutationTest } from "./stats/permutation.js";
import { significant } from "./stats/tails.js";

// No trial can be added to a run of an earlier release, so `merge` and `regrade` hold it to the levels it was planned for.

/** How such a run divided its false alarms under `--confirm`. */
const CONFIRMING = { first: 0.02, together: 0.01, singly: 0.02 };

export function isOfEarlierRelease({ case_results }: RunResult): boolean {
  return case_results.some(({ fingerprint }) => fingerprint && fingerprint.version < FINGERPRINT_VERSION);
}

export function measureEarlierRun({ against }: RunResult, pairs: CasePair[]): Progress {
  const { confirm, share = 1, adaptive: rounds = ONE_ROUND } = against ?? {};
  const part = computeRoundPart(rounds);
  const levels = {
    drop: (confirm ? CONFIRMING.first : FALSE_ALARMS) * share * part,
    gain: FALSE_ALARMS * part,
    errors: ERROR_ALARMS * share * part,
  };
  const fresh = testableCases(pairs.map((pair) => ({ ...pair, samples: freshTrials(pair) })));
  const fellTogether = significant(permutationTest(fresh).drop, CONFIRMING.together);
  const singly = adjustDrops(fresh.map((entry) => ({ cases: [entry], weight: 1 })));
  const broken = fresh.filter(
    (entry, index) =>
      meanMerit(entry.new) < meanMerit(entry.old) &&
      (fellTogether || significant(singly[index] ?? 1, CONFIRMING.singly)),
  );
  const { drop } = permutationTest(testableCases(pairs));
  const isOpen = broken.length === 0 && !significant(drop, levels.drop) && drop <= 0.6 / rounds.round ** 0.8;
  return {
    levels,
    broken: broken.map(({ case_id }) => case_id),
    needsRound: isOpen && rounds.round < rounds.rounds,
    suspects: [],
    fresh: new Map(),
    stale: new Map(),
  };
}
