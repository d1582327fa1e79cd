import { basename, dirname } from "node:path";
import { isValues } from "../../base/json/values.js";
import { modelFailure } from "../../model/failure.js";
import { switchWarning } from "../../model/switch.js";
import { mcpToolName } from "../../store/results/transcript.js";
import type { TrialError } from "../../store/results/trial-error.js";
import type { TurnReader, TurnState } from "../description.js";
import {
  engineFailure,
  haltFailure,
  noModelFailure,
  skillFailure,
  unconnectedServerFailure,
  unlistedSkillFailure,
} from "../failures.js";
import { listManualSkills } from "../skill-header.js";
import { outputText, type ToolOutput } from "../tool-output.js";
import type { SessionContext } from "../types.js";

interface ToolRequest {
  toolCallId: string;
  name: string;
  /** Text, for a tool that takes no JSON. */
  arguments?: unknown;
  mcpServerName?: string;
  mcpToolName?: string;
}

interface Server {
  status?: string;
  error?: string;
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
  /** Text, for a server. */
  error?: string | { message?: string; code?: string };
  status?: string;
  shellExecution?: { exitCode?: number };
  serverName?: string;
  servers?: (Server & { name: string })[];
  skills?: { name: string; path?: string; enabled?: boolean }[];
  model?: string;
  message?: string;
  errorType?: string;
  warningType?: string;
  errorMessage?: string;
  statusCode?: number;
}

interface CopilotEvent {
  type: string;
  /** Set on a subagent's events. */
  agentId?: string;
  sessionId?: string;
  exitCode?: number;
  data?: Data;
}

