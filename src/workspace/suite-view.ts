import { SKILL_DIR_VARIABLE } from "../suite/variables.js";
import type { Workspace } from "./types.js";

/** The frozen skill root, and what a sandbox must show for it to be read. */
export interface SuiteView {
  skillRoot: string;
  expose: string[];
}

/** The workspace for the suite's own commands, to which `$SKILL_UP_SKILL_DIR` is the skill root with its `evals/`. */
export function withSuiteView(workspace: Workspace, { skillRoot, expose }: SuiteView): Workspace {
  return {
    ...workspace,
    exec: (command) =>
      workspace.exec({
        ...command,
        env: { ...command.env, [SKILL_DIR_VARIABLE]: skillRoot },
        expose: [...expose.map((path) => ({ path })), ...(command.expose ?? [])],
      }),
  };
}
