import { messageOf } from "../input/problems.js";
import { TrialError } from "../results/trial-error.js";
import type { Workspace } from "../workspace/types.js";
import { type Connection, connect, type Target } from "./client.js";
import { hostPaths } from "./host-paths.js";
import type { McpConnection } from "./types.js";

/** As long as the agent CLIs wait. */
const HANDSHAKE_SECONDS = 30;

/** Connects the runner itself to one of an attempt's servers. A stdio one runs in the workspace, and in its sandbox. */
export async function connectIn(
  workspace: Workspace,
  server: McpConnection,
  signal: AbortSignal | undefined,
): Promise<Connection> {
  try {
    return await connect(targetIn(workspace, server), { signal, timeoutSeconds: HANDSHAKE_SECONDS });
  } catch (error) {
    signal?.throwIfAborted();
    throw new TrialError("mcp_unavailable", `MCP server "${server.name}" did not connect: ${messageOf(error)}`);
  }
}

function targetIn(workspace: Workspace, server: McpConnection): Target {
  if (server.type === "http") return server;
  const expose = hostPaths(server, workspace).map((path) => ({ path }));
  const { file, ...launch } = workspace.resident({ file: server.command, args: server.args, env: server.env, expose });
  return { command: file, ...launch };
}