/** Reads `copilot --output-format json`. At a provider of the user's own, it names the model that it asked for. */
export function readCopilotTurn(
  turn: TurnState,
  context: SessionContext,
  prompt: string,
  isOwnProvider: boolean,
): TurnReader<CopilotEvent> {
  const calls = new Map<string, { name: string; skill: unknown }>();
  /** The call that started each subagent. */
  const parents = new Map<string | undefined, string | undefined>();
  /** For the agent and each subagent, text that has been streamed but is in no message yet. */
  const streamed = new Map<string | undefined, string>();
  /** The agent or subagents whose latest reply hit the token limit. */
  const unfinished = new Set<string | undefined>();
  const servers = new Map<string | undefined, Server>();
  let skills: Data["skills"];
  let model: string | undefined;
  let started = false;
  let answered = false;
  let lastInfo = "";

  const noteAnswer = (answering: string | undefined): void => {
    answered = true;
    turn.retrying = undefined;
    const warning = model === "auto" ? undefined : switchWarning(model, answering);
    if (!warning || !answering) return;
    model = answering;
    turn.emit({ type: "model_switch", model, warning });
  };

  const say = (text: string, parentCallId: string | undefined, continues: boolean): void => {
    turn.emit({ type: "message", role: "assistant", text, parentCallId, ...(continues && { joint: "" }) });
    if (!parentCallId) turn.text = (continues ? turn.text : "") + text;
  };

  const handlers: Record<string, (data: Data, parentCallId: string | undefined, event: CopilotEvent) => void> = {
    "subagent.started": ({ toolCallId }, _, { agentId }) => parents.set(agentId, toolCallId),
    "assistant.message_delta": ({ deltaContent = "" }, parent) =>
      streamed.set(parent, (streamed.get(parent) ?? "") + deltaContent),
    "session.mcp_server_status_changed": ({ serverName, status, error }) =>
      servers.set(serverName, { status, error: typeof error === "string" ? error : undefined }),
    "session.mcp_servers_loaded"(data) {
      for (const server of data.servers ?? []) servers.set(server.name, server);
    },
    "session.skills_loaded"(data) {
      skills = data.skills;
    },
    "session.info"({ message = "" }) {
      lastInfo = message;
    },
    "session.warning"({ warningType, message = "" }) {
      if (warningType === "background_task_wait_timeout") turn.failure ??= haltFailure(message);
    },
    "session.error"({ message = "", statusCode: status, errorType: code }) {
      const failure = modelFailure({ message, status, code });
      const fromModel = started || failure.kind !== "provider";
      turn.failure ??= fromModel ? failure : engineFailure(`the CLI reported an error: ${message}`);
    },
    "model.call_start"(data, parent, { agentId }) {
      // Copilot drops a reply whose stream broke.
      streamed.delete(parent);
      if (started || agentId) return;
      started = true;
      model = data.model;
      turn.emit({ type: "ready", model: isOwnProvider ? undefined : model });
      turn.failure ??=
        findMissingServer(servers, context) ?? findMissingSkill(skills, context) ?? findManualSkill(context, prompt);
    },
    "model.call_failure"({ statusCode: status, errorMessage = "no response" }, parent, { agentId }) {
      streamed.delete(parent);
      if (!agentId) turn.retrying = modelFailure({ status, message: errorMessage });
    },
    "assistant.message"({ content, toolRequests = [], chunkIndex = 0, model: answering }, parentCallId, { agentId }) {
      streamed.delete(parentCallId);
      const continues = unfinished.delete(parentCallId) || chunkIndex > 0;
      if (content) say(content, parentCallId, continues);
      for (const { toolCallId: id, arguments: input = {}, ...tool } of toolRequests) {
        const name = tool.mcpServerName ? mcpToolName(tool.mcpServerName, tool.mcpToolName ?? tool.name) : tool.name;
        const args = isValues(input) ? input : { input };
        calls.set(id, { name, skill: name === "skill" ? args.skill : undefined });
        turn.emit({ type: "tool_call", call: { id, name, arguments: args }, parentCallId });
      }
      if (!agentId) noteAnswer(answering);
    },
    // Copilot prints no message for a reply that hit the token limit, but asks the model to continue it.
    "assistant.turn_end"(_, parent) {
      const text = streamed.get(parent);
      if (!streamed.delete(parent) || !text) return;
      say(text, parent, unfinished.has(parent));
      unfinished.add(parent);
    },
    "tool.execution_complete"(
      { toolCallId: callId = "", success, result, error: failure, shellExecution },
      parentCallId,
    ) {
      const error = typeof failure === "object" ? failure : undefined;
      const { name = "unknown", skill } = calls.get(callId) ?? {};
      const isError = !success || Boolean(shellExecution?.exitCode);
      const output = name.startsWith("mcp__") ? (result?.contents ?? result?.content) : result?.content;
      turn.emit({ type: "tool_result", callId, isError, content: error?.message ?? outputText(output), parentCallId });
      if (error?.code === "denied" || error?.code === "rejected") turn.emit({ type: "denied", tool: name });
      if (typeof skill !== "string" || isError) return;
      // Copilot takes a name in any case, and answers with the skill's own.
      const loaded = /^Skill "(.+?)" loaded/.exec(outputText(output))?.[1];
      turn.emit({ type: "skill", name: loaded ?? skill, parentCallId });
    },
    result(_data, _parent, { sessionId, exitCode }) {
      turn.sessionId = sessionId;
      turn.end = "result";
      if (exitCode) turn.failure ??= turn.retrying ?? engineFailure(`the CLI ended with code ${exitCode}: ${lastInfo}`);
      if (!answered) turn.failure ??= turn.retrying ?? noModelFailure(lastInfo);
    },
  };
  return {
    read(event) {
      const { type, agentId, data = {} } = event;
      // A subagent's errors go to the main agent, which may recover.
      if (agentId && type.startsWith("session.")) return;
      if (type.startsWith("model.call_") || type.endsWith("_delta")) turn.replying = type.endsWith("_delta");
      handlers[type]?.(data, data.parentToolCallId ?? (agentId && parents.get(agentId)), event);
    },
    diagnose({ exitCode, stderr }) {
      const message = /^.*(No authentication information|Authentication (failed|token)).*$/im.exec(stderr)?.[0];
      return exitCode !== 0 && !turn.end && message ? modelFailure({ message, status: 401 }) : undefined;
    },
  };
}

function findMissingServer(servers: Map<string | undefined, Server>, { mcp }: SessionContext): TrialError | undefined {
  const down = mcp.find(({ name }) => servers.get(name)?.status !== "connected");
  if (!down) return undefined;
  const { status, error } = servers.get(down.name) ?? {};
  return unconnectedServerFailure(down.name, status, error);
}

function findMissingSkill(listed: Data["skills"] = [], { skills }: SessionContext): TrialError | undefined {
  const folders = listed.flatMap(({ path = "", enabled }) => (enabled === false ? [] : basename(dirname(path))));
  const missing = skills.find(({ dir, discoverable }) => discoverable && !folders.includes(basename(dir)));
  return missing && unlistedSkillFailure(missing);
}

/** Copilot hides such a skill from its model, and takes `/name` for a call only in its interactive mode. */
function findManualSkill(context: SessionContext, prompt: string): TrialError | undefined {
  const manual = listManualSkills(context);
  const words: string[] = prompt.match(/[\w:-]*\w/g) ?? [];
  const needed = manual.find(
    ({ source }) => manual.length === context.skills.length || source.names.some((name) => words.includes(name)),
  );
  const reason = "it has disable-model-invocation, and Copilot takes such a skill only from a user at its own prompt";
  return needed && skillFailure(needed, reason);
}
