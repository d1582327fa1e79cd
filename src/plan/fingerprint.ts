import { isAbsolute, sep } from "node:path";
import { isWithin } from "../base/files/confine.js";
import { storedPath } from "../base/files/stored-path.js";
import { readPathKind } from "../base/files/text-file.js";
import { isValues } from "../base/json/values.js";
import { findBansOnRealServers, findDeadBans } from "../grade/dead-bans.js";
import { FINGERPRINT_VERSION } from "../store/results/identity.js";
import type { Fingerprint, Input, Role } from "../store/results/types.js";
import { expectsExitCode, needsSimulator } from "../suite/case-rules.js";
import { findCredentials } from "../suite/config/credentials.js";
import type { Case, Judge, ModelJudge, SkillSource } from "../suite/types.js";
import { witnessInterest } from "../suite/witness-interest.js";
import { digestValue } from "./digest.js";
import { engineFacts, listVariables } from "./engine-facts.js";
import type { Frozen } from "./freeze/copy.js";
import type { FrozenInputs, Reach } from "./freeze/suite.js";
import type { Players } from "./players.js";

/** The name of the input that says which commands and files the checks ask about. */
export const WATCHED = "watched commands and files";
/** The name of the input with the bans that only a play can hold against a server's list of tools. */
export const REAL_BANS = "bans on the tools of real MCP servers";

/**
 * Digests a frozen case and its suite's settings, without the installed skills. Every field counts unless it is left out by name here, so a newly
 * added field costs at worst a rerun. With the same `id`, cases that differ only in name get the same digests.
 */
export function fingerprintCase(players: Players, testCase: Case, id = testCase.id): Fingerprint {
  const { inputs, suite, engine } = players;
  // Leave out labels, and the settings for how many trials run and when. None changes what a trial does.
  const { title, description, tag, tags, at, repeat, minPassRate, minMeanScore, knownFailure, ...ofCase } = testCase;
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
    stopEarly,
    origin,
    ...played
  } = ofCase;
  // Leave out the skills, the engine and the runtime, which are recorded with the variant.
  const { skills, engine: written, environment, userSimulator, ...settings } = ofSuite;
  const { type, cleanupSessions, prepare, ...surroundings } = environment;
  const simulator = needsSimulator(testCase) ? userSimulator : undefined;
  const servers = mcpServers.map((server) => ({ ...server, at: undefined }));
  const realServers = servers.filter(({ mode }) => mode === "real");
  const playerOf = (judge: ModelJudge): unknown =>
    engine.scripted ? undefined : engineFacts(players.findJudgeEngine(judge), judge.engine ?? suite.engine, players);
  const env = { ...players.host.env, ...environment.env, ...testCase.env };
  const input = (name: string, role: Role, value: object): Input[] => {
    const fields = withoutEmpty(value);
    return Object.keys(fields).length > 0 ? [{ name, role, digest: digestFrozen(inputs, fields) }] : [];
  };
  const { setUp, agent, judges: judging } = inputs.findReaches(testCase);
  const play = setUp.mirrored || agent.mirrored ? inputs.playMirror.open() : undefined;
  const grading = judging.mirrored ? inputs.judgeMirror.open() : undefined;
  const reached = ({ mirrored, live }: Reach, files: string | undefined): object => ({
    files: mirrored ? files : undefined,
    scripts: live.map(exactDigest),
  });
  const list = [
    input("case", "case", {
      ...played,
      id,
      ...settings,
      servers,
      simulator,
      context: withoutEmpty(context),
      environment: withoutEmpty(surroundings),
    }),
    input("environment.prepare", "case", collectPrepareFacts(players)),
    input("depends_on files", "case", {
      files: dependsOn.files.map((path) => [storedPath(root, path), inputs.live(path).digest]),
    }),
    input("files that set-up can read", "case", reached(setUp, play?.suite)),
    input("files that a server, the engine or PATH can read", "agent", reached(agent, play?.suite)),
    input("stop_early", "agent", { stopEarly }),
    input("reference steps", "agent", { steps: engine.scripted && reference }),
    input("collect_artifacts or exit_code", "agent", {
      collectArtifacts,
      graded: expectsExitCode(testCase) || undefined,
    }),
    input("variables that cases depend on", "agent", {
      declared: dependsOn.env.map((name) => [name, env[name] ?? null]),
      servers: listVariables(realServers, env),
      simulator: simulator && findCredentials({ ...simulator, env: players.host.env }).baseUrl,
    }),
    input(REAL_BANS, "agent", { bans: findBansOnRealServers(testCase, suite, engine.name) }),
    input("recordings", "agent", {
      replay: players.choices.replay
        ? [replayIgnore, digestValue(players.recordings?.get(testCase.id)?.stored ?? "")]
        : undefined,
    }),
    input("skill files that scripts can read", "skill", { files: play?.skill }),
    input("checks", "checks", {
      expect,
      threshold,
      // No verdict stands that was given while the ban could still fire.
      hasDeadBan: (!players.trigger && findDeadBans(testCase, suite, engine.name).length > 0) || undefined,
      judges: [judges.list, judges.members.map((judge) => judgeFacts(players, judge, playerOf))],
    }),
    input(WATCHED, "checks", { ...witnessInterest(testCase) }),
    input("files that judges can read", "checks", reached(judging, grading?.suite)),
    input("skill files that judges can read", "skill_for_judges", { files: grading?.skill }),
  ];
  return { version: FINGERPRINT_VERSION, inputs: list.flat() };
}

