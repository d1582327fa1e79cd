import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { globSync } from "tinyglobby";
import { InputError, UsageError } from "../base/errors/problems.js";
import { listNames } from "../base/files/folder.js";
import { readTextFile } from "../base/files/text-file.js";
import { isDotEnv, listPrivateValues } from "../base/secrets/dotenv.js";
import { createRedactor, listSecrets, type Redactor } from "../base/secrets/redactor.js";
import { findCli } from "../engines/built-in.js";
import { MODEL_ALONE } from "../engines/direct.js";
import { createEngine, judgeEngine } from "../engines/index.js";
import { PLAIN_ENGINE } from "../engines/plain.js";
import type { Engine } from "../engines/types.js";
import type { Recorder } from "../mcp/recorder.js";
import { checkVariables } from "../mcp/variables.js";
import { createSimulator, type Simulator } from "../model/simulator.js";
import { foldersRemoved } from "../play/workspace/folders.js";
import { TEMP_PREFIX } from "../play/workspace/process/watchdog.js";
import { checkEnvironment } from "../runtime/index.js";
import type { RunInfo } from "../store/results/types.js";
import { hasPlayedMocks, isModelJudge, MOCK_PLAYER, needsSimulator } from "../suite/case-rules.js";
import { hiddenFromAgent } from "../suite/private-paths.js";
import type { Case, ModelJudge, Suite } from "../suite/types.js";
import { checkBudget } from "./budget.js";
import { type Freezer, withFreezer } from "./freeze/freezer.js";
import { type FrozenTarget, freezeTarget } from "./freeze/target.js";
import { type CaseRecording, findRecordings } from "./recordings.js";
import type { Host, Request } from "./request.js";
import type { Target } from "./targets.js";

/** A frozen target with its engines open: all that its trials share. */
export interface Players extends FrozenTarget {
  request: Request;
  host: Host;
  engine: Engine;
  /** The id of the image that trials run in. */
  image: string | undefined;
  findJudgeEngine(judge: ModelJudge): Engine;
  judgeWarnings: string[];
  /** The original paths of the suite's files and folders, which the agent must not see. */
  suitePaths: string[];
  simulator: Simulator | undefined;
  redactor: Redactor;
  recorder: Recorder | undefined;
  /** By case id, under `--record` and `--replay`. */
  recordings: Map<string, CaseRecording> | undefined;
}

/** How a command departs from the suite's own players. */
export interface Casting {
  /** Replaces the suite's engine. */
  agent?: Engine | undefined;
  /** Whether a case's MCP servers will be started. By default, all are. */
  startsServers?(testCase: Case): boolean;
}

/** Makes what a command needs, and closes all of it when the command ends. */
interface Opener {
  freezer: Freezer;
  freeze(target: Target): Promise<FrozenTarget>;
  /** Throws for any set-up error, before an agent starts. */
  open(frozen: FrozenTarget, casting?: Casting): Promise<Players>;
  /** An empty folder for an attempt that is not stored. */
  makeScratch(): string;
}

export function withPlayers<T>(request: Request, use: (opener: Opener) => Promise<T>): Promise<T> {
  return withFreezer(async (freezer) => {
    const engines = new Set<Engine>();
    let scratch: string | undefined;
    try {
      return await use({
        freezer,
        freeze: (target) => freezeTarget(target, freezer, request),
        open: (frozen, casting = {}) => openPlayers(frozen, request, casting, engines),
        makeScratch() {
          scratch ??= mkdtempSync(join(tmpdir(), `${TEMP_PREFIX}scratch-`));
          return mkdtempSync(join(scratch, "trial-"));
        },
      });
    } finally {
      for (const engine of engines) await engine.close();
      await foldersRemoved();
      if (scratch) rmSync(scratch, { recursive: true, force: true });
    }
  });
}

