import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { InputError, shortPath } from "../base/errors/problems.js";
import { readPathKind } from "../base/files/text-file.js";
import { formatList } from "../base/text/printable.js";
import { findCli } from "../engines/built-in.js";
import { modelJudges } from "../grade/grade.js";
import { type Basis, RECORDINGS_DIR, type Recording, readRecording } from "../store/recording.js";
import { changedInputs } from "../store/results/identity.js";
import type { Input } from "../store/results/types.js";
import { needsSimulator } from "../suite/case-rules.js";
import { LLM_MAX_BYTES } from "../suite/judges.js";
import { parseMatrix } from "../suite/matrix.js";
import type { Case, Context, Judge, McpServer, SkillSource } from "../suite/types.js";
import { digestPortably, digestText, digestValue } from "./digest.js";
import { pickPortableDigest } from "./freeze/copy.js";
import type { FrozenInputs } from "./freeze/suite.js";
import type { FrozenTarget } from "./freeze/target.js";
import { nameMatrixFolder } from "./targets.js";

/** A case's recording, as it was when the run was planned. */
export interface CaseRecording {
  file: string;
  /** Digests of the current instructions, prompt and judges. A recording with another basis is stale. */
  basis: Basis;
  /** The recording, or why it cannot be replayed. */
  stored: Recording | { stale: string };
}

/**
 * A skill's files that are written for the model. Other files reach it only through tool results, which replay
 * compares.
 */
const INSTRUCTIONS = /(^|\/)(references?\/|agents\/.*\.ya?ml$|plugin\.json$)|\.mdx?$/i;
const NO_INSTRUCTIONS = /^(skills\/[^/]+\/)?((scripts|assets)\/|(README|CHANGELOG|LICEN[CS]E)\b)/i;
/** What Finder, Explorer and editors leave in a folder. It is not committed, so another checkout lacks it. */
const LITTER = /\/(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini|\.[^/]*\.sw[op]|[^/]*~)$/i;
/**
 * A CLI runs a skill's !`command` and hooks itself, and their output reaches the model without a tool call. In such a
 * skill, every file counts as instructions.
 */
const RUNS_COMMANDS = /(^|\s)!`|^```!|^hooks:|"hooks"\s*:/m;
/** The instruction files that CLIs load from a workspace on their own. */
export const MEMORY_FILE = /^(AGENTS(\.override)?|CLAUDE(\.local)?|QWEN|GEMINI|copilot-instructions)\.md$/i;

/** The rules, commands, subagents and skills that CLIs load from a workspace. */
export const RULE_FILE =
  /(^|\/)\.(claude|codex|agents|gemini|qwen|opencode|github)\/(rules|commands?|agents?|skills?|instructions|output-styles)\/.*\.(md|toml)$/i;

/** Stands in a basis for the default of `max_bytes`, so that a new default makes no committed recording stale. */
const DEFAULT_MARK = 16_000;

/** The recordings by case id. Each is read once, so that an edit during the run has no effect on it. */
export function findRecordings(target: FrozenTarget): Map<string, CaseRecording> {
  const { suite, inputs } = target;
  const instructions = collectInstructions(inputs, suite.skills);
  const dir = join(suite.root, RECORDINGS_DIR, engineFolder(target));
  return new Map(
    suite.cases.map((testCase) => {
      const file = join(dir, `${testCase.id}.yaml`);
      const judges = modelJudges(testCase).map((judge) => judgePromptFacts(inputs, judge));
      const basis = {
        instructions,
        prompt: promptDigest(testCase),
        judges: judges.length > 0 ? digestValue(judges) : undefined,
        noise: testCase.replayIgnore && digestValue(testCase.replayIgnore),
        rules: rulesDigest(testCase),
        mocks: digestMockDescriptions(testCase),
        allow_tools: target.choices.allowTools?.toSorted(),
      };
      return [testCase.id, { file, basis, stored: readIfFresh(file, basis) }];
    }),
  );
}

