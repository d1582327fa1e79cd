import { rmSync } from "node:fs";
import type { Values } from "../../base/json/values.js";
import { ASK_DOCTOR, modelFailure } from "../../model/failure.js";
import type { Exit } from "../../play/workspace/types.js";
import type { TrialError } from "../../store/results/trial-error.js";
import type { Usage } from "../../store/results/types.js";
import type { TurnReader, TurnState } from "../description.js";
import { engineFailure, haltFailure, noModelFailure, serverFailure } from "../failures.js";
import { findSkillWithoutHeader } from "../skill-header.js";
import type { AgentEvent, SessionContext } from "../types.js";
import { readUserText } from "../user-files.js";
import type { Retell } from "./session-log.js";
import { takeFilterFailure } from "./telemetry.js";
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
  stats?: Tokens & { models?: Record<string, Tokens> };
}

type Tokens = Partial<Record<"total_tokens" | "input_tokens" | "output_tokens" | "cached", number>>;

/** `output_tokens` leaves out thinking tokens, but `total_tokens` includes them. */
function readUsage({ total_tokens = 0, input_tokens = 0, output_tokens = 0, cached = 0 }: Tokens): Usage {
  return {
    input_tokens,
    output_tokens: Math.max(output_tokens, total_tokens - input_tokens),
    cache_read_tokens: cached,
  };
}

const API_ERROR = /\[API Error: ([\s\S]*)\]/;
const RETRY = /^\[(\S+)\] \[\w+\] (Attempt \d+ failed.*)$/gm;
const HALTS = /^(Loop detected|Maximum session turns)/;
const NOT_SIGNED_IN = 41;

/**
 * Reads `gemini --output-format stream-json`. Its tool results are display text, which `retell` replaces with
 * what the model got. Only the debug log tells of a dead server, or of a request that is being retried.
 */
export function readGeminiTurn(
  turn: TurnState,
  context: SessionContext,
  { debugLog, telemetry }: Record<"debugLog" | "telemetry", string>,
  retell: Retell,
): TurnReader<GeminiEvent> {
  const { mcp } = context;
  const printed: AgentEvent[] = [];
  const calls = new Map<string, { name: string; skill: unknown }>();
  let answeredBy: string[] = [];
  let lastError = "";
  let finalError = "";
  let continuesReply = false;
  /** Why the turn is unfinished if it ends now. Gemini CLI reports success also when it has stopped the agent. */
  let halt: string | undefined;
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
      halt = undefined;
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
      halt = error?.type === "stop_execution" ? error.message : undefined;
      emit({ type: "tool_result", callId, isError, content: error?.message ?? output });
      if (error?.type === "policy_violation") emit({ type: "denied", tool: name });
      if (typeof skill === "string" && !isError) turn.emit({ type: "skill", name: skill });
    },
    error({ severity, message = "" }) {
      lastError = message;
      if (HALTS.test(message)) halt = message;
      if (severity !== "error") turn.emit({ type: "warning", message: `Gemini CLI said: ${message}` });
    },
    result({ status, error, stats = {} }) {
      const byModel = Object.entries(stats.models ?? {}).map(([name, used]) => ({
        model: name.replace(/-customtools$/, ""),
        usage: readUsage(used),
      }));
      emit({ type: "usage", usage: readUsage(stats), byModel: byModel.length > 0 ? byModel : undefined });
      finalError = error?.message ?? "";
      answeredBy = Object.entries(stats.models ?? {}).flatMap(([name, used]) => (used.total_tokens ? name : []));
      turn.end = "result";
      const answered = printed.some(({ type }) => type === "message" || type === "tool_call");
      if (error?.type === "FatalInputError") turn.failure = noModelFailure(error.message ?? "");
      else if (error) turn.failure = engineFailure(`the CLI reported an error: ${error.message}`);
      else if (status === "error") turn.failure = modelFailure({ message: lastError });
      else if (halt) turn.failure = haltFailure(halt);
      else if (!answered) turn.failure = noModelFailure(lastError);
    },
  };
  return {
    read: (event) => handlers[event.type]?.(event),
    // Gemini CLI prints no list of skills, and silently skips one that lacks a name or a description.
    diagnose: (exit) =>
      findDeadServer(debugLog, context) ?? findRequestFailure(exit, finalError) ?? findSkillWithoutHeader(context),
    async findRetry() {
      const [, time = "", message] = [...readUserText(debugLog).matchAll(RETRY)].at(-1) ?? [];
      const lastAnswer = printed.findLast(({ type }) => type !== "ready" && type !== "usage")?.at ?? 0;
      return message && Date.parse(time) >= lastAnswer ? modelFailure({ message }) : undefined;
    },
    async finish() {
      rmSync(debugLog, { force: true });
      turn.loggedFailure = takeFilterFailure(telemetry);
      await retell(turn, printed, answeredBy);
    },
  };
}

function findDeadServer(debugLog: string, { mcp }: SessionContext): TrialError | undefined {
  const log = readUserText(debugLog);
  const down = mcp.find(({ name }) => log.includes(`[MCP error] Error during discovery for MCP server '${name}'`));
  return down && serverFailure(down.name, `the CLI could not connect to it. ${ASK_DOCTOR}`);
}

/** Classifies a failed model request. The last event has the message, but only stderr has the HTTP status. */
function findRequestFailure({ exitCode, stderr }: Exit, error: string): TrialError | undefined {
  if (exitCode === NOT_SIGNED_IN) return modelFailure({ message: stderr.trim().split("\n").at(-1) ?? "", status: 401 });
  const message = API_ERROR.exec(error)?.[1];
  if (message === undefined) return undefined;
  const statuses = [...stderr.matchAll(/^ +(?:status|code): (\d{3}),?$/gm)];
  return modelFailure({ message, status: Number(statuses.at(-1)?.[1]) || undefined });
}
