import { isAbsolute, sep } from "node:path";
import { findCredentials } from "../config/credentials.js";
import { isWithin } from "../files/confine.js";
import { kindOf } from "../files/text-file.js";
import { isValues } from "../json/values.js";
import type { Fingerprint } from "../results/types.js";
import { needsSimulator } from "../suite/case-rules.js";
import type { Case, Judge, ModelJudge, SkillSource } from "../suite/types.js";
import { digestValue } from "./digest.js";
import { engineFacts, variablesOf } from "./engine-facts.js";
import type { Input } from "./freeze/copy.js";
import type { FrozenInputs } from "./freeze/suite.js";
import type { Job } from "./job.js";

/** The version of the digest method in this file. Digests of different versions are not compared. */
export const FINGERPRINT_VERSION = 2;

export type ExactDigests = NonNullable<Fingerprint["exact"]>;

/**
 * Digests a frozen case and its suite's settings. Every field counts unless it is left out by name here, so a newly
 * added field costs at worst a rerun.
 */
export function caseDigests(job: Job, testCase: Case): Omit<ExactDigests, "skill"> {
  const { inputs, suite, engine } = job;
  // Leave out labels, and the settings for how many trials run and when. None changes what a trial does.
  const { title, description, tag, tags, at, repeat, minPassRate, minMeanScore, ...ofCase } = testCase;
  const {
    file,
    root,
    skillName,
    privatePaths,
    cases,
    matrix,
    parallelism,
    retry,
    baseline,
    formats,
    warnings,
    ...ofSuite
  } = suite;
  const {
    expect,
    judges,
    threshold,
    collectArtifacts,
    reference,
    context,
    mcpServers,
    dependsOn,
    replayIgnore,
    ...played
  } = ofCase;
  // Leave out the skills, the engine and the runtime, which are recorded with the variant.
  const { skills, engine: written, environment, userSimulator, ...settings } = ofSuite;
  const { type, cleanupSessions, ...surroundings } = environment;
  const simulator = needsSimulator(testCase) ? userSimulator : undefined;
  const servers = mcpServers.map((server) => ({ ...server, at: undefined }));
  const realServers = servers.filter(({ mode }) => mode === "real");
  const playerOf = (judge: ModelJudge): unknown =>
    engine.scripted ? undefined : engineFacts(job.judgeEngineFor(judge), judge.engine ?? suite.engine, job);
  const env = { ...job.settings.env, ...environment.env, ...testCase.env };
  return {
    inputs: digestFrozen(inputs, {
      ...withoutEmpty({ ...played, ...settings, servers, simulator, reference: engine.scripted && reference }),
      context: withoutEmpty(context),
      environment: withoutEmpty(surroundings),
      setUp: [...environment.setupSteps, ...testCase.setupSteps]
        .flatMap((step) => [...inputs.programsIn(inputs.shellWords(step)), ...inputs.namedIn(step)])
        .map(exactDigest),
      declared: dependsOn.files.map((path) => [inputs.portable(path), inputs.live(path).digest]),
    }),
    checks: digestFrozen(inputs, {
      ...withoutEmpty({ ...expect, collectArtifacts, threshold }),
      judges: [judges.list, judges.members.map((judge) => judgeFacts(job, judge, playerOf))],
    }),
    variables: digestFrozen(inputs, {
      declared: dependsOn.env.map((name) => [name, env[name] ?? null]),
      replay: job.choices.replay && [replayIgnore, digestValue(job.recordings?.get(testCase.id)?.stored ?? "")],
      servers: variablesOf(realServers, env),
      simulator: simulator && findCredentials({ ...simulator, env: job.settings.env }).baseUrl,
    }),
  };
}

export function skillsDigest(inputs: FrozenInputs, skills: SkillSource[], digestOf = exactDigest): string {
  return digestValue(
    skills.map(({ name, target, path, plugin }) => [
      name,
      target,
      digestOf(inputs.skillAt(path)),
      ...(plugin ? ["plugin"] : []),
    ]),
  );
}

/** Digests a value with each path replaced by the digest of its content, so that digests agree between machines. */
export function digestFrozen(inputs: FrozenInputs, value: unknown, digestOf = exactDigest): string {
  const byContent = (_key: string, item: unknown): unknown => {
    if (typeof item !== "string") return item;
    const input = inputs.programs.get(item) ?? inputs.inputs.get(item);
    // The extension counts too, because it picks a script's interpreter.
    if (input) return [/\.\w+$/.exec(item.split(sep).at(-1) ?? "")?.[0], digestOf(input)];
    // A file of the skill that some field names, and that was not frozen.
    const named = isAbsolute(item) && isWithin(inputs.original.root, item) && kindOf(item) === "file";
    return named ? [inputs.portable(item), inputs.live(item).digest] : inputs.portable(item);
  };
  return digestValue(JSON.stringify(value, byContent));
}

/** What to digest of a judge. `playerOf` gives the facts about a model judge's engine or model. */
export function judgeFacts(
  job: Job,
  judge: Judge,
  playerOf: (judge: ModelJudge) => unknown,
  digestOf = exactDigest,
): unknown {
  if (judge.type === "rule_based") return judge;
  if (judge.type === "script") return { ...judge, name: undefined };
  const { inputs } = job;
  const playedBy = playerOf(judge);
  if (judge.type === "llm") return { ...judge, playedBy };
  return {
    ...judge,
    skills: skillsDigest(inputs, judge.skills, digestOf),
    attachments: judge.context.attachments
      .map(({ path }) => inputs.attachment(path))
      .map((input) => input && digestOf(input)),
    ...withoutEmpty({ named: inputs.namedIn(judge.criteria.join("\n")).map(digestOf) }),
    playedBy,
  };
}

function exactDigest({ digest }: Input): string {
  return digest;
}

/** Drops empty fields, so that a field added in a later release changes no digest until a suite uses it. */
export function withoutEmpty(fields: object): object {
  const isEmpty = (value: unknown): boolean =>
    value === undefined || ((Array.isArray(value) || isValues(value)) && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}