/** The folder of an engine's recordings. If a matrix has several models of one engine, each gets its own. */
function engineFolder({ choices, requested }: FrozenTarget): string {
  const canonical = (name: string): string => findCli(name)?.name ?? name;
  const engine = canonical(requested.engine);
  const alike = (choices.matrix ? parseMatrix(choices.matrix) : []).filter(
    (entry) => canonical(entry.engine) === engine,
  );
  const effort = alike.some((entry) => entry.effort) ? choices.effort : undefined;
  return nameMatrixFolder(alike.length > 1 ? { engine, model: choices.model, effort } : { engine });
}

function readIfFresh(file: string, today: Basis): CaseRecording["stored"] {
  if (!existsSync(file)) return { stale: `there is no recording ${shortPath(file)}` };
  let recording: Recording;
  try {
    recording = readRecording(file);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { stale: error.message };
  }
  const { basis, trials } = recording;
  const outputs = trials.flatMap(({ sessions, files = [], instructions = [], servers = [] }) => [
    ...servers,
    ...files,
    ...instructions,
    ...sessions.flatMap(({ exchanges }) => exchanges.flatMap(({ results = [] }) => results)),
  ]);
  const listInputs = ({ instructions, prompt, judges = "", noise = "", rules = "", mocks = "" }: Basis): Input[] => [
    ...Object.entries(instructions)
      .filter(([name]) => !LITTER.test(name))
      .map(([name, digest]): Input => ({ name, role: "skill", digest })),
    { name: "the prompt", role: "case", digest: prompt },
    { name: "an instruction file of the workspace", role: "case", digest: recording.format_version > 1 ? rules : "" },
    { name: "a mock's description", role: "case", digest: recording.format_version > 1 ? mocks : "" },
    { name: "a model judge", role: "checks", digest: today.judges === undefined ? "" : judges },
    // A long output is stored as a digest, made under the old replay.ignore, so a change to that list invalidates it.
    { name: "replay.ignore", role: "case", digest: outputs.some(({ digest }) => digest) ? noise : "" },
  ];
  const changed = changedInputs(listInputs(basis), listInputs(today), ["skill", "case", "checks"]).map(
    ({ name }) => name,
  );
  const [granted, grants] = [basis, today].map(({ allow_tools = [] }) => allow_tools.join(" "));
  if (recording.format_version > 1 && basis.prompt !== today.prompt && granted !== grants) {
    const flag = granted
      ? `with --allow-tools ${basis.allow_tools?.map((tool) => JSON.stringify(tool)).join(" ")}`
      : "without --allow-tools";
    return { stale: `${shortPath(file)} was recorded ${flag}, and replays only so` };
  }
  return changed.length > 0
    ? { stale: `${formatList(changed)} changed since ${shortPath(file)} was recorded` }
    : recording;
}

function collectInstructions(inputs: FrozenInputs, skills: SkillSource[]): Record<string, string> {
  return Object.fromEntries(
    skills.flatMap(({ name, path }) => {
      const files = inputs.skillAt(path).files;
      const isInstruction = (file: string): boolean => INSTRUCTIONS.test(file) && !NO_INSTRUCTIONS.test(file);
      const runsCommands = files
        .filter((file) => /(^|\/)(SKILL\.md|commands\/.*\.md|hooks\.json|plugin\.json)$/.test(file))
        .some((file) => RUNS_COMMANDS.test(textAt(join(path, file))));
      return files
        .filter((file) => runsCommands || isInstruction(file))
        .map((file) => [`${name}/${file}`, digestText(textAt(join(path, file)))]);
    }),
  );
}

