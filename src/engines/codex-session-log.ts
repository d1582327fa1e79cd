import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { type Content, textOf } from "../model/wire.js";
import { type CodexTokens, SHELL, usageOf } from "./codex-events.js";
import type { Turn } from "./description.js";
import type { AgentEvent } from "./types.js";
import { parseObject } from "./user-files.js";

/** The fields that are read, of every kind of record. */
interface LogRecord {
  timestamp?: string;
  payload?: {
    type?: string;
    name?: string;
    call_id?: string;
    arguments?: string;
    input?: string;
    output?: Content;
    item?: { aggregated_output?: string; exit_code?: number };
    turn_token_usage?: CodexTokens;
  };
}

/** What a command that the sandbox stopped says, on Linux and on macOS. */
const STOPPED = /read-only file system|operation not permitted/i;
const DENIED: AgentEvent = { type: "denied", tool: SHELL };

/**
 * Adds what Codex has in its session's log but not in its events: the tokens of a turn that was cut short, and
 * the commands that its sandbox stopped, for which there is no event at all if they end quickly.
 */
export async function readSessionLog(file: string, turn: Turn, sandboxed: boolean): Promise<void> {
  let stopped: AgentEvent[] = [];
  let tokens: CodexTokens | undefined;
  let hadEvent = false;
  const commands = new Map<string | undefined, LogRecord>();
  for await (const line of createInterface({ input: createReadStream(file) })) {
    const record: LogRecord = parseObject(line);
    const { type, name, call_id, output, item, turn_token_usage } = record.payload ?? {};
    if (type === "task_started") [stopped, tokens] = [[], undefined];
    tokens = turn_token_usage ?? tokens;
    if (name === "exec_command" || name === "exec") {
      commands.set(call_id, record);
      hadEvent = false;
    }
    if (STOPPED.test(item?.aggregated_output ?? "")) {
      hadEvent = true;
      if (item?.exit_code) stopped.push(DENIED);
    }
    const call = commands.get(call_id);
    if (call && !hadEvent && STOPPED.test(textOf(output))) stopped.push(...lostCommand(call, record), DENIED);
  }
  if (sandboxed) for (const event of stopped) turn.emit(event);
  if (tokens && !turn.end) turn.emit({ type: "usage", usage: usageOf(tokens) });
}

function lostCommand(call: LogRecord, result: LogRecord): AgentEvent[] {
  const { call_id: id = "", input, arguments: json = "" } = call.payload ?? {};
  const [from, to] = [call, result].map(({ timestamp = "" }) => Date.parse(timestamp) || undefined);
  return [
    { type: "tool_call", call: { id, name: SHELL, arguments: { command: input ?? parseObject(json).cmd } }, at: from },
    { type: "tool_result", callId: id, isError: true, content: textOf(result.payload?.output), at: to },
  ];
}