/** For a command that starts no agent: it says only how the engine `name` has its workspace laid out. */
export function leaveAgentOut(name: string, scripted: Engine["scripted"], skillDir?: string): Engine {
  const cli = findCli(name);
  return {
    ...PLAIN_ENGINE,
    name: "none",
    credential: { kind: "other", description: "none needed" },
    connectsEagerly: false,
    scripted,
    skillDir: skillDir ?? cli?.skillDir ?? PLAIN_ENGINE.skillDir,
    loadsPlugins: cli?.loadsPlugins,
    start: () => Promise.reject(new Error("this command starts no agent")),
  };
}

/** Adds each engine to `opened` at once, so that it is closed even if a later step throws. */
async function openPlayers(
  target: FrozenTarget,
  request: Request,
  { agent, startsServers = () => true }: Casting,
  opened: Set<Engine>,
): Promise<Players> {
  const { suite, choices } = target;
  // The CLI refuses these flags together, but `--resume` can add one to those of a stored run.
  const modes = (["offline", "record", "replay"] as const).filter((mode) => choices[mode]);
  if (modes.length > 1)
    throw new UsageError(`A run cannot have both --${modes.join(" and --")}.`, "Leave out all but one.");
  const env = { ...request.host.env, ...suite.environment.env };
  const played = suite.cases
    .filter(({ skip }) => skip === undefined)
    .map((testCase) => (startsServers(testCase) ? testCase : { ...testCase, mcpServers: [] }));
  const variables = serverVariables(played, env);
  if (variables.problems.length > 0) throw new InputError(variables.problems);
  const { image } = await checkEnvironment(suite.environment, (message) =>
    request.host.listener({ type: "notice", level: "info", message }),
  );

  const { engine: name, provider, model, effort, kwargs } = choices;
  const flags = { engine: name, provider, model, effort, kwargs, apiKey: request.host.apiKey };
  const options = {
    flags,
    offline: choices.offline ?? false,
    replay: choices.replay,
    env: request.host.env,
    environment: suite.environment,
  };
  const engine = agent ?? (await createEngine(suite.engine, options));
  opened.add(engine);
  const judges = new Map<string, Engine>();
  if (engine.protocol === "custom" && suite.engine.custom?.transport.type === "http") refuseMocks(played, engine);
  for (const judge of engine.scripted ? [] : modelJudges(played)) {
    if (judges.has(judgeKey(judge))) continue;
    const judging = await judgeEngine(judge, engine, suite.engine, options);
    opened.add(judging);
    judges.set(judgeKey(judge), judging);
  }
  const tapeFlag = (choices.record && "--record") || (choices.replay && "--replay");
  // A model that is called directly needs no gateway, because the call itself is recorded.
  const agents = [engine, ...judges.values()].filter(({ name }) => name !== MODEL_ALONE);
  if (tapeFlag) for (const each of agents) requireGateway(each, tapeFlag);
  const recordings = tapeFlag ? findRecordings(target) : undefined;
  const live =
    suite.userSimulator && !engine.scripted ? createSimulator(suite.userSimulator, request.host.env) : undefined;
  const simulator = live && choices.replay ? { ...live, requireReady() {} } : live;
  if (!engine.scripted && !choices.replay) {
    const paid = [...(agent ? [] : [engine]), ...judges.values()];
    for (const message of checkBudget(
      request.budget,
      paid,
      played.some(needsSimulator) && !agent ? suite.userSimulator : undefined,
    ))
      request.host.listener({ type: "notice", level: "warning", message });
  }
  // An old suite is played on today's skill too, and today's suite has the answers as well.
  const suites = [target.inputs.original, target.old?.today ?? []].flat();
  const redactor = createRedactor([
    ...listSecrets(request.host.env),
    ...suites.flatMap(readDotEnvSecrets),
    ...listSecrets(suite.environment.env),
    ...suite.cases.flatMap((testCase) => listSecrets(testCase.env)),
    ...(request.host.apiKey ? [request.host.apiKey] : []),
    ...suite.cases.flatMap(({ origin }) => origin?.login?.password || []),
    ...variables.secrets,
    ...[engine, ...judges.values(), simulator].flatMap((holder) => holder?.secrets ?? []),
  ]);
  const recorder = request.recordMcp
    ? (await import("../mcp/recorder.js")).createRecorder(request.recordMcp, target.inputs.original, request, redactor)
    : undefined;
  const findJudgeEngine = (judge: ModelJudge): Engine => judges.get(judgeKey(judge)) as Engine;
  const judgeWarnings = [...judges.values()].flatMap(({ warnings }) => warnings);
  const suitePaths = suites.flatMap(({ privatePaths, root, skills }) =>
    hiddenFromAgent(privatePaths, [root, ...skills.map(({ path }) => path)]),
  );
  return {
    ...target,
    request,
    host: request.host,
    suitePaths,
    engine,
    image,
    findJudgeEngine,
    judgeWarnings,
    simulator,
    redactor,
    recorder,
    recordings,
  };
}