export function promptDigest(testCase: Case): string {
  const { input, scenario, context, agent } = testCase;
  const instructions = [
    agent?.appendSystemPrompt,
    agent?.history,
    agent?.allowedTools,
    agent?.disallowedTools,
    ...testCase.mcpServers.flatMap(mockInstructions),
  ];
  const { repoFixture, copies, files } = context;
  const inFixture = (dir: string): Context["copies"] =>
    readdirSync(dir)
      .sort()
      .map((to) => ({ from: join(dir, to), to }));
  const copied = [...(repoFixture ? inFixture(repoFixture) : []), ...copies];
  const isMemory = (path: string): boolean => MEMORY_FILE.test(basename(path));
  return digestValue([
    input.type === "prompt" ? input.prompt : input.turns.map(({ type, text }) => [type, text]),
    needsSimulator(testCase) ? scenario : undefined,
    Object.entries(files).filter(([path]) => isMemory(path)),
    copied
      .filter(({ from, to }) => isMemory(to) && readPathKind(from) === "file")
      .map(({ from, to }) => [to, textAt(from)]),
    ...(instructions.some((part) => part !== undefined) ? [instructions] : []),
    // Its instruction files are not at hand before it is fetched.
    ...(context.git.commit ? [context.git.commit] : []),
    ...(input.type === "prompt" ? [input] : input.turns).flatMap(({ attachments = [] }, turn) =>
      attachments.map(({ name, file }) => [turn, name, digestPortably(file)]),
    ),
  ]);
}

/** Of the instruction files at any depth. Undefined if the workspace has none. */
function rulesDigest({ context: { repoFixture, copies, files } }: Case): string | undefined {
  const isRule = (path: string): boolean => RULE_FILE.test(path) || MEMORY_FILE.test(basename(path));
  const listRules = (from: string, to: string): [string, string][] => {
    if (readPathKind(from) === "file") return isRule(to) ? [[to, textAt(from)]] : [];
    if (!lstatSync(from, { throwIfNoEntry: false })?.isDirectory()) return [];
    return readdirSync(from)
      .filter((name) => name !== ".git" && name !== "node_modules")
      .sort()
      .flatMap((name) => listRules(join(from, name), posix.join(to, name)));
  };
  const rules = [
    ...(repoFixture ? listRules(repoFixture, "") : []),
    ...copies.flatMap(({ from, to }) => listRules(from, to)),
    ...Object.entries(files).filter(([path]) => isRule(path)),
  ];
  return rules.length > 0 ? digestValue(rules) : undefined;
}

/** The model reads these with no tool call, so no result can show an edit. Undefined if no mock describes anything. */
function digestMockDescriptions({ mcpServers }: Case): string | undefined {
  const described = mcpServers.flatMap((server) => {
    if (server.mode !== "mocked" || server.fixture === "filesystem") return [];
    const { instructions, tools } = server.fixture;
    const texts = tools
      .filter(({ description, inputSchema }) => description || inputSchema)
      .map(({ name, description, inputSchema }) => [name, description, inputSchema]);
    return instructions || texts.length > 0 ? [[server.name, instructions, texts]] : [];
  });
  return described.length > 0 ? digestValue(described) : undefined;
}

/** The instructions for a model that plays a mock. Its answers are replayed, so only this digest can show an edit. */
function mockInstructions(server: McpServer): unknown[] {
  if (server.mode !== "mocked" || server.fixture === "filesystem") return [];
  return server.fixture.tools.flatMap(({ play }) => (play ? [[play.instructions, play.abortWhen]] : []));
}

/** What a judge's prompt depends on. Its model, timeout and weights are left out. */
function judgePromptFacts(inputs: FrozenInputs, judge: Judge): unknown {
  const weighing = { passThreshold: undefined, weight: undefined, weights: undefined };
  const leftOut = { model: undefined, engine: undefined, timeoutSeconds: undefined, ...weighing };
  if (judge.type === "llm" && judge.maxBytes === LLM_MAX_BYTES) return { ...judge, ...leftOut, maxBytes: DEFAULT_MARK };
  if (judge.type !== "agent_judge") return { ...judge, ...leftOut };
  const attached = judge.context.attachments
    .map(({ path }) => inputs.attachment(path))
    .map((input) => input && pickPortableDigest(input));
  return [{ ...judge, ...leftOut, skills: collectInstructions(inputs, judge.skills) }, judge.engine?.name, attached];
}

/** Git may check a file out with either line end, and an editor may add a BOM. */
function textAt(file: string): string {
  return new TextDecoder().decode(readFileSync(file)).replaceAll("\r\n", "\n");
}
