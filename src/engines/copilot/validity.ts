import { basename, dirname } from "node:path";
import { modelFailure } from "../../model/failure.js";
import { switchWarning } from "../../model/switch.js";
import type { TrialError } from "../../results/trial-error.js";
import type { TurnState } from "../description.js";
import { engineFailure, noModelFailure, unconnectedServerFailure, unlistedSkillFailure } from "../failures.js";
import type { SessionContext } from "../types.js";

interface Server {
  status?: string;
  error?: string;
}

/** The fields that skill-up reads, from all kinds of event. */
interface Data extends Server {
  serverName?: string;
  servers?: (Server & { name: string })[];
  skills?: { name: string; path?: string; enabled?: boolean }[];
  model?: string;
  message?: string;
  errorType?: string;
  errorMessage?: string;
  statusCode?: number;
}

interface CopilotEvent {
  type: string;
  agentId?: string;
  exitCode?: number;
  data?: Data;
}

/** Checks that Copilot loaded its skills and servers, and that a model answered. */
export function copilotWatcher(turn: TurnState, context: SessionContext): (event: CopilotEvent) => void {
  const servers = new Map<string | undefined, Server>();
  let skills: Data["skills"];
  let model: string | undefined;
  let started = false;
  let answered = false;
  let lastInfo = "";

  const handlers: Record<string, (data: Data, event: CopilotEvent) => void> = {
    "session.mcp_server_status_changed": (data) => servers.set(data.serverName, data),
    "session.mcp_servers_loaded"(data) {
      for (const server of data.servers ?? []) servers.set(server.name, server);
    },
    "session.skills_loaded"(data) {
      skills = data.skills;
    },
    "session.info"({ message = "" }) {
      lastInfo = message;
    },
    "model.call_start"(data) {
      if (started) return;
      started = true;
      model = data.model;
      turn.emit({ type: "ready", model });
      turn.failure ??= missingServer(servers, context) ?? missingSkill(skills, context);
    },
    "model.call_failure"({ statusCode: status, errorMessage = "no response" }) {
      turn.retrying = modelFailure({ status, message: errorMessage });
    },
    "assistant.message"(data) {
      answered = true;
      turn.retrying = undefined;
      const warning = model === "auto" ? undefined : switchWarning(model, data.model);
      if (!warning || !data.model) return;
      model = data.model;
      turn.emit({ type: "model_switch", model, warning });
    },
    "session.error"({ message = "", statusCode: status, errorType: code }) {
      const failure = modelFailure({ message, status, code });
      const fromModel = started || failure.kind !== "provider";
      turn.failure ??= fromModel ? failure : engineFailure(`the CLI reported an error: ${message}`);
    },
    result(_, { exitCode }) {
      if (exitCode) turn.failure ??= turn.retrying ?? engineFailure(`the CLI ended with code ${exitCode}: ${lastInfo}`);
      if (!answered) turn.failure ??= turn.retrying ?? noModelFailure(lastInfo);
    },
  };
  // Subagents' events are ignored: their errors go to the main agent, which may recover.
  return (event) => event.agentId ?? handlers[event.type]?.(event.data ?? {}, event);
}

function missingServer(servers: Map<string | undefined, Server>, { mcp }: SessionContext): TrialError | undefined {
  const down = mcp.find(({ name }) => servers.get(name)?.status !== "connected");
  if (!down) return undefined;
  const { status, error } = servers.get(down.name) ?? {};
  return unconnectedServerFailure(down.name, status, error);
}

function missingSkill(listed: Data["skills"] = [], { skills }: SessionContext): TrialError | undefined {
  const folders = listed.flatMap(({ path = "", enabled }) => (enabled === false ? [] : basename(dirname(path))));
  const missing = skills.find(({ dir, discoverable }) => discoverable && !folders.includes(basename(dir)));
  return missing && unlistedSkillFailure(missing);
}
