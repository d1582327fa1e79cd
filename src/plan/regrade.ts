import { shortPath, UsageError } from "../errors/problems.js";
import type { Configuration, Fingerprint } from "../results/types.js";
import { caseKey, type Manifest, type PlannedCase, type RunFolder } from "../store/manifest.js";
import type { Case, SkillSource } from "../suite/types.js";
import { bothExact, differIn } from "./changes.js";
import { gradedAsInFormat1 } from "./format-1-checks.js";
import type { Job } from "./job.js";
import { judgesOf } from "./judges.js";
import { caseFingerprint, identityOf, repeatOf, skillFingerprint } from "./manifest.js";
import { freezeOldSkills } from "./old-skill.js";
import { type Variant, variantOf } from "./variant.js";

export interface RegradePlan {
  job: Job;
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
export async function planRegrade(job: Job, source: RunFolder): Promise<RegradePlan> {
  const stored = source.manifest;
  const sides = new Map(stored.cases.map((entry) => [entry.identity.configuration, entry.identity.fingerprint]));
  const entries = new Map(stored.cases.map((entry) => [caseKey(entry), entry]));
  const stale = new Map<string, string>();
  const sameChecks = new Set<string>();
  const cases = job.suite.cases.flatMap((testCase, index) => {
    const today = caseFingerprint(job, job.inputs.original.cases[index] as Case, testCase);
    return [...sides].map(([configuration, peer]): PlannedCase => {
      const was = entries.get(`${testCase.id}/${configuration}`);
      const fingerprint = regraded(today, was?.identity.fingerprint ?? peer);
      const differs = (part: "inputs" | "checks"): boolean => differIn([part], was?.identity.fingerprint, fingerprint);
      if (differs("inputs") && !(was && testCase.skip))
        stale.set(testCase.id, was ? "its prompt or context changed" : "it is new");
      const sameMeaning = bothExact(today, was?.identity.fingerprint) || gradedAsInFormat1(testCase);
      if (!differs("checks") && sameMeaning) sameChecks.add(testCase.id);
      return {
        repeat: repeatOf(testCase, stored.choices, stored.info.against !== undefined),
        ...was,
        identity: identityOf(job, testCase, configuration, fingerprint),
        min_pass_rate: testCase.minPassRate,
        min_mean_score: testCase.minMeanScore,
      };
    });
  });
  const old = sides.has("old_skill") ? await oldSkillsOf(job, stored, sides.get("old_skill")) : [];
  const skills: Record<Configuration, SkillSource[]> = {
    with_skill: job.suite.skills,
    without_skill: [],
    old_skill: old ?? [],
  };
  const variants = [...sides.keys()].map((configuration) => variantOf(job, configuration, skills[configuration] ?? []));
  const note = `Regraded from ${shortPath(source.dir)}: the agent did not run again.`;
  const notes = [...(stored.info.notes ?? []).filter((text) => !text.startsWith("Regraded from")), note];
  const manifest = {
    ...stored,
    cases,
    info: { ...stored.info, notes, judges: judgesOf(job), start_time: new Date().toISOString() },
  };
  return { job, source, manifest, variants, oldSkillLost: old === undefined, stale, sameChecks };
}

/**
 * The current digests of inputs and checks, with the stored ones of skill and variables, because the agent did not run
 * again.
 */
function regraded(today: Fingerprint, was: Fingerprint | undefined): Fingerprint {
  const { inputs, checks, version } = today;
  const format1 = { inputs, checks, skill: was?.skill ?? "" };
  if (!bothExact(today, was) || !today.exact || !was?.exact) return format1;
  return { ...format1, version, exact: { ...was.exact, inputs: today.exact.inputs, checks: today.exact.checks } };
}

/**
 * Freezes the stored run's old skills again, if their source is unchanged. Format 1 stored only a ref, which may have
 * moved.
 */
async function oldSkillsOf(
  job: Job,
  stored: Manifest,
  was: Fingerprint | undefined,
): Promise<SkillSource[] | undefined> {
  for (const place of new Set([stored.old_skill, stored.choices.against].filter((source) => source !== undefined))) {
    const old = await freezeOldSkills(job.inputs, place, job.settings.env).catch((error: unknown) => {
      if (!(error instanceof UsageError)) throw error;
    });
    if (old?.skills && skillFingerprint(job, old.skills).format1 === was?.skill) return old.skills;
  }
  return undefined;
}
