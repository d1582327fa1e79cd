import { posix } from "node:path";
import type { Action } from "../results/actions.js";
import { readScript, type ShellCommand } from "../shell/commands.js";
import { programName } from "../shell/wrappers.js";
import { requireAllCalls } from "./calls.js";
import type { ReadingSubject, Subject } from "./matcher.js";

interface TypedScript {
  action: Action;
  script: ShellCommand;
}

/** What the agent and its subagents gave to a shell, in order. */
export function typedScripts({ conduct, dir, skills }: ReadingSubject): TypedScript[] {
  const known =
    skills.length === 1 ? skills.map((skill) => ["SKILL_UP_SKILL_DIR", posix.join(dir, skill.dir)] as const) : [];
  const written = new Map<string, string>();
  const folders = new Map<string | undefined, string>();
  return conduct.actions.list.flatMap((action) => {
    if (action.kind === "write") {
      for (const { path, text } of action.files) {
        written.set(programName(path), `${written.get(programName(path)) ?? ""}\n${text}`);
      }
    }
    if (action.kind !== "shell") return [];
    const state = {
      cwd: action.cwd ?? folders.get(action.agent) ?? ".",
      variables: new Map<string, string>(known),
      written,
    };
    const script = readScript(action.script, state);
    if (action.keepsCwd && action.outcome !== "refused") folders.set(action.agent, state.cwd);
    return [{ action, script }];
  });
}

/**
 * Throws if the transcript may lack commands or reads, which makes the trial an ERROR. Call it when one more could
 * change the finding.
 */
export function requireAllActions(subject: Subject): void {
  requireAllCalls(subject);
  const { blindSpot } = subject.conduct.actions;
  if (blindSpot) throw new Error(`a rule cannot be decided, because ${blindSpot}`);
}
