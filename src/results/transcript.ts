/** What the agent did, in one engine-neutral form. Stored as `outputs/transcript.json`. */
export type Transcript = TranscriptEntry[];

export type TranscriptEntry = MessageEntry | ToolCallEntry | ToolResultEntry;

interface Entry {
  /** The user's turn, from 1. */
  turn: number;
  /** RFC 3339. */
  timestamp: string;
  /** Set on a subagent's entries: the call that started the subagent. */
  parent_call_id?: string;
}

export interface MessageEntry extends Entry {
  role: "user" | "assistant" | "system" | "tool" | "error";
  content: string;
}

export interface ToolCallEntry extends Entry {
  role: "tool_call";
  tool_call: ToolCall;
}

export interface ToolResultEntry extends Entry {
  role: "tool_result";
  tool_result: { call_id: string; status: "success" | "error"; content: unknown; duration_ms: number };
}

export interface ToolCall {
  id: string;
  /** An MCP tool is `mcp__<server>__<tool>` on every engine. */
  name: string;
  arguments: Record<string, unknown>;
}

export function toolCalls(transcript: Transcript): ToolCallEntry[] {
  return transcript.filter((entry) => entry.role === "tool_call");
}

export function mcpToolName(server: string, tool: string): string {
  return `mcp__${server}__${tool}`;
}

/** What the user said, without the prompts that the agent gave its subagents. */
export function userMessages(transcript: Transcript): string[] {
  return transcript.flatMap((entry) => (entry.role === "user" && !entry.parent_call_id ? entry.content : []));
}
