import type { Location, Problem } from "../base/errors/problems.js";
import type { Regex } from "../base/patterns/regex.js";
import type { Check } from "../grade/checks/checks.js";
import type { Rule } from "../grade/checks/spellings.js";
import type { ReportFormat } from "../store/results/formats.js";
import type { AgentOptions } from "./agent-options.js";
import type { Attachment } from "./attachments.js";
import type { Effort } from "./effort.js";
import type { EngineSpec, SimulatorSpec } from "./engine-types.js";
import type { Fixture } from "./fixture.js";
import type { GitOrigin } from "./git-origin.js";
import type { Mocks } from "./mocks.js";

export type { CustomEngineSpec, EngineSpec, SimulatorSpec } from "./engine-types.js";

/**
 * One eval file with its selected cases, resolved: defaults merged, paths on the host absolute, regexes compiled.
 * Paths inside a workspace stay relative, with `/`. Everything in a case survives `JSON.stringify`.
 */
export interface Suite {
  /** The eval file, or the folder of a `claude plugin eval` suite. */
  file: string;
  /** The skill root. */
  root: string;
  skillName: string;
  environment: Environment;
  skills: SkillSource[];
  /** Covers all the suite's cases, selected or not. */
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

/** The suite's files, which the agent must not see. All paths are absolute. */
export interface PrivatePaths {
  /** The eval file and the case files. */
  definitions: string[];
  /** The files and folders that those name: judges, expected outputs and fixtures. */
  named: string[];
  /** Those of `named` that judges and checks use. */
  judged?: string[];
  /** The cases' own `depends_on` files, of the cases that are not selected too. */
  declared?: string[];
  /** Those of `named` that give a task away: hidden tests and reference patches. */
  answers?: string[];
  /** The repositories on this machine that cases start from. They hold what came later too. */
  origins?: string[];
}

export interface MatrixEntry {
  engine: string;
  effort?: Effort | undefined;
  model?: string;
}

export interface Environment {
  type: "none" | "sandbox" | "docker" | "opensandbox";
  env: Record<string, string>;
  /** The host's variables with secret names that the agent gets. */
  passEnv: string[];
  /** Folders to put first on PATH. A relative one is in the workspace. */
  path: string[];
  prepare?: Prepare | undefined;
  setupSteps: string[];
  agentHome: "isolated" | "inherited" | "temporary";
  cleanupSessions: boolean;
  /** More of the host that a sandbox shows, read-only. */
  expose: string[];
  networkPolicy: "deny_all" | "allow_declared" | undefined;
  /** The hosts as written. Set only if `networkPolicy` is `allow_declared`. */
  allowedEgress?: string[] | undefined;
  /** For a container, if the suite names them. */
  image?: string | undefined;
  workspaceMount?: string | undefined;
  entrypoint?: string[] | undefined;
}

/** Steps that run once for each starting workspace. */
export interface Prepare {
  steps: string[];
  /** All of the skill that the steps can read. `to` is from the skill root. A file need not exist. */
  key: { from: string; to: string }[];
  /** `undefined` is unlimited. */
  timeoutSeconds: number | undefined;
}

export interface SkillSource {
  /** The installed folder's name. */
  name: string;
  /** Every name it goes by: frontmatter first, then its folder. */
  names: string[];
  path: string;
  /** Where in the workspace to install it. Default: the engine's skill folder. */
  target: string | undefined;
  include: string[];
  exclude: string[];
  /** The suite's own files and folders, which are not installed. Absolute. */
  withheld: string[];
  /** Withheld files that are installed anyway, because SKILL.md cites them. Relative to `path`, with `/`. */
  cited: string[];
  /** The folder is a whole plugin, frozen and digested as one. `skillsIn` gives its skills. */
  plugin?: true;
  /** The plugin is installed beside the workspace, where no search of the project finds it. */
  beside?: true;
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
  /** The reason why it may fail. */
  knownFailure?: string | undefined;
  /** Set if the case did not load, and `skip` then says why. Such a case has only its labels, and is an ERROR. */
  broken?: true;
  /** Overrides the suite's variables. */
  env: Record<string, string>;
  /** They run after the suite's steps, when the skills and the context are in place. */
  setupSteps: string[];
  /** Set if `setupSteps` run before the skills and the context instead. */
  setupFirst?: true | undefined;
  /** A plain prompt is one turn whose text is taken literally. */
  input: { type: "prompt"; prompt: string; attachments?: Attachment[] | undefined } | { type: "turns"; turns: Turn[] };
  agent?: AgentOptions | undefined;
  /** The scenario that the user simulator plays. */
  scenario: string | undefined;
  context: Context;
  /** Set if the context has a `git.commit`. */
  origin?: GitOrigin | undefined;
  /** The suite's servers after this case's overrides. */
  mcpServers: McpServer[];
  /** The suite's mocked commands and APIs after this case's overrides. Absent if there are none. */
  mocks?: Mocks | undefined;
  /** `undefined` is unlimited. */
  timeoutSeconds: number | undefined;
  maxTurns: number;
  maxSteps: number | undefined;
  /** Ends a trial once no later step could change its checks. */
  stopEarly?: boolean | undefined;
  repeat: number;
  minPassRate: number;
  /** The score at which a trial passes. Without it, every judge must pass. */
  threshold: number | undefined;
  /** Set if the mean score of its trials decides the case, in place of `minPassRate`. */
  minMeanScore: number | undefined;
  collectArtifacts: string[];
  dependsOn: Dependencies;
  /** Rules of one key each, in the order in which they are reported. */
  expect: Rule[];
  /** The rules of `expect`, by key, that a run without the skill is not held to. */
  withSkillOnly?: string[] | undefined;
  /** `list` is true for `judges`, which grades and reports differently from one `judge`. */
  judges: { list: boolean; members: Judge[] };
  reference: CaseStep[] | undefined;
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
  attachments?: Attachment[] | undefined;
  postCondition: PostCondition | undefined;
  capture: Capture[];
}

export interface PostCondition {
  check: Check;
  onFail: "fail" | "skip_remaining";
}

export type Capture = { variable: string; pattern: Regex } | { variable: string; jsonpath: string };

export interface Context {
  repoFixture: string | undefined;
  /** Files or folders of the host, and where they go. From `evals.json`. */
  copies: { from: string; to: string }[];
  files: Record<string, string>;
  git: {
    init: boolean;
    remotes: { name: string; url: string }[];
    commit?: string;
    checkout?: string;
    applyDiff?: string;
  };
}

export type Judge = RuleJudge | ScriptJudge | CommandJudge | ModelJudge;
export type ModelJudge = AgentJudge | LlmJudge;

interface JudgeBase {
  /** Required under `judges`. Under `judge` it defaults to "". */
  id: string;
  timeoutSeconds: number | undefined;
  /** Its weight among the case's judges. Here and on a check, the default is 1, and 0 means shown but not scored. */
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
  /** One for each criterion. Absent if no criterion has a weight, so that it is then left out of fingerprints. */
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
  /** What results call it: where the script was before the run froze it. */
  name: string;
  /** What reports call it: the same path, from the skill root. */
  shortName: string;
  /** Absent if there are none; never an empty list. */
  metrics?: Metric[] | undefined;
}

export interface CommandJudge extends JudgeBase {
  type: "command";
  run: string;
  /** A folder whose contents lie over the workspace while the command runs. */
  files: string | undefined;
  /** A glob of the workspace's result files, or `exit_code` if there is no result to read. */
  results: string | undefined;
  /** Globs of more files to put back as they were before the agent. One that starts with `!` exempts files. */
  restore: string[];
  minTests: number | undefined;
}

export type MaterialMode = "include" | "truncate" | "file_ref" | "omit";

interface ModelJudgeBase extends JudgeBase, Criteria {
  /**
   * A model for the suite's engine, as written. Without this and `engine`, the judge uses the run's engine and model.
   */
  model: string | undefined;
  engine: EngineSpec | undefined;
  passThreshold: number;
}

export type EvidenceKind = "prompt" | "answer" | "trace" | "mcp_calls" | "diff" | "created_files";
/** A `file` is a path in the workspace: text, or an image. */
export type Evidence = EvidenceKind | { file: string };

export interface LlmJudge extends ModelJudgeBase {
  type: "llm";
  /** The most votes to ask for. Voting stops once the outcome is certain. */
  votes: number;
  evidence: Evidence[];
  /** The size limit for each piece of evidence that is text. */
  maxBytes: number;
  /** Another run of the same task, which the judge is shown too. */
  baseline?: string | undefined;
}

export interface AgentJudge extends ModelJudgeBase {
  type: "agent_judge";
  skills: SkillSource[];
  /** What a right result says, for the judge to compare with. */
  referenceAnswer?: string | undefined;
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

/** A step as a case has it. An engine gets a `patch` as a `shell` step. */
export type CaseStep = ReferenceStep | { type: "patch"; file: string };

export type ReferenceStep =
  | { type: "skill"; name: string }
  | { type: "call"; server: string; tool: string; args: Record<string, unknown> }
  | { type: "shell"; command: string; mustSucceed?: true }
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
  /** The server comes with the skill or plugin, so the baseline runs without it. */
  partOfSkill?: true | undefined;
}
