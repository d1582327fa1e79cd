import type { Values } from "../../json/values.js";
import { modelFailure } from "../../model/failure.js";
import type { TrialError } from "../../results/trial-error.js";
import type { Exit } from "../../workspace/types.js";
import type { TurnState } from "../description.js";
import { engineFailure, noModelFailure } from "../failures.js";
import type { AgentEvent, SessionContext } from "../types.js";
import { transcriptToolName } from "./tools.js";

/** The fields that skill-up reads, from all kinds of event. */
interface GeminiEvent {
  type: string;
  timestamp?: string;
  session_id?: string;
  model?: string;
  role?: string;
  content?: string;
  tool_id?: string;
  tool_name?: string;
  parameters?: Values;
  status?: string;
  output?: string;
  error?: { type?: string; message?: string };
  severity?: string;
  message?: string;
  stats?: {
    total_tokens?: number;
    input_tokens?: number;
    output_tokens?: number;
    cached?: number;
    models?: Record<string, { total_tokens?: number }>;
  };
}

const API_ERROR = /\[API Error: ([\s\S]*)\]/;
const NOT_SIGNED_IN = 41;

/**
 * Reads `gemini --output-format stream-json`. Its tool results are display text, which session-log.ts replaces with
 * what the model got.
 */
export function geminiReader(turn: TurnState, { mcp }: SessionContext): (event: GeminiEvent) => void {
  const printed: AgentEvent[] = [];
  turn.printed = printed;
  const calls = new Map<string, { name: string; skill: unknown }>();
  let lastError = "";
  let continuesReply = false;
  const emit = (event: AgentEvent): void => {
    printed.push({ ...event, at: Date.now() });
    turn.emit(event);
  };

  const handlers: Record<string, (event: GeminiEvent) => void> = {
    init({ session_id, model }) {
      turn.sessionId = session_id;
      emit({ type: "ready", model });
    },
    message({ role, content: text }) {
      if (role !== "assistant" || !text) return;
      emit({ type: "message", role, text, ...(continuesReply && { joint: "" }) });
      turn.text = (continuesReply ? turn.text : "") + text;
      continuesReply = true;
    },
    tool_use({ tool_id: id = "", tool_name = "", parameters = {} }) {
      const name = transcriptToolName(tool_name, mcp);
      calls.set(id, { name, skill: name === "activate_skill" ? parameters.name : undefined });
      emit({ type: "tool_call", call: { id, name, arguments: parameters } });
    },
    tool_result({ tool_id: callId = "", status, output = "", error }) {
      const { name = "unknown", skill } = calls.get(callId) ?? {};
      const isError = status === "error" || error !== undefined;
      continuesReply = false;
      emit({ type: "tool_result", callId, isError, content: error?.message ?? output });
      if (error?.type === "policy_violation") emit({ type: "denied", tool: name });
      if (typeof skill === "string" && !isError) turn.emit({ type: "skill", name: skill });
    },
    error({ severity, message = "" }) {
      lastError = message;
      if (severity !== "error") turn.emit({ type: "warning", message: `Gemini CLI said: ${message}` });
    },
    result({ status, error, stats = {} }) {
      const { total_tokens = 0, input_tokens = 0, output_tokens = 0, cached = 0 } = stats;
      // `output_tokens` leaves out thinking tokens, but `total_tokens` includes them.
      const output = Math.max(output_tokens, total_tokens - input_tokens);
      emit({ type: "usage", usage: { input_tokens, output_tokens: output, cache_read_tokens: cached } });
      turn.answeredBy = Object.entries(stats.models ?? {}).flatMap(([name, used]) => (used.total_tokens ? name : []));
      turn.end = "result";
      const answered = printed.some(({ type }) => type === "message" || type === "tool_call");
      if (error?.type === "FatalInputError") turn.failure = noModelFailure(error.message ?? "");
      else if (error) turn.failure = engineFailure(`the CLI reported an error: ${error.message}`);
      else if (status === "error") turn.failure = modelFailure({ message: lastError });
      else if (!answered) turn.failure = noModelFailure(lastError);
    },
  };
  return (event) => handlers[event.type]?.(event);
}

/** Classifies a failed model request. The last event has the message, but only stderr has the HTTP status. */
export function requestFailure({ exitCode, stderr }: Exit, { failure }: TurnState): TrialError | undefined {
  if (exitCode === NOT_SIGNED_IN) return modelFailure({ message: stderr.trim().split("\n").at(-1) ?? "", status: 401 });
  const message = API_ERROR.exec(failure?.message ?? "")?.[1] ?? failure?.message.split("[API Error: ")[1];
  if (message === undefined) return undefined;
  const statuses = [...stderr.matchAll(/^ +(?:status|code): (\d{3}),?$/gm)];
  // Google refuses a bad key with a 400.
  return modelFailure({
    message,
    status: /API key (not valid|expired)/.test(message) ? 401 : Number(statuses.at(-1)?.[1]) || undefined,
  });
}
