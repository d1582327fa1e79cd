import { MAX_MESSAGE } from "../model/failure.js";
import { ServerUnavailable, TrialError } from "../results/trial-error.js";
import { oneLine } from "../text/printable.js";
import type { InstalledSkill } from "../workspace/types.js";

export function engineFailure(message: string): TrialError {
  return new TrialError("engine", oneLine(message, MAX_MESSAGE));
}

/** What a CLI says by itself is no answer to grade. */
export function noModelFailure(said: string): TrialError {
  return new TrialError("setup", `no model was asked. The CLI said: ${oneLine(said, MAX_MESSAGE) || "nothing"}`);
}

export function serverFailure(name: string, reason: string): TrialError {
  return new ServerUnavailable(name, oneLine(reason, MAX_MESSAGE));
}

export function skillFailure({ source }: InstalledSkill, reason: string): TrialError {
  return new TrialError("skill_not_loaded", `skill "${source.name}" was not loaded: ${oneLine(reason, MAX_MESSAGE)}`);
}