/** The time limit is left out, since it does not change what the steps make. */
export function collectPrepareFacts({ suite, inputs }: Players): object {
  const { steps, key } = suite.environment.prepare ?? {};
  return { steps, key, scripts: inputs.prepareScripts.map(exactDigest) };
}

export function withSkills({ inputs }: Players, fingerprint: Fingerprint, skills: SkillSource[]): Fingerprint {
  return { ...fingerprint, inputs: [...fingerprint.inputs, identifySkills(inputs, skills)] };
}

export function identifySkills(inputs: FrozenInputs, skills: SkillSource[]): Input {
  return { name: "installed skills", role: "skill", digest: skillsDigest(inputs, skills) };
}

function skillsDigest(inputs: FrozenInputs, skills: SkillSource[], digestOf = exactDigest): string {
  return digestValue(
    skills.map(({ name, target, path, plugin, beside }) => [
      name,
      target ?? beside,
      digestOf(inputs.skillAt(path)),
      ...(plugin ? ["plugin"] : []),
    ]),
  );
}

/** Digests a value with each path replaced by the digest of its content, so that digests agree between machines. */
export function digestFrozen(inputs: FrozenInputs, value: unknown, digestOf = exactDigest): string {
  const byContent = (_key: string, item: unknown): unknown => {
    if (typeof item !== "string") return item;
    const input = inputs.inputs.get(item);
    // The extension counts too, because it picks a script's interpreter.
    if (input) return [/\.\w+$/.exec(item.split(sep).at(-1) ?? "")?.[0], digestOf(input)];
    // A file of the skill that some field names, and that was not frozen.
    const named = isAbsolute(item) && isWithin(inputs.original.root, item) && readPathKind(item) === "file";
    return named ? [inputs.portable(item), inputs.live(item).digest] : inputs.portable(item);
  };
  return digestValue(JSON.stringify(value, byContent));
}

/** What to digest of a judge. `playerOf` gives the facts about a model judge's engine or model. */
export function judgeFacts(
  players: Players,
  judge: Judge,
  playerOf: (judge: ModelJudge) => unknown,
  digestOf = exactDigest,
): unknown {
  if (judge.type === "rule_based" || judge.type === "command") return judge;
  if (judge.type === "script") {
    const { shortName, ...graded } = judge;
    return { ...graded, name: undefined };
  }
  const { inputs } = players;
  const playedBy = playerOf(judge);
  if (judge.type === "llm") return { ...judge, playedBy };
  return {
    ...judge,
    skills: skillsDigest(inputs, judge.skills, digestOf),
    attachments: judge.context.attachments
      .map(({ path }) => inputs.attachment(path))
      .map((input) => input && digestOf(input)),
    playedBy,
  };
}

function exactDigest({ digest }: Frozen): string {
  return digest;
}

/** Drops empty fields, so that a field added in a later release changes no digest until a suite uses it. */
function withoutEmpty(fields: object): object {
  const isEmpty = (value: unknown): boolean =>
    value === undefined || ((Array.isArray(value) || isValues(value)) && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
}
