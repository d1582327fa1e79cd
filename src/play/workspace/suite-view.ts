import type { Exposure } from "../../runtime/types.js";
import { TrialError } from "../../store/results/trial-error.js";
import { SKILL_DIR_VARIABLE } from "../../suite/variables.js";
import type { Workspace } from "./types.js";

/** The frozen skill root, and what a sandbox must show for it to be read. */
export interface SuiteView {
  skillRoot: string;
  expose: string[];
  /** Called before a command starts. */
  watchReach?: (() => ReachWatch) | undefined;
}

interface ReachWatch {
  /** What the command needs to see for it to be watched. */
  expose: Exposure[];
  /** Throws if the command looked for a file which the copy lacks. */
  check(output: string): void;
}

/** While a command ran, something looked for a file which the copy lacks. */
export class ReachedOutside extends TrialError {
  readonly exitCode: number;

  constructor({ kind, message }: TrialError, exitCode: number) {
    super(kind, message);
    this.exitCode = exitCode;
  }
}

/** The workspace for the suite's own commands, to which `$SKILL_UP_SKILL_DIR` is the skill root with its `evals/`. */
export function withSuiteView(workspace: Workspace, { skillRoot, expose, watchReach }: SuiteView): Workspace {
  return {
    ...workspace,
    async exec(command) {
      const watch = watchReach?.();
      const exit = await workspace.exec({
        ...command,
        env: { ...command.env, [SKILL_DIR_VARIABLE]: skillRoot },
        expose: [...expose.map((path) => ({ path })), ...(watch?.expose ?? []), ...(command.expose ?? [])],
      });
      // After a success too: `! grep -f missing.txt out.txt` exits with 0.
      try {
        watch?.check(`${exit.stdout}\n${exit.stderr}`);
      } catch (error) {
        throw error instanceof TrialError ? new ReachedOutside(error, exit.exitCode) : error;
      }
      return exit;
    },
  };
}
