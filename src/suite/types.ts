import type { Location, Problem } from "../errors/problems.js";
import type { Regex } from "../patterns/regex.js";
import type { ReportFormat } from "../results/formats.js";
import type { Rule } from "../rules/index.js";
import type { AgentOptions } from "./agent-options.js";
import type { EngineSpec, SimulatorSpec } from "./engine-types.js";
import type { Fixture } from "./fixture.js";
import type { Mocks } from "./mocks.js";

export type { CustomEngineSpec, EngineSpec, SimulatorSpec } from "./engine-types.js";

/**
 * One eval file with its selected cases, resolved: defaults merged, paths on the host absolute, regexes compiled.
 * Paths inside a workspace stay relative, with `/`. Everything in a case survives `JSON.stringify`.
 */
export interface Suite {
  /** For a `claude plugin eval` suite, its folder. */
  file: string;
  /** The skill root. */
  root: string;
  skillName: string;
  environment: Environment;
  skills: SkillSource[];
  /** Of all its cases, selected or not. */
  privatePaths: PrivatePaths;
  engine: EngineSpec;
  /** Empty if the suite runs on its `engine` alone. */
  matrix: MatrixEntry[];
  cases: Case[];
  parallelism: number;
  retry: { maxRetries: number; on: ("timeout" | "error")[] };
  baseline: boolean;
  formats: ReportFormat[];
  userSimulator: SimulatorSpec | undefined;
  warnings: Problem[];
}

/** What a suite keeps for itself, and an agent must not be given. All paths are absolute. */
export interface PrivatePaths {
  /** The eval file and the case files. */
  definitions: string[];
  /** The files and folders that those name: judges, expected outputs and fixtures. */
  named: string[];
}

export interface MatrixEntry {
  engine: string;
  model?: string;
}

export interface Environment {
  type: "none" | "sandbox" | "docker" | "opensandbox";
  env: Record<string, string>;
  /** Folders to put first on PATH. A relative one is in the workspace. */
  path: string[];
  setupSteps: string[];
  agentHome: "isolated" | "inherited" | "temporary";
  cleanupSessions: boolean;
  /** More of the host that a sandbox shows, read-only. */
  expose: string[];
  networkPolicy: "deny_all" | "allow_declared" | undefined;
  /** As written, under `allow_declared`. */
  allowedEgress?: string[] | undefined;
}

export interface SkillSource {
  /** The installed folder's name. */
  name: string;
  /** Every name it goes by: frontmatter first, then its folder. */
  names: string[];
  path: string;
  /** In the workspace; otherwise the engine's skill folder. */
  target: string | undefined;
  include: string[];
  exclude: string[];
  /** The suite's own files and folders, which are not installed. Absolute. */
  withheld: string[];
  /** Those among them that SKILL.md cites, which are. From `path`, with `/`. */
  cited: string[];
  /** The folder is a whole plugin, frozen and digested as one. `skillsIn` gives its skills. */
  plugin?: true;
}

export interface Case {
  id: string;
  title: string;
  description: string;
  /** The first of `tags`. */
  tag: string;
  tags: string[];
  at: Location;
  /** Why the case is not run. */
  skip: string | undefined;
  /** Set if `skip` says why the case did not load. It has only its labels, and is an ERROR. */
  broken?: true;
  /** Over the suite's. */
  env: Record<string, string>;
  /** They run last, when the skills and the context are in place. */
  setupSteps: string[];
  /** A plain prompt is one turn whose text is taken literally. */
  input: { type: "prompt"; prompt: string } | { type: "turns"; turns: Turn[] };
  agent?: AgentOptions | undefined;
  /** For the user simulator. */
  scenario: string | undefined;
  context: Context;
  /** The suite's servers after this case's overrides. */
  mcpServers: McpServer[];
  /** The suite's mocked commands and APIs after this case's overrides. Absent if there are none. */
  mocks?: Mocks | undefined;
  /** `undefined` is unlimited. */
  timeoutSeconds: number | undefined;
  maxTurns: number;
  maxSteps: number | undefined;
  repeat: number;
  minPassRate: number;
  /** The score at which a trial passes. Without it, every judge must pass. */
  threshold: number | undefined;
  /** Set if the mean score of its trials decides the case, in place of `minPassRate`. */
  minMeanScore: number | undefined;
  collectArtifacts: string[];
  dependsOn: Dependencies;
  expect: Expect;
  /** `list` is true for `judges`, which grades and reports differently from one `judge`. */
  judges: { list: boolean; members: Judge[] };
  reference: ReferenceStep[] | undefined;
  /** What may differ between a recording and its replay, besides paths, ids and times. */
  replayIgnore?: Regex[] | undefined;
}

/** What a result depends on that skill-up cannot see by itself. Both lists are sorted. */
export interface Dependencies {
  /** Absolute, with globs expanded. One may be a folder, or missing. */
  files: string[];
  /** The globs as written, from the skill root. */
  globs?: string[];
  /** Names of variables. */
  env: string[];
}

