import type { Engine, Session, SessionContext } from "../../engines/types.js";
import type { AskModel } from "../../model/direct.js";
import type { Departure } from "../../model/recording/replay.js";
import type { FileChange, Outcome } from "../../store/results/types.js";
import type { Workspace } from "../workspace/types.js";

/** Stands between one attempt and all its models, under `--record` or `--replay`. */
export interface Tape {
  /** Set in the play that follows a recording at once, to find what differs by chance. */
  measures?: boolean;
  /** Before set-up. */
  prepare(workspace: Workspace): void;
  /** `role` is `agent`, `simulator`, or `judge` and the judge's id. */
  start(role: string, engine: Engine, context: SessionContext): Promise<Session>;
  /** For a model that is asked with no CLI. */
  asker(role: string): AskModel;
  /** In a replay: whether this role was recorded as such a model, and not as a session. */
  wasAsked?(role: string): boolean;
  /** Before a model judges: its recorded verdict holds only for the files that it was given. */
  showFiles(workspace: Workspace, files: FileChange[]): Promise<void>;
  /**
   * Call it once, when the attempt is graded and its workspace still open. A `departure` replaces its verdict.
   * `regressed` says that it no longer passes, as it did live.
   */
  finish(passed: boolean): { departure?: Departure | undefined; regressed?: boolean; warnings: string[] };
  /** Under `--record`, after `finish`: proves the recording by a second play, and stores it. Resolves to a warning if not. */
  keep?(live: Outcome, playAgain: (tape: Tape) => Promise<Outcome>): Promise<string | undefined>;
}
