import * as z from "zod";
import { openEnum, storedObject } from "./schema/fields.js";

const entry = {
  /** The user's turn, from 1. */
  turn: z.number(),
  /** RFC 3339. */
  timestamp: z.string(),
  /** Set on a subagent's entries: the call that started the subagent. */
  parent_call_id: z.string().optional(),
};

const toolCall = storedObject({
  id: z.string(),
  /** An MCP tool is `mcp__<server>__<tool>` on every engine. */
  name: z.string(),
  arguments: z.record(z.string(), z.unknown()),
});

const messageEntry = storedObject({
  role: z.enum(["user", "assistant", "system", "tool", "error"]),
  content: z.string(),
  ...entry,
});

const toolCallEntry = storedObject({ role: z.literal("tool_call"), tool_call: toolCall, ...entry });

const toolResultEntry = storedObject({
  role: z.literal("tool_result"),
  tool_result: storedObject({
    call_id: z.string(),
    status: openEnum(["success", "error"]),
    content: z.unknown().optional(),
    duration_ms: z.number(),
  }),
  ...entry,
});

/** `outputs/transcript.json`. */
export const transcriptSchema = z.array(z.discriminatedUnion("role", [messageEntry, toolCallEntry, toolResultEntry]));

/** What the agent did, in one engine-neutral form. */
export type Transcript = z.infer<typeof transcriptSchema>;
export type TranscriptEntry = Transcript[number];
export type MessageEntry = z.infer<typeof messageEntry>;
export type ToolCallEntry = z.infer<typeof toolCallEntry>;
export type ToolResultEntry = z.infer<typeof toolResultEntry>;
export type ToolCall = z.infer<typeof toolCall>;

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
