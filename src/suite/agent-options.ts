import { isSet } from "../json/values.js";
import type { WrittenCase } from "./schema/case.js";
import { existingText, type Scope } from "./scope.js";

/** How a case has the agent's CLI started. */
export interface AgentOptions {
  /** For a run that names no model. */
  model: string | undefined;
  /** The only built-in tools that it is offered. One may have a pattern, as in `Bash(git *)`. */
  allowedTools: string[] | undefined;
  disallowedTools: string[] | undefined;
  appendSystemPrompt: string | undefined;
  maxModelTurns: number | undefined;
  /** A Claude Code session to go on with, as JSON lines. */
  history: string | undefined;
}

/** `undefined` if the case sets none, which keeps the digests of such cases. */
export function resolveAgentOptions(written: WrittenCase["agent"], scope: Scope): AgentOptions | undefined {
  if (!written || !(isSet(written) || written.allowed_tools)) return undefined;
  return {
    model: written.model,
    allowedTools: written.allowed_tools,
    disallowedTools: written.disallowed_tools,
    appendSystemPrompt: written.append_system_prompt || undefined,
    maxModelTurns: written.max_model_turns,
    history: written.history_file && existingText(written.history_file, scope.at("history_file")),
  };
}
