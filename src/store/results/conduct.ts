import type { Actions } from "./actions.js";
import type { Witness } from "./schema/witness.js";
import type { Transcript } from "./transcript.js";
import type { MockCall, SkillUse, TurnResult } from "./types.js";

/** Everything that checks can see of an attempt besides its workspace. It can be rebuilt from a stored trial. */
export interface Conduct {
  /** The last assistant message. */
  output: string;
  exitCode: number;
  /**
   * The engine that ran the attempt, and the known names of its built-in tools. Only a custom engine has `customTools`,
   * which are those that the suite lists.
   */
  engine?: { name: string; tools: string[]; customTools?: string[] | undefined };
  transcript: Transcript;
  /** The transcript's commands, reads and writes. */
  actions: Actions;
  /** One turn for a plain prompt. Empty if the engine was sent several turns at once. */
  turns: TurnResult[];
  /** Input plus output tokens. */
  tokens: number;
  durationMs: number;
  /** In order. Absent in a case that mocks no command or API. A command that the agent typed is in the transcript too. */
  mockCalls?: MockCall[] | undefined;
  /** What the agent's commands really did. Absent in a case that needs no witness, and for an engine behind HTTP. */
  witness?: Witness | undefined;
  skillsUsed: SkillUse[];
  /** Each installed skill's names (frontmatter, folder), so that a rule may use either. */
  skillNames: string[][];
  /** The names of the installed skills and plugins' commands that a model may ask for. */
  offeredSkills: string[];
}
