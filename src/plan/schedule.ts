import { caseId, listCaseTrials, type Manifest, type PlannedTrial, plannedTrials } from "../store/manifest.js";
import type { RunResult } from "../store/results/types.js";
import { pairConfigurations, type Sides } from "../verdict/pairs.js";
import { measureProgress } from "../verdict/settle.js";

/** Trials that join a run after its first ones. */
interface Extension {
  /** The run's plan with these trials in it. It is stored before they start, so that `--resume` goes on with them. */
  manifest: Manifest;
  /** Set for a round. */
  round?: number;
  /** Those that an earlier run's results stand for. */
  reused: PlannedTrial[];
  owed: PlannedTrial[];
  /** Set if the owed trials take the place of reused ones. */
  replaces?: boolean;
}

type IsReusable = (planned: PlannedTrial) => boolean;

/**
 * What a run does next, given the result of all that it has planned so far: rounds until the verdict is settled, then
 * fresh trials until each case that fell is settled too. Before a fall counts, a reused old side is played again.
 */
export function scheduleNext(manifest: Manifest, result: RunResult, isReusable: IsReusable): Extension | undefined {
  const { against } = manifest.info;
  if (result.partial || !against) return undefined;
  const { needsRound, fresh, stale } = measureProgress(result);
  if (stale.size > 0) {
    const owed = plannedTrials(manifest).filter((each) => isOld(each) && stale.get(caseId(each))?.includes(each.trial));
    return { manifest, reused: [], owed, replaces: true };
  }
  if (against.adaptive && needsRound) {
    const round = against.adaptive.round + 1;
    const info = { ...manifest.info, against: { ...against, adaptive: { ...against.adaptive, round } } };
    // An old side that was played in this run goes on being played.
    const played = new Set(
      pairConfigurations(result, "old_skill").flatMap(({ case_id, old }) =>
        old.trials[0]?.reused_from ? [] : case_id,
      ),
    );
    return addRound(
      { ...manifest, info },
      round,
      (each) => isReusable(each) && !(isOld(each) && played.has(caseId(each))),
    );
  }
  return addFreshTrials(manifest, fresh, isReusable);
}

/** One more trial a side for each case. */
function addRound(manifest: Manifest, round: number, isReusable: IsReusable): Extension {
  const added = plannedTrials(manifest).filter(({ trial }) => trial === round);
  return { manifest, round, ...splitTrials(added, isReusable) };
}

function addFreshTrials(
  manifest: Manifest,
  wanted: Map<string, Sides<number>>,
  isReusable: IsReusable,
): Extension | undefined {
  const added: PlannedTrial[] = [];
  const cases = manifest.cases.map((entry) => {
    const { case_id, configuration } = entry.identity;
    const confirm = wanted.get(case_id)?.[configuration === "old_skill" ? "old" : "new"] ?? 0;
    if (configuration === "without_skill" || confirm <= (entry.confirm ?? 0)) return entry;
    const extended = { ...entry, confirm };
    added.push(...listCaseTrials(extended).slice(listCaseTrials(entry).length));
    return extended;
  });
  if (added.length === 0) return undefined;
  // A case's fresh trials are reused all together or not at all, since both sides must run at the same time.
  const open = new Set(added.filter((planned) => !isReusable(planned)).map(caseId));
  return { manifest: { ...manifest, cases }, ...splitTrials(added, (planned) => !open.has(caseId(planned))) };
}

function isOld({ entry }: PlannedTrial): boolean {
  return entry.identity.configuration === "old_skill";
}

function splitTrials(trials: PlannedTrial[], isReused: IsReusable): Pick<Extension, "reused" | "owed"> {
  return { reused: trials.filter(isReused), owed: trials.filter((planned) => !isReused(planned)) };
}