/** What replaces the live model, if anything does. Such a run says nothing about how a real model behaves. */
export function findScript({ engine, choices }: Players): RunInfo["scripted"] {
  return choices.replay ? "replay" : engine.scripted;
}

/**
 * Refuses mocks on an HTTP engine. A service does not get the workspace's variables, so it would call the real programs
 * unseen, and every rule that forbids a call would pass.
 */
function refuseMocks(cases: Case[], { name }: Engine): void {
  const mocked = cases.find(({ mocks }) => mocks !== undefined && mocks.commands.length + mocks.http.length > 0);
  if (!mocked) return;
  throw new UsageError(
    `The case "${mocked.id}" has mocks, which the service ${name} would never meet.`,
    "Use transport: local, or leave the case out.",
  );
}

function requireGateway({ name, upstream }: Engine, flag: "--record" | "--replay"): void {
  if (!upstream)
    throw new UsageError(
      `${flag} needs an agent CLI whose model skill-up can replace, and ${name} is none.`,
      `Choose another --engine, or leave out ${flag}.`,
    );
  if (flag === "--record") upstream(flag);
}

/** Cases that set the same variables are checked together, so that a server is named once. */
function serverVariables(cases: Case[], env: Record<string, string>): ReturnType<typeof checkVariables> {
  const envs = new Map(cases.map((testCase) => [JSON.stringify(testCase.env), testCase.env]));
  const checked = [...envs].map(([key, caseEnv]) => {
    const alike = cases.filter((testCase) => JSON.stringify(testCase.env) === key);
    return checkVariables([...new Set(alike.flatMap(({ mcpServers }) => mcpServers))], { ...env, ...caseEnv });
  });
  return { problems: checked.flatMap(({ problems }) => problems), secrets: checked.flatMap(({ secrets }) => secrets) };
}

function modelJudges(cases: Case[]): ModelJudge[] {
  const player = cases.some(hasPlayedMocks) ? [MOCK_PLAYER] : [];
  return [...cases.flatMap(({ judges }) => judges.members.filter(isModelJudge)), ...player];
}

function judgeKey({ type, model, engine }: ModelJudge): string {
  return JSON.stringify([type, model, engine]);
}

/** A suite's fixtures hold made-up values, which its checks and a regrade need. */
const IN_SKILL = { dot: true, absolute: true, deep: 3, ignore: ["**/{evals,node_modules,.git,.venv}/**"] };

/** The secrets in the `.env*` files of a suite's skills, of its own folder and of the working directory. */
function readDotEnvSecrets({ root, file, skills }: Suite): string[] {
  const files = new Set([
    ...[process.cwd(), root, dirname(file)].flatMap((folder) => listNames(folder).map((name) => join(folder, name))),
    ...skills.flatMap(({ path }) => globSync("**/.env*", { ...IN_SKILL, cwd: path })),
  ]);
  return [...files]
    .filter((path) => isDotEnv(basename(path)))
    .flatMap((path) => {
      const read = readTextFile(path);
      const variables = "text" in read ? parseEnv(read.text) : {};
      return [...listSecrets(variables), ...listPrivateValues(variables)];
    });
}
