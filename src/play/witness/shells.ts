import { inlineScript } from "../../base/shell/wrappers.js";
import type { Action } from "../../store/results/actions.js";
import { findParent, type Start } from "./sightings.js";

export type ShellCall = Extract<Action, { kind: "shell" }>;

/** A CLI may add to a command, as Qwen Code adds a co-author to a commit. This much of its start still identifies it. */
const TELLING_LENGTH = 24;
/** How Claude Code ends the shell of each command, also of one that a skill's text holds, which no call reports. */
const CLAUDE_COMMAND = /&& pwd -P >\| \S+$/;
/** Claude Code's wrapper for `rm`, which refuses to remove the home folder. */
const CLAUDE_RM_GUARD = /\/rm-guard\/[0-9a-f]+\/rm$/;

/** skill-up's script through which Claude Code starts a shell. The shell that calls it runs nothing of the agent's. */
export const KEYLESS_LAUNCHER = "skill-up-without-key";
const CALLS_LAUNCHER = new RegExp(`^/[^\\n;&|]*/${KEYLESS_LAUNCHER} `);

export interface Shells {
  /** The shells that ran the agent's commands, each with the call that it served. */
  claimed: Map<Start, string | undefined>;
  unmatched: ShellCall[];
  /** Whether a shell that no call claimed may have run this call in a form that is not recognised. */
  mayHaveRun(call: ShellCall): boolean;
}

/** Finds the shell of each call by the script that it was given. With `direct`, a command may also have had no shell. */
export function findShells(starts: Start[], calls: ShellCall[], direct: boolean): Shells {
  const scripts = new Map<Start, string>();
  for (const start of starts) {
    const script = inlineScript(start.args) ?? (direct ? start.args.join(" ") : undefined);
    if (script === undefined || start.isMissing) continue;
    const given = unquoted(script);
    if (!CALLS_LAUNCHER.test(given)) scripts.set(start, given);
  }
  const claimed = new Map<Start, string | undefined>();
  const isTaken = (start: Start | undefined): boolean =>
    start !== undefined && (claimed.has(start) || isTaken(findParent(start)));
  const claim = (call: ShellCall, holds: (given: string, typed: string) => boolean): boolean => {
    const typed = unquoted(call.script);
    for (const [start, given] of scripts) {
      if (!holds(given, typed) || isTaken(start)) continue;
      claimed.set(start, call.callId);
      return true;
    }
    return false;
  };
  const unmatched = calls.filter((call) => !claim(call, holdsWhole)).filter((call) => !claim(call, holdsStart));
  const unclaimed = [...scripts].filter(([start]) => !isTaken(start));
  for (const [start, given] of unclaimed) if (CLAUDE_COMMAND.test(given)) claimed.set(start, undefined);
  return {
    claimed,
    unmatched,
    mayHaveRun({ script }) {
      const opening = unquoted(script).split(/\s+/, 2).join(" ");
      return unclaimed.some(([, given]) => holdsAt(given, opening, /^/));
    },
  };
}

/** Before each command, Claude Code's shell tries that wrapper by its full path, with nothing to remove. */
export function isShellsOwn({ args: [program = "", ...rest] }: Start): boolean {
  return CLAUDE_RM_GUARD.test(program) && rest.join(" ") === "-f";
}

/** Each CLI quotes a script in its own way. */
function unquoted(script: string): string {
  return script.replace(/['"\\\r]/g, "").trim();
}

function holdsWhole(given: string, typed: string): boolean {
  return holdsAt(given, typed, /^\s*($|\n|;|&|<)/);
}

function holdsStart(given: string, typed: string): boolean {
  return typed.length > TELLING_LENGTH && holdsAt(given, typed.slice(0, TELLING_LENGTH), /^/);
}

/** Whether `typed` stands where a CLI's wrapper puts a script, so that `env` is not found in the wrapper's own text. */
function holdsAt(given: string, typed: string, follows: RegExp): boolean {
  if (typed === "") return given === "";
  for (let at = given.indexOf(typed); at >= 0; at = given.indexOf(typed, at + 1)) {
    const begins = at === 0 || /(\n|eval \s*|\{ )$/.test(given.slice(Math.max(0, at - 40), at));
    if (begins && follows.test(given.slice(at + typed.length))) return true;
  }
  return false;
}
