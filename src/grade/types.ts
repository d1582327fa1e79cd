import type { Conduct } from "../results/conduct.js";
import type { Usage } from "../results/types.js";
import type { Redactor } from "../secrets/redactor.js";
import type { AgentJudge, Case } from "../suite/types.js";
import type { Changes, InstalledSkill, Workspace } from "../workspace/types.js";

export interface GradeInput {
  testCase: Case;
  /** The frozen copy. */
  skillRoot: string;
  /** What a script judge needs of the host in a sandbox. */
  expose: string[];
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
