import { storedPath } from "../base/files/stored-path.js";
import { isSecretName } from "../base/secrets/names.js";
import { describeFilter } from "../store/find-runs.js";
import type { Choices, Manifest, PlannedCase } from "../store/manifest.js";
import { pickTrial } from "../store/recording.js";
import {
  type CaseIdentity,
  type Configuration,
  type Fingerprint,
  FORMAT_VERSION,
  type RunInfo,
} from "../store/results/types.js";
import type { Case } from "../suite/types.js";
import { fingerprintCase, withSkills } from "./fingerprint.js";
import { listRunJudges } from "./judges.js";
import type { OldCases } from "./old-cases.js";
import { findScript, type Players } from "./players.js";
import { resolveComparison, resolveRepeat } from "./request.js";
import { shouldTrigger } from "./targets.js";
import type { Variant } from "./variant.js";

/** The manifest of what would run now. The run has no folder or iteration number yet. */
export function buildManifest(players: Players, variants: Variant[], notes: string[]): Manifest {
  const { suite, engine, choices } = players;
  const hasOldSkill = variants.some(({ configuration }) => configuration === "old_skill");
  const against = hasOldSkill ? resolveComparison(choices) : undefined;
  const cases = suite.cases.flatMap((testCase) => planCase(players, players, testCase, variants, against));
  const [{ facts }] = variants as [Variant];
  return {
    format_version: FORMAT_VERSION,
    info: {
      ...describeRun(players, against),
      endpoint: facts.endpoint,
      runtime: facts.runtime,
      parallelism: suite.parallelism,
      touched: players.touched,
      judges: listRunJudges(players),
      notes: notes.length > 0 ? notes : undefined,
    },
    suite: storedPath(suite.root, suite.file),
    root: ".",
    formats: suite.formats,
    skill_dir: engine.skillDir,
    variant: facts,
    choices: { ...choices, kwargs: players.redactor.value(storableChoices(choices).kwargs) },
    cases,
  };
}

/** A case on each of today's variants. `owner` has the suite that it is from. */
function planCase(
  today: Players,
  owner: Players,
  testCase: Case,
  variants: Variant[],
  against: RunInfo["against"],
): PlannedCase[] {
  const fingerprint = fingerprintCase(owner, testCase);
  const repeat = resolveRepeat(testCase, today.choices, against);
  return variants.map(({ configuration, skills }) => ({
    identity: identifyCase(owner, testCase, configuration, withSkills(today, fingerprint, skills)),
    ...choosePassRule(owner, testCase, repeat),
    repeat,
  }));
}

/** They serve only the gate, so they have no baseline. */
export function planOldCases(
  today: Players,
  { players, cases }: OldCases,
  variants: Variant[],
  against: RunInfo["against"],
): PlannedCase[] {
  const sides = variants.filter(({ configuration }) => configuration !== "without_skill");
  return [...cases].flatMap(([case_id, testCase]) =>
    planCase(today, players, testCase, sides, against).map(({ identity, ...entry }) => {
      const title = identity.title === testCase.id ? case_id : `${identity.title} (before the edit)`;
      return { ...entry, identity: { ...identity, case_id, title } };
    }),
  );
}

/** Drops the kwargs whose names suggest a secret, so that the choices can be stored. */
export function storableChoices({ kwargs, ...choices }: Choices): Choices {
  return {
    ...choices,
    kwargs: kwargs && Object.fromEntries(Object.entries(kwargs).filter(([key]) => !isSecretName(key))),
  };
}

/**
 * In a replay every trial that passed live must pass, since its failure is a regression and not bad luck. Under a mean,
 * such a trial is vetoed.
 */
function choosePassRule(
  { choices, recordings }: Players,
  { id, minPassRate, minMeanScore }: Case,
  repeat: number,
): Pick<PlannedCase, "min_pass_rate" | "min_mean_score"> {
  if (!choices.replay || minMeanScore !== undefined)
    return { min_pass_rate: minPassRate, min_mean_score: minMeanScore };
  const stored = recordings?.get(id)?.stored;
  if (!stored || "stale" in stored) return { min_pass_rate: 1 };
  const passed = Array.from({ length: repeat }, (_, index) => pickTrial(stored, index + 1)).filter(
    ({ failed }) => !failed,
  );
  return { min_pass_rate: Math.max(minPassRate, passed.length / repeat) };
}

export function identifyCase(
  { suite, redactor, trigger }: Players,
  testCase: Case,
  configuration: Configuration,
  fingerprint: Fingerprint,
): CaseIdentity {
  return {
    case_id: testCase.id,
    title: redactor.text(testCase.title),
    configuration,
    prompt: redactor.text(describePrompt(testCase)),
    file: storedPath(suite.root, testCase.at.file),
    fingerprint,
    known_failure: testCase.knownFailure && redactor.text(testCase.knownFailure),
    should_trigger: shouldTrigger(trigger, testCase.id),
    expected_skills: trigger?.expected.get(testCase.id),
  };
}

function describeRun(players: Players, against: RunInfo["against"]): RunInfo {
  const { suite, engine, choices, requested, trigger } = players;
  const { name, protocol, provider, model, version } = engine;
  return {
    kind: trigger ? "trigger" : "eval",
    skill_name: suite.skillName,
    skill_path: suite.root,
    schema_version: "v1alpha1",
    engine_name: name,
    engine_version: version,
    model_name: model ? [provider, model].filter(Boolean).join("/") : "",
    effort: engine.effort,
    requested_configuration: { role: "runner", ...requested, version: suite.engine.version },
    applied_configuration: { role: "runner", engine: name, protocol, provider, model, version },
    scripted: findScript(players),
    shard: choices.shard,
    filter: describeFilter(choices),
    against: against && { ...against, needs_gain: players.needsGain, trusts_stored: players.copyOf && true },
    start_time: new Date().toISOString(),
  };
}

export function describePrompt({ input }: Case): string {
  return input.type === "prompt" ? input.prompt : input.turns.map(({ text }) => text).join("\n\n");
}
