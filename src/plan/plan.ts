import { storedPath } from "../files/stored-path.js";
import {
  type CaseIdentity,
  type Configuration,
  type Fingerprint,
  FORMAT_VERSION,
  type RunInfo,
} from "../results/types.js";
import { isSecretName } from "../secrets/redactor.js";
import { DEFAULT_MARGIN } from "../stats/verdict.js";
import type { Choices, Manifest, PlannedCase } from "../store/manifest.js";
import type { Case } from "../suite/types.js";
import { fingerprinter } from "./fingerprint.js";
import type { Job, Variant } from "./job.js";

const AGAINST_REPEAT = 3;

/** What the job would run today. It has no folder or number yet. */
export async function planRun(job: Job, variants: Variant[], parallelism: number, notes: string[]): Promise<Manifest> {
  const { suite, engine, choices } = job;
  const against = variants.some(({ configuration }) => configuration === "old_skill");
  const fingerprints = fingerprinter(suite, Boolean(engine.scripted));
  const skillDigests = await Promise.all(variants.map(({ skills }) => fingerprints.ofSkills(skills)));
  const cases: PlannedCase[] = [];
  for (const testCase of suite.cases) {
    const fingerprint = await fingerprints.ofCase(testCase);
    for (const [index, { configuration }] of variants.entries()) {
      cases.push({
        identity: identityOf(job, testCase, configuration, { ...fingerprint, skill: skillDigests[index] as string }),
        min_pass_rate: testCase.minPassRate,
        repeat: repeatOf(testCase, choices, against),
      });
    }
  }
  const kwargs =
    choices.kwargs && Object.fromEntries(Object.entries(choices.kwargs).filter(([key]) => !isSecretName(key)));
  return {
    format_version: FORMAT_VERSION,
    info: { ...describeRun(job, against), parallelism, notes: notes.length > 0 ? notes : undefined },
    suite: storedPath(suite.root, suite.file),
    root: ".",
    formats: suite.formats,
    skill_dir: engine.skillDir,
    engine: {
      ...fingerprints.ofEngine(engine, choices.kwargs),
      "--workspace": job.settings.workspace && "a shared folder",
    },
    choices: { ...choices, kwargs: job.redactor.value(kwargs) },
    cases,
  };
}

export function repeatOf({ repeat }: Case, choices: Choices, against: boolean): number {
  return choices.repeat ?? (against && repeat === 1 ? AGAINST_REPEAT : repeat);
}

export function identityOf(
  { suite, redactor, trigger }: Job,
  testCase: Case,
  configuration: Configuration,
  fingerprint: Fingerprint,
): CaseIdentity {
  return {
    case_id: testCase.id,
    title: redactor.text(testCase.title),
    configuration,
    prompt: redactor.text(promptOf(testCase)),
    file: storedPath(suite.root, testCase.at.file),
    fingerprint,
    should_trigger: trigger?.positive.has(testCase.id),
  };
}

function describeRun({ suite, engine, choices, trigger }: Job, against: boolean): RunInfo {
  const { name, protocol, provider, model, version } = engine;
  const margin = choices.margin ?? DEFAULT_MARGIN;
  return {
    kind: trigger ? "trigger" : "eval",
    skill_name: suite.skillName,
    skill_path: suite.root,
    schema_version: "v1alpha1",
    engine_name: name,
    engine_version: version,
    model_name: model ? [provider, model].filter(Boolean).join("/") : "",
    requested_configuration: {
      role: "runner",
      engine: choices.engine ?? suite.engine.name,
      provider: choices.provider ?? suite.engine.provider,
      model: choices.model ?? suite.engine.model,
      version: suite.engine.version,
    },
    applied_configuration: { role: "runner", engine: name, protocol, provider, model, version },
    scripted: engine.scripted,
    shard: choices.shard,
    against: against ? { ref: choices.against as string, margin, confirm: choices.confirm } : undefined,
    start_time: new Date().toISOString(),
  };
}

export function promptOf({ input }: Case): string {
  return input.type === "prompt" ? input.prompt : input.turns.map(({ text }) => text).join("\n\n");
}
