import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { readErrorMessage } from "../base/errors/problems.js";
import type { Workspace } from "../play/workspace/types.js";
import { ServerUnavailable } from "../store/results/trial-error.js";
import { type Connection, connect, listAllTools, type ServerAddress } from "./client.js";
import { ServerError } from "./client-error.js";
import { hostPaths } from "./host-paths.js";
import type { McpConnection } from "./types.js";

/** As long as the agent CLIs wait. */
export const HANDSHAKE_SECONDS = 30;
const PROBE_SECONDS = 5;

/** Connects the runner itself to one of an attempt's servers. A stdio one runs in the workspace, and in its sandbox. */
export async function connectFromWorkspace(
  workspace: Workspace,
  server: McpConnection,
  signal: AbortSignal | undefined,
): Promise<Connection> {
  try {
    return await connect(resolveServerAddress(workspace, server), { signal, timeoutSeconds: HANDSHAKE_SECONDS });
  } catch (error) {
    signal?.throwIfAborted();
    throw new ServerUnavailable(server.name, readErrorMessage(error));
  }
}

/** What a model is told of a server with no call. */
export async function describeServer(
  workspace: Workspace,
  server: McpConnection,
  signal: AbortSignal,
): Promise<{ instructions: string | undefined; tools: Tool[] }> {
  const { client, explain, close } = await connectFromWorkspace(workspace, server, signal);
  try {
    const tools = client.getServerCapabilities()?.tools ? await listAllTools(client, { signal }) : [];
    return { instructions: client.getInstructions(), tools };
  } catch (error) {
    signal.throwIfAborted();
    throw new ServerUnavailable(server.name, readErrorMessage(explain(error)));
  } finally {
    await close();
  }
}

/** Starts a failed server once more to get its error, because agent CLIs do not show a server's stderr. */
export async function whyUnavailable(
  workspace: Workspace,
  server: McpConnection,
  signal: AbortSignal | undefined,
): Promise<ServerUnavailable | undefined> {
  try {
    await (await connect(resolveServerAddress(workspace, server), { signal, timeoutSeconds: PROBE_SECONDS })).close();
    return undefined;
  } catch (error) {
    // The CLI waited longer than this probe does, so for a slow server the CLI's own error is kept.
    if (signal?.aborted || (error instanceof ServerError && error.kind === "timeout")) return undefined;
    return new ServerUnavailable(server.name, readErrorMessage(error));
  }
}

export function resolveServerAddress(workspace: Workspace, server: McpConnection): ServerAddress {
  if (server.type === "http") return server;
  const expose = hostPaths(server, workspace).map((path) => ({ path }));
  const { file, ...launch } = workspace.resident({ file: server.command, args: server.args, env: server.env, expose });
  return { command: file, ...launch };
}
