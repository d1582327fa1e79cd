import { modelFailure } from "../../model/failure.js";
import type { Usage } from "../../results/types.js";
import { addUsage } from "../../results/usage.js";
import type { TurnState } from "../description.js";
import { engineFailure } from "../failures.js";
import { mcpNamer } from "../mcp-names.js";
import type { AgentEvent, SessionContext } from "../types.js";

/** The fields that skill-up reads, from all kinds of part. */
export interface Part {
  /** Ids ascend in the order in which the parts began. */
  id?: string;
  type?: string;
  text?: string;
  time?: { end?: number };
  tool?: string;
  callID?: string;
  state?: {
    status: string;
    input?: Record<string, unknown>;
    output?: string;
    error?: string;
    metadata?: { exit?: number | null; sessionId?: string };
    time?: { start?: number; end?: number };
  };
  reason?: string;
  cost?: number;
  tokens?: { input?: number; output?: number; reasoning?: number; cache?: { read?: number; write?: number } };
}

interface OpenCodeEvent {
  type: string;
  timestamp?: number;
  sessionID?: string;
  part?: Part;
  error?: { name?: string; data?: { message?: string; statusCode?: number } };
}

/** The parts that each turn printed, for `retell.ts`. */
export const partsOfTurn = new WeakMap<TurnState, Part[]>();

const REFUSED = /^The user (rejected permission|has specified a rule)/;

/** Reads `opencode run --format json`, which has no first or last event, and reports a call only once it has ended. */
export function openCodeReader(turn: TurnState, context: SessionContext): (event: OpenCodeEvent) => void {
  const parts: Part[] = [];
  partsOfTurn.set(turn, parts);
  const emitPart = partReader(context, new Map(), (event) => turn.emit(event));
  const readPart = (part: Part): void => {
    parts.push(part);
    emitPart(part);
  };
  let ready = false;

  const handlers: Record<string, (part: Part, event: OpenCodeEvent) => void> = {
    step_start(part) {
      if (!ready) turn.emit({ type: "ready" });
      ready = true;
      readPart({ ...part, type: "step-start" });
      turn.end = undefined;
    },
    text(part) {
      turn.text = part.text || turn.text;
      readPart({ ...part, type: "text" });
    },
    tool_use: (part) => readPart({ ...part, type: "tool" }),
    step_finish(part) {
      readPart({ ...part, type: "step-finish" });
      turn.end = "step";
    },
    error(_, { error: { name = "", data } = {} }) {
      const message = data?.message ?? name;
      turn.failure = /^(API|ProviderAuth)Error$/.test(name)
        ? modelFailure({ message, status: name === "ProviderAuthError" ? 401 : data?.statusCode })
        : engineFailure(`the CLI reported an error: ${message}`);
      turn.end = "result";
    },
  };
  return (event) => {
    turn.sessionId ??= event.sessionID;
    turn.answeredAt = event.timestamp;
    handlers[event.type]?.(event.part ?? {}, event);
  };
}

/** Makes events of the parts of one session's replies, and notes in `subagents` the sessions that its calls start. */
export function partReader(
  { mcp }: SessionContext,
  subagents: Map<string, string>,
  emit: (event: AgentEvent) => void,
): (part: Part) => void {
  const toolName = mcpNamer(mcp, (server) => `${server}_`);
  const steps: Usage[] = [];
  // A reply may have text after a call, so a new reply starts only at the next step.
  let stepHasCall = false;
  let continues = true;
  const handlers: Record<string, (part: Part) => void> = {
    // Done at the start of a step, because a step whose stream broke has no "step-finish".
    "step-start"() {
      if (stepHasCall) continues = false;
      stepHasCall = false;
    },
    text({ text, time }) {
      if (!text) return;
      emit({ type: "message", role: "assistant", text, joint: continues ? "" : undefined, at: time?.end });
      continues = true;
    },
    tool({ tool = "", callID: callId = "", state }) {
      const { status, input = {}, output = "", error, metadata, time } = state ?? {};
      stepHasCall = true;
      // OpenCode turns a call that it cannot make into a call of "invalid", and keeps only the original tool's name.
      const isInvalid = tool === "invalid";
      const name = toolName(isInvalid ? String(input.tool ?? tool) : tool);
      const isError = status === "error" || isInvalid || Boolean(metadata?.exit);
      emit({ type: "tool_call", call: { id: callId, name, arguments: isInvalid ? {} : input }, at: time?.start });
      emit({ type: "tool_result", callId, isError, content: error ?? output, at: time?.end });
      if (REFUSED.test(error ?? "")) emit({ type: "denied", tool: name });
      if (tool === "skill" && !isError) emit({ type: "skill", name: String(input.name) });
      if (tool === "task" && metadata?.sessionId) subagents.set(metadata.sessionId, callId);
    },
    "step-finish"({ cost, tokens = {} }) {
      const { input = 0, output = 0, reasoning = 0, cache: { read = 0, write = 0 } = {} } = tokens;
      steps.push({
        input_tokens: input + read + write,
        output_tokens: output + reasoning,
        cache_read_tokens: read,
        cache_write_tokens: write,
        // OpenCode reports zero for a model whose price it does not know.
        cost_usd: cost || undefined,
      });
      emit({ type: "usage", usage: addUsage(steps) });
    },
  };
  return (part) => handlers[part.type ?? ""]?.(part);
}
