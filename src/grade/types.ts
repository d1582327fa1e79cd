import type { Redactor } from "../base/secrets/redactor.js";
import type { Question } from "../model/question.js";
import type { Changes, InstalledSkill, Workspace } from "../play/workspace/types.js";
import type { Conduct } from "../store/results/conduct.js";
import type { Usage } from "../store/results/types.js";
import type { AgentJudge, Case, LlmJudge } from "../suite/types.js";

export interface GradeInput {
  testCase: Case;
  /** Unset for a `claude plugin eval` suite, whose scores follow that tool's rules. */
  isNative: boolean;
  /** The frozen copy of the skill root. */
  skillRoot: string;
  /** The host paths that a sandbox must show to a script judge. */
  expose: string[];
  /** Runs a script judge beside those of other trials, or `alone`. */
  takeTurn<T>(run: () => Promise<T>, alone: boolean): Promise<T>;
  conduct: Conduct;
  workspace: Workspace;
  installed: InstalledSkill[];
  changes: Changes;
  /** The trial's folder. `outputs/transcript.json` and `outputs/response.md` are already there. */
  trialDir: string;
  redactor: Redactor;
  /** Aborts with a `TrialError`: `timeout` at the deadline, `cancelled` on Ctrl-C. */
  signal: AbortSignal;
  /** Absent in a scripted run, where a judge that needs a model is skipped. */
  askJudge: AskJudge | undefined;
  askLlm: AskLlm | undefined;
  /** Tells the user of something that a judge could not see or count. */
  warn(message: string): void;
}

/** Puts a question to an llm judge's model. A CLI's raw files go to `outputDir`. */
export type AskLlm = (request: {
  judge: LlmJudge;
  question: Question;
  outputDir: string;
  signal: AbortSignal;
}) => Promise<LlmReply>;

export interface LlmReply {
  text: string;
  /** Set after a failure too. */
  usage: Usage;
  /** `direct`, or the engine's name. */
  via: string;
  provider: string | undefined;
  model: string | undefined;
  failure?: Error;
}

/**
 * Puts a prompt to a fresh agent session in the workspace, with the judge's skills installed and the tested ones
 * removed. Raw engine files go to `outputDir`. It does not reject: `failure` is what went wrong, if anything.
 */
export type AskJudge = (request: {
  judge: AgentJudge;
  prompt: string;
  outputDir: string;
  signal: AbortSignal;
}) => Promise<{ text: string; usage: Usage; engine: string; provider?: string; model?: string; failure?: Error }>;
