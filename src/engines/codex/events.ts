import { randomUUID } from "node:crypto";
import { modelFailure } from "../../model/failure.js";
import { mcpToolName, type ToolCall } from "../../results/transcript.js";
import type { Usage } from "../../results/types.js";
import type { TurnState } from "../description.js";
import { outputText, type ToolOutput } from "../tool-output.js";
import { usageSince } from "../turn-usage.js";
import type { AgentEvent } from "../types.js";

/** The fields that skill-up reads, from all kinds of item. */
interface Item {
  id: string;
  type: string;
  status?: string;
  text?: string;
  phase?: string;
  message?: string;
  command?: string;
  aggregated_output?: string;
  exit_code?: number | null;
  server?: string;
  tool?: string;
  arguments?: Record<string, unknown> | null;
  result?: { content?: ToolOutput; structured_content?: unknown } | null;
  error?: { message: string } | null;
  changes?: unknown[];
  query?: string;
  prompt?: string | null;
  agents_states?: unknown;
}

interface CodexEvent {
  type: string;
  thread_id?: string;
  item?: Item;
  error?: { message?: string };
  usage?: CodexTokens;
}

export interface CodexTokens {
  input_tokens?: number;
  output_tokens?: number;
  cached_input_tokens?: number;
  cache_write_input_tokens?: number;
}

export const SHELL = "command_execution";

/** The items that are tool calls. */
const TOOLS: Record<string, (item: Item) => Omit<ToolCall, "id"> & { content: string | undefined }> = {
  command_execution: ({ command, aggregated_output }) => ({
    name: SHELL,
    arguments: { command },
    content: aggregated_output,
  }),
  mcp_tool_call: (item) => ({
    name: mcpToolName(item.server ?? "", item.tool ?? ""),
    arguments: item.arguments ?? {},
    content:
      item.error?.message ??
      (outputText(item.result?.content) || JSON.stringify(item.result?.structured_content ?? undefined)),
  }),
  file_change: ({ changes, status }) => ({ name: "file_change", arguments: { changes }, content: status }),
  web_search: ({ query }) => ({ name: "web_search", arguments: { query }, content: "" }),
  collab_tool_call: ({ tool, prompt, agents_states }) => ({
    name: tool ?? "agent",
    arguments: { prompt },
    content: JSON.stringify(agents_states),
  }),
};

/** Reads `codex exec --json`, for what must be known while a turn runs. The session log has more. */
export function codexReader(turn: TurnState): (event: CodexEvent) => void {
  // Codex numbers its items from zero in every turn.
  const prefix = randomUUID().slice(0, 8);
  const started = new Set<string>();
  const messageEvent = messageJoiner();
  const printed: string[] = [];
  turn.printedCalls = printed;

  const readItem = (item: Item, completed: boolean): void => {
    if (item.type === "agent_message" && completed && item.text) {
      turn.text = item.text;
      turn.emit(messageEvent(item.text, item.phase));
    }
    const tool = TOOLS[item.type]?.(item);
    // A search has no query until it has ended.
    if (!tool || (item.type === "web_search" && !completed)) return;
    const { content = "", ...call } = tool;
    const id = `${prefix}_${item.id}`;
    if (!started.has(id)) {
      printed.push(call.name);
      turn.emit({ type: "tool_call", call: { id, ...call } });
    }
    started.add(id);
    if (!completed) return;
    if (item.status === "declined") turn.emit({ type: "denied", tool: call.name });
    const isError = item.status === "failed" || item.status === "declined" || Boolean(item.exit_code);
    turn.emit({ type: "tool_result", callId: id, isError, content });
  };

  const handlers: Record<string, (event: CodexEvent) => void> = {
    "thread.started"({ thread_id }) {
      turn.sessionId = thread_id;
    },
    "turn.started": () => turn.emit({ type: "ready" }),
    "item.started": ({ item }) => item && readItem(item, false),
    "item.completed": ({ item }) => item && readItem(item, true),
    "turn.completed"({ usage = {} }) {
      const before = turn.totals;
      turn.totals = usageOf(usage);
      turn.emit({ type: "usage", usage: usageSince(before, turn.totals) });
      turn.end = "result";
    },
    // An `error` event may be only a retry. This one is final.
    "turn.failed"({ error }) {
      turn.failure = modelFailure({ message: error?.message ?? "no reason given" });
    },
  };
  return (event) => handlers[event.type]?.(event);
}

/** Turns messages into events. Consecutive ones are joined, but a final answer is not joined to commentary. */
export function messageJoiner(): (text: string, phase: string | undefined) => AgentEvent {
  let wasCommentary = false;
  return (text, phase) => {
    const joint = wasCommentary && phase !== "commentary" ? undefined : "\n\n";
    wasCommentary = phase === "commentary";
    return { type: "message", role: "assistant", text, joint };
  };
}

export function usageOf(tokens: CodexTokens): Usage {
  return {
    input_tokens: tokens.input_tokens ?? 0,
    output_tokens: tokens.output_tokens ?? 0,
    cache_read_tokens: tokens.cached_input_tokens ?? 0,
    cache_write_tokens: tokens.cache_write_input_tokens ?? 0,
  };
}
