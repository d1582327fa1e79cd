import { modelFailure } from "../model/failure.js";
import type { Usage } from "../results/types.js";
import { addUsage } from "../results/usage.js";
import type { Turn } from "./description.js";
import { engineFailure } from "./failures.js";
import { mcpNamer } from "./mcp-names.js";
import type { SessionContext } from "./types.js";

/** The fields that are read, of every kind of part. */
interface Part {
  text?: string;
  tool?: string;
  callID?: string;
  state?: {
    status: string;
    input?: Record<string, unknown>;
    output?: string;
    error?: string;
    metadata?: { exit?: number | null };
    time?: { start?: number; end?: number };
  };
  reason?: string;
  cost?: number;
  tokens?: { input?: number; output?: number; reasoning?: number; cache?: { read?: number; write?: number } };
}

interface OpenCodeEvent {
  type: string;
  sessionID?: string;
  part?: Part;
  error?: { name?: string; data?: { message?: string; statusCode?: number } };
}

const REFUSED = /^The user (rejected permission|has specified a rule)/;

/** Reads `opencode run --format json`, which has no first or last event, and reports a call only once it has ended. */
export function openCodeReader(turn: Turn, { mcp }: SessionContext): (event: OpenCodeEvent) => void {
  const toolName = mcpNamer(mcp, (server) => `${server}_`);
  const steps: Usage[] = [];
  let ready = false;

  const handlers: Record<string, (part: Part, event: OpenCodeEvent) => void> = {
    step_start() {
      if (!ready) turn.emit({ type: "ready" });
      ready = true;
      turn.end = undefined;
    },
    text({ text }) {
      if (!text) return;
      turn.text = text;
      turn.emit({ type: "message", role: "assistant", text, joint: "" });
    },
    tool_use({ tool = "", callID: callId = "", state }) {
      const { status, input = {}, output = "", error, metadata, time } = state ?? {};
      const name = toolName(tool);
      const isError = status === "error" || tool === "invalid" || Boolean(metadata?.exit);
      turn.emit({ type: "tool_call", call: { id: callId, name, arguments: input }, at: time?.start });
      turn.emit({ type: "tool_result", callId, isError, content: error ?? output, at: time?.end });
      if (REFUSED.test(error ?? "")) turn.emit({ type: "denied", tool: name });
      if (tool === "skill" && !isError) turn.emit({ type: "skill", name: String(input.name) });
    },
    step_finish({ cost, tokens: { input = 0, output = 0, reasoning = 0, cache: { read = 0, write = 0 } = {} } = {} }) {
      steps.push({
        input_tokens: input + read + write,
        output_tokens: output + reasoning,
        cache_read_tokens: read,
        cache_write_tokens: write,
        // Zero is what it reports for a model whose price it does not know.
        cost_usd: cost || undefined,
      });
      turn.emit({ type: "usage", usage: addUsage(steps) });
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
    handlers[event.type]?.(event.part ?? {}, event);
  };
}