export interface Turn {
  /** `respond` is an instruction to the user simulator. */
  type: "content" | "respond";
  text: string;
  timeoutSeconds: number | undefined;
  postCondition: PostCondition | undefined;
  capture: Capture[];
}

export interface PostCondition {
  all: string[];
  any: string[];
  none: string[];
  onFail: "fail" | "skip_remaining";
}

export type Capture = { variable: string; pattern: Regex } | { variable: string; jsonpath: string };

export interface Context {
  repoFixture: string | undefined;
  /** Files or folders of the host, and where they go. From `evals.json`. */
  copies: { from: string; to: string }[];
  files: Record<string, string>;
  git: { init: boolean; remotes: { name: string; url: string }[]; checkout?: string; applyDiff?: string };
}

/** An empty list is a key that was not set. */
export interface Expect {
  mustContain: string[];
  mustContainAny: string[];
  mustNotContain: string[];
  exitCode: number | undefined;
  filesExist: string[];
  filesNotExist: string[];
  goldenFile: string | undefined;
  fileContains: { path: string; content: string }[];
  /** One matcher each. */
  rules: Rule[];
}

export type Judge = RuleJudge | ScriptJudge | ModelJudge;
export type ModelJudge = AgentJudge | LlmJudge;

interface JudgeBase {
  /** Empty under `judge`, unless given. */
  id: string;
  timeoutSeconds: number | undefined;
  /** Among the case's judges. Here and on a check, absent is 1, and 0 makes an unscored indicator. */
  weight?: number | undefined;
}

export type WeightedRule = Rule & { weight?: number | undefined };

/** A score from 0 to 1 that a script reports. */
export interface Metric {
  id: string;
  required: boolean;
  minScore: number | undefined;
  evidenceRequired: boolean;
  weight: number | undefined;
}

export interface Criteria {
  criteria: string[];
  /** One for each criterion. Absent if none has a weight, which keeps the digests of such suites. */
  weights?: number[] | undefined;
}

export interface RuleJudge extends JudgeBase {
  type: "rule_based";
  success: WeightedRule[];
  failure: WeightedRule[];
}

export interface ScriptJudge extends JudgeBase {
  type: "script";
  script: string;
  /** What reports call it: where the script was before the run froze it. */
  name: string;
  /** Absent, and never empty. */
  metrics?: Metric[] | undefined;
}

export type MaterialMode = "include" | "truncate" | "file_ref" | "omit";

interface ModelJudgeBase extends JudgeBase, Criteria {
  /** As written, for the suite's engine. With neither this nor `engine`, the run's own engine and model judge. */
  model: string | undefined;
  engine: EngineSpec | undefined;
  passThreshold: number;
}

export type EvidenceKind = "prompt" | "answer" | "trace" | "mcp_calls" | "diff" | "created_files";
/** A `file` is a path in the workspace: text, or an image. */
export type Evidence = EvidenceKind | { file: string };

export interface LlmJudge extends ModelJudgeBase {
  type: "llm";
  /** The most that are asked for. */
  votes: number;
  evidence: Evidence[];
  /** Of each piece of evidence that is text. */
  maxBytes: number;
  /** Another run of the same task, which the judge is shown too. */
  baseline?: string | undefined;
}

export interface AgentJudge extends ModelJudgeBase {
  type: "agent_judge";
  skills: SkillSource[];
  outputMode: "final_message" | "file";
  /** With the profile's defaults filled in. Limits of 0 are `undefined`. */
  context: {
    profile: "standard" | "minimal";
    finalMessage: MaterialMode;
    transcript: MaterialMode;
    workspaceDiff: MaterialMode;
    generatedFiles: "index" | "include" | "omit";
    maxBytes: number;
    transcriptMaxTurns: number | undefined;
    workspaceDiffMaxLines: number | undefined;
    /** As written: each is looked for in the skill root, then in the workspace. */
    attachments: { path: string; label: string | undefined }[];
  };
}

export type ReferenceStep =
  | { type: "skill"; name: string }
  | { type: "call"; server: string; tool: string; args: Record<string, unknown> }
  | { type: "shell"; command: string }
  | { type: "say"; text: string };

export type McpServer = RealServer | MockedServer;

/** `${VAR}` is still unexpanded, so that a suite holds no secret. */
export interface RealServer {
  mode: "real";
  name: string;
  at: Location;
  env: Record<string, string>;
  requiredEnv: string[];
  transport:
    | { type: "stdio"; command: string; args: string[] }
    | { type: "http"; endpoint: string; headers: Record<string, string> };
}

export interface MockedServer {
  mode: "mocked";
  name: string;
  transport: "stdio" | "http";
  /** `filesystem` is the built-in mock of that name. */
  fixture: Fixture | "filesystem";
  /** The skill or plugin brings this server, so a baseline goes without it. */
  partOfSkill?: true | undefined;
}
