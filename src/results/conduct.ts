import type { Actions } from "./actions.js";
import type { Transcript } from "./transcript.js";
import type { MockCall, SkillUse, TurnResult } from "./types.js";

/** All that checks may know of an attempt besides its workspace. A stored trial gives the same again. */
export interface Conduct {
  /** The last assistant message. */
  output: string;
  exitCode: number;
  /** The engine that played, and the names of its own tools as far as they are known. */
  engine?: { name: string; tools: string[] };
  transcript: Transcript;
  /** The transcript's commands, reads and writes. */
  actions: Actions;
  /** One for a plain prompt; none where an engine took several turns at once. */
  turns: TurnResult[];
  /** Input and output. */
  tokens: number;
  durationMs: number;
  /** In order. Absent in a case that mocks no command or API. A command that the agent typed is in the transcript too. */
  mockCalls?: MockCall[];
  skillsUsed: SkillUse[];
  /** Each installed skill's names (frontmatter, folder), so that a rule may use either. */
  skillNames: string[][];
}
