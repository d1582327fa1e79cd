import { basename } from "node:path";
import { modelFailure } from "../../model/failure.js";
import { switchWarning } from "../../model/switch.js";
import type { TurnState } from "../description.js";
import { noModelFailure } from "../failures.js";
import type { SessionContext } from "../types.js";

/** The fields that skill-up reads, from all kinds of event. */
interface ClaudeEvent {
  type: string;
  subtype?: string;
  parent_tool_use_id?: string | null;
  model?: string;
  skills?: string[];
  slash_commands?: string[];
  message?: { model?: string };
  error?: unknown;
  error_status?: number | null;
  status?: string;
  num_turns?: number;
  result?: string;
}

/** The model named on a message that the CLI wrote itself. */
const SYNTHETIC = "<synthetic>";

/**
 * Watches for retries, a model switch and whether a model answered, in Claude Code, Qoder and Qwen Code. They load a
 * skill if the prompt begins with `/name`, so that counts as a use.
 */
export function claudeWatcher(turn: TurnState, context: SessionContext, prompt: string): (event: ClaudeEvent) => void {
  const command = /^\/(\S+)/.exec(prompt)?.[1];
  const isFollowUp = turn.sessionId !== undefined;
  let init: ClaudeEvent | undefined;
  let model: string | undefined;
  let answered = false;
  /** How a skill with `context: fork` ended. It runs in a subagent, and the CLI counts no turn for it. */
  let forkStatus: string | undefined;

  const noteAnswer = (): void => {
    const name = answered || !init ? undefined : invokedSkill(command, init, context);
    if (name) turn.emit({ type: "skill", name, mention: `/${command}` });
    answered = true;
  };

  const handlers: Record<string, (event: ClaudeEvent) => void> = {
    init(event) {
      init = event;
      model = event.model;
    },
    api_retry({ error_status: status, error }) {
      // The CLI refreshes its token after a 401, and the reader ends the turn at the second one.
      if (status === 401) return;
      turn.retrying = modelFailure({ status, message: status ? `HTTP ${status} (${error})` : "no response" });
    },
    task_notification({ status }) {
      forkStatus = status;
    },
    assistant({ message, error, parent_tool_use_id }) {
      if (error || !message?.model || message.model === SYNTHETIC) return;
      noteAnswer();
      turn.retrying = undefined;
      // A subagent may rightly have a model of its own.
      const warning = parent_tool_use_id ? undefined : switchWarning(model, message.model);
      if (!warning) return;
      model = message.model;
      turn.emit({ type: "model_switch", model, warning });
    },
    result({ num_turns, result = "" }) {
      if (turn.failure) return;
      // A follow-up turn may be a CLI command that asks no model, such as `/clear` or `/compact`.
      const isCliCommand = init?.slash_commands?.includes(command ?? "") && !invokedSkill(command, init, context);
      if (num_turns !== 0 || forkStatus === "completed") noteAnswer();
      else if (forkStatus) turn.failure = modelFailure({ message: result });
      else if (!(isFollowUp && isCliCommand)) turn.failure = noModelFailure(result);
    },
  };
  return (event) => handlers[event.type === "system" ? (event.subtype ?? "") : event.type]?.(event);
}

/** The CLI lists a skill under its folder's name, and also takes the name in its frontmatter. */
function invokedSkill(command: string | undefined, init: ClaudeEvent, { skills }: SessionContext): string | undefined {
  if (!command) return undefined;
  const listed = [...(init.skills ?? []), ...(init.slash_commands ?? [])];
  const installed = skills.find(({ source, dir }) => {
    const names = [basename(dir), ...source.names];
    return names.includes(command) && names.some((name) => listed.includes(name));
  });
  const isPluginSkill = skills.some(({ source }) => source.plugin && command.startsWith(`${source.name}:`));
  return installed?.source.name ?? (isPluginSkill ? listed : init.skills)?.find((name) => name === command);
}
