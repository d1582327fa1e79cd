import { shortPath, UsageError } from "../base/errors/problems.js";
import { caseKey, type Manifest, type PlannedCase, type RunFolder } from "../store/manifest.js";
import { changedInputs, GRADED, hasChanged } from "../store/results/identity.js";
import type { Configuration, Fingerprint, Role } from "../store/results/types.js";
import type { SkillSource } from "../suite/types.js";
import { isEdited } from "./adaptive.js";
import { isCurrent, listInputs } from "./changes.js";
import { fingerprintCase, identifySkills, REAL_BANS } from "./fingerprint.js";
import { listRunJudges } from "./judges.js";
import { identifyCase, planOldCases } from "./manifest.js";
import { findOldCases, type OpenOldSuite } from "./old-cases.js";
import { freezeOldSkills } from "./old-skill.js";
import type { Players } from "./players.js";
import { resolveRepeat } from "./request.js";
import { buildVariant, type Variant } from "./variant.js";

export interface RegradePlan {
  players: Players;
  source: RunFolder;
  manifest: Manifest;
  variants: Variant[];
  /** Set if the stored run has an old skill that cannot be had again. */
  oldSkillLost: boolean;
  /** By case id, why its stored trials cannot be regraded. Grading may add more cases. */
  stale: Map<string, string>;
  /** The ids of the cases whose checks are as they were. */
  sameChecks: Set<string>;
}

/** Plans a regrade: the current cases and checks, on the variants of a stored run. */
export async function planRegrade(players: Players, source: RunFolder, open: OpenOldSuite): Promise<RegradePlan> {
  const stored = source.manifest;
  const sides = new Map(stored.cases.map((entry) => [entry.identity.configuration, entry.identity.fingerprint]));
  const entries = new Map(stored.cases.map((entry) => [caseKey(entry), entry]));
  const stale = new Map<string, string>();
  const sameChecks = new Set<string>();
  const cases: PlannedCase[] = players.suite.cases.flatMap((testCase) => {
    const today = fingerprintCase(players, testCase);
    return [...sides].map(([configuration, peer]): PlannedCase => {
      const was = entries.get(`${testCase.id}/${configuration}`);
      const before = was?.identity.fingerprint;
      const identity = identifyCase(players, testCase, configuration, regraded(today, before ?? peer));
      if (was && configuration === "old_skill") identity.known_failure = was.identity.known_failure;
      const edited = hasChanged(before, today, ["case"]) ?? was?.identity.prompt !== identity.prompt;
      if (!was) stale.set(testCase.id, "it is new");
      else if (edited && !testCase.skip) stale.set(testCase.id, describeEdit(was, today));
      else if (!testCase.skip && hasNewServerBans(was, today))
        stale.set(testCase.id, `its ${REAL_BANS} changed, and only a run lists those tools`);
      if (hasChanged(before, today, GRADED) === false) sameChecks.add(testCase.id);
      return {
        repeat: resolveRepeat(testCase, stored.choices, stored.info.against),
        ...was,
        identity,
        min_pass_rate: testCase.minPassRate,
        min_mean_score: testCase.minMeanScore,
      };
    });
  });
  const old = sides.has("old_skill") ? await findOldSkills(players, stored, sides.get("old_skill")) : [];
  const skills: Record<Configuration, SkillSource[]> = {
    with_skill: players.suite.skills,
    without_skill: [],
    old_skill: old ?? [],
  };
  const variants = [...sides.keys()].map((configuration) =>
    buildVariant(players, configuration, skills[configuration] ?? []),
  );
  const info: Manifest["info"] = {
    ...stored.info,
    against: stored.info.against && { ...stored.info.against, old_cases: undefined, old_suite_fault: undefined },
    regraded: { from: shortPath(source.dir), other_release: !isCurrent(stored) },
    judges: listRunJudges(players),
    start_time: new Date().toISOString(),
  };
  const { old_cases, old_suite_fault } = stored.info.against ?? {};
  if (info.against && stored.old_skill !== undefined && (isEdited(stored) || old_cases || old_suite_fault)) {
    const found = old && (await findOldCases(players, stored.old_skill, open, info, true));
    const isAsRun = stored.cases.every(({ identity }) => sameChecks.has(identity.case_id));
    if (!old && !isAsRun && !stored.choices.acceptCaseEdits)
      info.against.old_suite_fault = "it is no longer where the run found it.";
    for (const entry of found ? planOldCases(players, found, variants, info.against) : []) {
      const { case_id, configuration, fingerprint } = entry.identity;
      const was = entries.get(caseKey(entry));
      if (was && hasChanged(was.identity.fingerprint, fingerprint, ["case", "checks"]) === false) {
        cases.push(was);
        continue;
      }
      // The same trials graded twice would count twice.
      stale.set(case_id, "it must be played as it was before the edit");
      const played = entries.get(`${found?.cases.get(case_id)?.id}/${configuration}`)?.identity.fingerprint;
      const identity = {
        ...entry.identity,
        fingerprint: regraded(fingerprint as Fingerprint, played ?? sides.get(configuration)),
      };
      cases.push({ ...entry, identity });
    }
  }
  const manifest = { ...stored, cases, info };
  return { players, source, manifest, variants, oldSkillLost: old === undefined, stale, sameChecks };
}

function hasNewServerBans(was: PlannedCase, today: Fingerprint): boolean {
  const bans = today.inputs.find(({ name }) => name === REAL_BANS);
  return bans !== undefined && !listInputs(was).some(({ digest }) => digest === bans.digest);
}

function describeEdit(was: PlannedCase, today: Fingerprint): string {
  const [first] =
    was.identity.fingerprint?.version === today.version ? changedInputs(listInputs(was), today.inputs, ["case"]) : [];
  return first && first.name !== first.role ? `${first.name} changed` : "its prompt or context changed";
}

/** Today's digests of the case and its checks, with the stored ones of the rest, because the agent did not run again. */
function regraded(today: Fingerprint, was: Fingerprint | undefined): Fingerprint {
  // With the stored version, `--changed` does not take the result for one of this release.
  if (was?.version !== today.version)
    return { version: was?.version ?? 0, inputs: was?.inputs.filter(({ role }) => !GRADED.includes(role)) ?? [] };
  const renewed: Role[] = ["case", ...GRADED];
  const inputs = [
    ...today.inputs.filter(({ role }) => renewed.includes(role)),
    ...was.inputs.filter(({ role }) => !renewed.includes(role)),
  ];
  return { ...today, inputs };
}

/** Freezes the stored run's old skills again, if their source is unchanged. */
async function findOldSkills(
  players: Players,
  stored: Manifest,
  was: Fingerprint | undefined,
): Promise<SkillSource[] | undefined> {
  if (stored.old_skill === undefined) return undefined;
  const old = await freezeOldSkills(players.inputs, stored.old_skill).catch((error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
  });
  const digest = old?.skills && identifySkills(players.inputs, old.skills).digest;
  return was?.inputs.some((input) => input.role === "skill" && input.digest === digest) ? old?.skills : undefined;
}
