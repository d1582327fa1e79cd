import type { Values } from "../../json/values.js";
import { mcpToolName, type ToolCall } from "../../results/transcript.js";
import { outputText, type ToolOutput } from "../tool-output.js";
import type { AgentEvent } from "../types.js";
import { asObject, parseObject } from "../user-files.js";
import { SHELL } from "./events.js";

/** What Codex logs of a call that it carried out. The fields that are read, of every kind of item. */
export interface LoggedItem {
  type: string;
  id: string;
  status?: string;
  command?: string[];
  aggregated_output?: string;
  exit_code?: number;
  server?: string;
  tool?: string;
  result?: { content?: ToolOutput; structuredContent?: unknown };
  error?: { message?: string };
  changes?: Record<string, { type: string }>;
  content?: { text?: string }[];
  phase?: string;
  agent_thread_id?: string;
  receiver_thread_ids?: string[];
}

/** A call as the model, or its script, made it. */
export interface LoggedCall {
  id: string;
  name: string;
  namespace?: string | null;
  /** JSON, or for a tool that takes free text, `input`. */
  arguments?: string | Values;
  input?: string;
  script?: string;
  item?: LoggedItem;
  at?: number;
  /** What the caller got back, if anything yet. */
  reply?: { at?: number; text: string; exitCode?: number; failed?: boolean };
}

export interface CallSetting {
  /** What Codex puts before a command. */
  shell: string[];
  sandboxed: boolean;
  /** Codex respells the names of MCP tools for its model. This undoes that. */
  mcpName(spelled: string): string;
}

type Described = Omit<ToolCall, "id"> & { content?: string };

/** What a command that the sandbox stopped says, on Linux and on macOS. */
const STOPPED = /read-only file system|operation not permitted/i;
const REJECTED = /^(?:\w+ failed: .*\bRejected\(|patch rejected)/;

/** The tools whose name or arguments in a transcript are those of Codex's events, not the model's. */
const TOOLS: Record<string, (args: Values, call: LoggedCall, setting: CallSetting) => Described> = {
  exec_command: ({ cmd, workdir }, { item }, { shell }) => ({
    name: SHELL,
    arguments: {
      command: (item?.command ?? [...shell, String(cmd ?? "")]).map(quoted).join(" "),
      cmd,
      ...(workdir ? { workdir } : {}),
    },
    content: item?.aggregated_output,
  }),
  apply_patch: ({ input, cmd }, { item }) => ({
    name: "file_change",
    arguments: {
      changes: Object.entries(item?.changes ?? {}).map(([path, { type }]) => ({ path, kind: type })),
      patch: input ?? cmd,
    },
    content: item?.status,
  }),
  spawn_agent: (args) => ({ name: "spawn_agent", arguments: { prompt: args.message, ...args } }),
  wait_agent: (args) => ({ name: "wait", arguments: args }),
};

/** The tool that an item stands for, whatever was called: a command that is a patch is applied as one. */
const TOOL_OF_ITEM: Record<string, string> = { CommandExecution: "exec_command", FileChange: "apply_patch" };

/** A call, and if it has ended, its result. */
export function callEvents(call: LoggedCall, setting: CallSetting): AgentEvent[] {
  const { id, at, item, reply, script } = call;
  const { content = reply?.text ?? "", ...described } = describe(call, setting);
  const made: AgentEvent = { type: "tool_call", at, call: { id, ...described, ...(script && { script }) } };
  if (!reply && !item) return [made];
  const exitCode = item?.exit_code ?? reply?.exitCode;
  const refused = item ? item.status === "declined" : REJECTED.test(content);
  const isError = refused || Boolean(exitCode) || item?.status === "failed" || Boolean(reply?.failed);
  const denied = refused || (setting.sandboxed && Boolean(exitCode) && STOPPED.test(content));
  return [
    made,
    { type: "tool_result", at: reply?.at, callId: id, isError, content },
    ...(denied ? [{ type: "denied", tool: described.name } as const] : []),
  ];
}

function describe(call: LoggedCall, setting: CallSetting): Described {
  const { name, namespace, item, input } = call;
  const given = typeof call.arguments === "string" ? parseObject(call.arguments) : asObject(call.arguments);
  const args = input === undefined ? given : { input };
  if (item?.type === "McpToolCall") {
    const output = outputText(item.result?.content) || JSON.stringify(item.result?.structuredContent ?? undefined);
    const content = item.error?.message ?? output;
    return { name: mcpToolName(item.server ?? "", item.tool ?? ""), arguments: args, content };
  }
  if (namespace?.startsWith("mcp__")) return { name: setting.mcpName(`${namespace}__${name}`), arguments: args };
  const tool = TOOL_OF_ITEM[item?.type ?? ""] ?? name;
  return (Object.hasOwn(TOOLS, tool) && TOOLS[tool]?.(args, call, setting)) || { name, arguments: args };
}

/** A word as Codex's events quote it: each stretch in whichever quotes reach further. */
function quoted(word: string): string {
  const parts: string[] = [];
  for (let rest = word; rest !== ""; ) {
    const [single = "", double = ""] = [/^\^?[^'^\\]*/, /^[^`$!^]*/].map((fits) => fits.exec(rest)?.[0]);
    if (double.length > single.length) parts.push(`"${double.replace(/["\\]/g, "\\$&")}"`);
    else parts.push(/^[\w+./:@\]-]+$/.test(single) ? single : `'${single}'`);
    rest = rest.slice(Math.max(single.length, double.length));
  }
  return parts.join("") || "''";
}
