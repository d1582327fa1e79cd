import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { mapStrings, type Values } from "../../base/json/values.js";
import { singleQuoted } from "../../base/shell/quote.js";
import { formatList } from "../../base/text/printable.js";
import type { FileText } from "../../engines/saved-session.js";
import { translateCall, writeStep } from "../../play/transcript/reference-steps.js";
import type { Action } from "../../store/results/actions.js";
import type { WrittenStep } from "../../suite/schema/case.js";
import { type PlayedTurn, resolvePath, type SessionCall } from "./calls.js";
import { type Context, findInProject } from "./files.js";
import { isKeyFile, type Privacy, SOME_SKILL_DIR, SOME_WORKSPACE } from "./privacy.js";

/** `held` marks a command of the session's own. Nothing shows what a program or a script does, so none is played unread. */
export type DraftStep = WrittenStep & { held?: true };

interface Given {
  turns: (PlayedTurn & { skills: string[] })[];
  context: Context;
  privacy: Privacy;
  servers: { name: string }[];
  /** The suite's name for a skill that the session named, if it is one of the suite's. */
  findSkill(name: string): string | undefined;
}

export interface Steps {
  steps: DraftStep[];
  /** The paths that the agent's file tools changed. */
  changed: string[];
  notes: string[];
}

/** The steps that do what the agent did. An edit is a patch, because a session may edit a long file many times. */
export function listSteps({ turns, context, privacy, servers, findSkill }: Given): Steps {
  const texts = new Map<string, FileText>([...context.files].map(([path, { content }]) => [path, content.toString()]));
  const changed = new Set<string>();
  const leftOut = new Set<string>();
  const leaveOut = (what: string): [] => {
    leftOut.add(what);
    return [];
  };

  const listEdits = ({ files = [], cwd }: SessionCall): WrittenStep[] =>
    files.flatMap((fact) => {
      if (fact.kind !== "changed") return [];
      const path = findInProject(resolvePath(cwd, fact.path), privacy);
      if (!path || isKeyFile(path)) return leaveOut(`an edit of ${privacy.clean(fact.path)}`);
      const before = texts.get(path);
      const applied = fact.apply(fact.before === undefined ? before : fact.before);
      const after = applied && privacy.clean(applied);
      changed.add(path);
      if (after === undefined) return leaveOut(`an edit of ${path}`);
      texts.set(path, after);
      if (after === null) return { shell: `rm -- ${singleQuoted(path)}` };
      if (after === before) return [];
      return before ? patchStep(path, before, after) : writeStep(path, after);
    });

  const translate = (sessionCall: SessionCall): DraftStep[] => {
    const { call, action, result, cwd, ended } = sessionCall;
    if (action?.kind === "write")
      return sessionCall.files?.length || action.outcome !== "succeeded"
        ? listEdits(sessionCall)
        : leaveOut(`a call of ${call.name}`);
    // A command that was interrupted or turned down may never end, or was not wanted.
    if (!result || (!result.succeeded && !ended && !call.name.startsWith("mcp__"))) return [];
    if (call.arguments.run_in_background) return leaveOut("a command in the background");
    const placed = { ...call, arguments: mapStrings(call.arguments, privacy.place) as Values };
    const surroundings = { result: { mcp_servers: servers }, skillDir: SOME_SKILL_DIR, finalText: () => undefined };
    const steps = translateCall(placed, action && placeAction(action, cwd, privacy), surroundings) ?? [];
    return steps.flatMap((step): DraftStep | [] => {
      if (step.skill === undefined) return action?.kind === "shell" ? { ...step, held: true } : step;
      const skill = findSkill(step.skill);
      return skill ? { skill } : leaveOut(`the skill ${step.skill}`);
    });
  };

  const steps = turns.flatMap(({ skills, calls, answer }): DraftStep[] => [
    ...skills.map((skill) => ({ skill })),
    ...calls.flatMap(translate),
    { say: answer },
  ]);
  return {
    steps,
    changed: [...changed],
    notes: [
      leftOut.size > 0 && `the reference lacks ${formatList([...leftOut])}`,
      steps.some(({ held }) => held) &&
        "the session's commands are comments in the reference. Turn on those that are safe to run again, with the network open",
    ].filter((note) => note !== false),
  };
}

function placeAction(action: Action, cwd: string, { place, clean }: Privacy): Action {
  if (action.kind === "shell") return { ...action, script: place(action.script), cwd: place(cwd) };
  if (action.kind !== "read") return action;
  const paths = action.paths
    .map((path) => resolvePath(cwd, path))
    .filter((path) => place(path).startsWith(SOME_WORKSPACE));
  return { ...action, paths: paths.map(clean) };
}

function patchStep(path: string, before: string, after: string): WrittenStep {
  const patch = createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, {
    headerOptions: FILE_HEADERS_ONLY,
  });
  // Every line of a patch starts with a mark or a space, so none can end the here-document.
  return patch.length < after.length
    ? { shell: `git apply --whitespace=nowarn <<'END'\n${patch}END\n` }
    : writeStep(path, after);
}
