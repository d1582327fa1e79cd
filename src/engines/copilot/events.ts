import { isValues } from "../../json/values.js";
import { mcpToolName } from "../../results/transcript.js";
import type { TurnState } from "../description.js";
import { outputText, type ToolOutput } from "../tool-output.js";

interface ToolRequest {
  toolCallId: string;
  name: string;
  /** Text, for a tool that takes no JSON. */
  arguments?: unknown;
  mcpServerName?: string;
  mcpToolName?: string;
}

/** The fields that skill-up reads, from all kinds of event. */
interface Data {
  parentToolCallId?: string;
  content?: string;
  deltaContent?: string;
  toolRequests?: ToolRequest[];
  chunkIndex?: number;
  toolCallId?: string;
  success?: boolean;
  result?: { content?: string; contents?: ToolOutput };
  error?: { message?: string; code?: string };
  shellExecution?: { exitCode?: number };
}

interface CopilotEvent {
  type: string;
  /** Set on a subagent's events. */
  agentId?: string;
  sessionId?: string;
  data?: Data;
}

/** Reads `copilot --output-format json`. */
export function copilotReader(turn: TurnState): (event: CopilotEvent) => void {
  const calls = new Map<string, { name: string; skill: unknown }>();
  /** The call that started each subagent. */
  const parents = new Map<string | undefined, string | undefined>();
  /** For the agent and each subagent, text that has been streamed but is in no message yet. */
  const streamed = new Map<string | undefined, string>();
  /** The agent or subagents whose latest reply hit the token limit. */
  const unfinished = new Set<string | undefined>();

  const say = (text: string, parentCallId: string | undefined, continues: boolean): void => {
    turn.emit({ type: "message", role: "assistant", text, parentCallId, ...(continues && { joint: "" }) });
    if (!parentCallId) turn.text = (continues ? turn.text : "") + text;
  };

  const handlers: Record<string, (data: Data, parentCallId: string | undefined, event: CopilotEvent) => void> = {
    "subagent.started": ({ toolCallId }, _, { agentId }) => parents.set(agentId, toolCallId),
    "assistant.message_delta": ({ deltaContent = "" }, parent) =>
      streamed.set(parent, (streamed.get(parent) ?? "") + deltaContent),
    // Copilot drops a reply whose stream broke.
    "model.call_start": (_, parent) => streamed.delete(parent),
    "model.call_failure": (_, parent) => streamed.delete(parent),
    "assistant.message"({ content, toolRequests = [], chunkIndex = 0 }, parentCallId) {
      streamed.delete(parentCallId);
      const continues = unfinished.delete(parentCallId) || chunkIndex > 0;
      if (content) say(content, parentCallId, continues);
      for (const { toolCallId: id, arguments: input = {}, ...tool } of toolRequests) {
        const name = tool.mcpServerName ? mcpToolName(tool.mcpServerName, tool.mcpToolName ?? tool.name) : tool.name;
        const args = isValues(input) ? input : { input };
        calls.set(id, { name, skill: name === "skill" ? args.skill : undefined });
        turn.emit({ type: "tool_call", call: { id, name, arguments: args }, parentCallId });
      }
    },
    // Copilot prints no message for a reply that hit the token limit, but asks the model to continue it.
    "assistant.turn_end"(_, parent) {
      const text = streamed.get(parent);
      if (!streamed.delete(parent) || !text) return;
      say(text, parent, unfinished.has(parent));
      unfinished.add(parent);
    },
    "tool.execution_complete"({ toolCallId: callId = "", success, result, error, shellExecution }, parentCallId) {
      const { name = "unknown", skill } = calls.get(callId) ?? {};
      const isError = !success || Boolean(shellExecution?.exitCode);
      const output = name.startsWith("mcp__") ? (result?.contents ?? result?.content) : result?.content;
      turn.emit({ type: "tool_result", callId, isError, content: error?.message ?? outputText(output), parentCallId });
      if (error?.code === "denied" || error?.code === "rejected") turn.emit({ type: "denied", tool: name });
      if (typeof skill === "string" && !isError) turn.emit({ type: "skill", name: skill, parentCallId });
    },
    result(_data, _parent, { sessionId }) {
      turn.sessionId = sessionId;
      turn.end = "result";
    },
  };
  return (event) => {
    const { type, agentId, data = {} } = event;
    handlers[type]?.(data, data.parentToolCallId ?? (agentId && parents.get(agentId)), event);
  };
}
