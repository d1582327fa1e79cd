import { isDeepStrictEqual } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import {
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Prompt,
  type Resource,
  type ResourceTemplate,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import packageJson from "../../package.json" with { type: "json" };
import { readErrorMessage, UsageError } from "../base/errors/problems.js";
import { createRedactor } from "../base/secrets/redactor.js";
import { oneLine, printable } from "../base/text/printable.js";
import { MAX_DELAY_MS } from "../base/time/deadline.js";
import { ServerError } from "./client-error.js";
import type { Link, OnLost } from "./client-link.js";
import { describeTarget, type ServerAddress, targetSecrets } from "./client-target.js";

export type { ServerAddress };

export interface Connection {
  /** Its requests take the connection's timeout unless they give their own, never the SDK's 60 s. */
  client: Client;
  /** A `ServerError` that says what became of the server; the server's own `McpError` is returned as it is. */
  explain(error: unknown): Error;
  /** Whether the connection is over for good. */
  isLost(): boolean;
  /** Ends the server, if we started it, and all that it started. Safe to call twice. */
  close(): Promise<void>;
}

interface ConnectOptions {
  /** Closes the connection, at any time. */
  signal?: AbortSignal;
  /** For the handshake and for each request. Absent or 0 is no limit. */
  timeoutSeconds?: number;
}

const STDERR_LINES = 15;
/** What an HTTP server says to a revision or a method that it does not know. */
const REFUSING_STATUSES = [400, 404];

export function timeoutMs(seconds: number | undefined): number {
  return Math.min(seconds ? seconds * 1000 : MAX_DELAY_MS, MAX_DELAY_MS);
}

/**
 * Connects and performs the handshake. Throws a `ServerError`, a `UsageError` for a bad URL, or the signal's reason.
 */
export async function connect(target: ServerAddress, options: ConnectOptions = {}): Promise<Connection> {
  const openLink = await loadLink(target);
  try {
    return await connectOver(openLink, target, options);
  } catch (refusal) {
    // The stateless revision is tried second, because some older servers exit on any first request but `initialize`.
    if (!(refusal instanceof HandshakeRefused)) throw refusal;
    const { statelessLink } = await import("./client-stateless.js");
    return connectOver((lost) => statelessLink(openLink(lost), target), target, options).catch(() => {
      options.signal?.throwIfAborted();
      throw refusal;
    });
  }
}

/** The server answered `initialize`, with an error. */
class HandshakeRefused extends ServerError {}

async function connectOver(
  openLink: (lost: OnLost) => Link,
  target: ServerAddress,
  { signal: shared, timeoutSeconds }: ConnectOptions,
): Promise<Connection> {
  // A signal of its own, since Node warns of more than ten listeners to one, and a case may have more servers.
  const signal = shared && AbortSignal.any([shared]);
  signal?.throwIfAborted();
  const timeout = timeoutMs(timeoutSeconds);
  const client = new Client({ name: "skill-up", version: packageJson.version });
  const request = client.request.bind(client);
  client.request = (message, schema, options) =>
    whilePending(options?.signal, (own) =>
      request(message, schema, { ...options, signal: own, timeout: options?.timeout ?? timeout }),
    );

  let link: Link | undefined;
  let lost: string | undefined;
  let closing: Promise<void> | undefined;
  const shutDown = async (politely: boolean): Promise<void> => {
    signal?.removeEventListener("abort", abort);
    if (politely) await link?.leave?.();
    await link?.transport.close();
  };
  const end = (reason: string, politely = false): Promise<void> => {
    lost ??= reason;
    closing ??= Promise.resolve().then(() => shutDown(politely));
    return closing;
  };
  const abort = (): void => void end("was stopped");
  const failure = (kind: ServerError["kind"], what: string): ServerError =>
    serverError(kind, target, what, link?.stderr?.() ?? "");
  const explain = (error: unknown): Error => {
    if (error instanceof ServerError) return error;
    if (lost !== undefined) return failure("unavailable", lost);
    const waited = timedOutAfter(error);
    if (waited !== undefined) return failure("timeout", `did not answer within ${waited / 1000} s`);
    return error instanceof McpError ? error : failure("unavailable", transportProblem(error));
  };

  // The SDK's timeout covers `initialize` alone, not opening a socket or the notification that follows.
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    const what = `did not finish the handshake within ${timeoutSeconds} s`;
    timer = setTimeout(() => reject(failure("timeout", what)), timeout);
  });
  try {
    link = openLink((reason) => void end(reason));
    signal?.addEventListener("abort", abort);
    await Promise.race([client.connect(link.transport, { timeout: MAX_DELAY_MS }), late]);
  } catch (error) {
    const explained = explain(error);
    await end("was closed");
    signal?.throwIfAborted();
    const problem =
      explained instanceof ServerError
        ? explained
        : failure("unavailable", `refused the handshake: ${explained.message}`);
    const refused = !(explained instanceof ServerError) || REFUSING_STATUSES.includes(Object(error).code);
    throw refused ? new HandshakeRefused(problem.kind, problem.message) : problem;
  } finally {
    clearTimeout(timer);
  }
  return { client, explain, isLost: () => lost !== undefined, close: () => end("was closed", true) };
}

/** The SDK never stops listening to a request's signal, and on its abort would cancel requests that were answered. */
async function whilePending<T>(signal: AbortSignal | undefined, send: (own: AbortSignal) => Promise<T>): Promise<T> {
  signal?.throwIfAborted();
  const own = new AbortController();
  const abort = (): void => own.abort(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    return await send(own.signal);
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

async function loadLink(target: ServerAddress): Promise<(lost: OnLost) => Link> {
  if ("command" in target) return (await import("./client-stdio.js")).stdioLink.bind(undefined, target);
  const protocol = URL.canParse(target.url) ? new URL(target.url).protocol : "";
  if (/^https?:$/.test(protocol)) return (await import("./client-http.js")).httpLink.bind(undefined, target);
  if (/^wss?:$/.test(protocol)) return (await import("./client-websocket.js")).webSocketLink.bind(undefined, target);
  throw new UsageError(
    `An MCP server's URL must be a valid http://, https://, ws:// or wss:// address; got "${describeTarget(target)}".`,
    "Give one such as http://127.0.0.1:8080/mcp.",
  );
}

function serverError(kind: ServerError["kind"], target: ServerAddress, what: string, stderr: string): ServerError {
  // Redact before truncating, which could leave part of a secret.
  const { text } = createRedactor(targetSecrets(target));
  const headline = `MCP server "${oneLine(text(describeTarget(target)), 120)}" ${oneLine(text(what), 400)}`;
  const lines = printable(text(stderr)).trimEnd().split("\n").slice(-STDERR_LINES);
  const tail = lines.map((line) => `  ${line.slice(-300)}`).join("\n");
  return new ServerError(kind, tail.trim() ? `${headline}\nThe end of its stderr:\n${tail}` : headline);
}

function timedOutAfter(error: unknown): number | undefined {
  // Servers use this code too; only the SDK's own error carries the limit.
  if (!(error instanceof McpError) || error.code !== ErrorCode.RequestTimeout) return undefined;
  return (error.data as { timeout?: number } | undefined)?.timeout;
}

/** The fields of fetch's, the SDK's and zod's errors that say what went wrong. */
interface TransportFailure {
  cause?: NodeJS.ErrnoException;
  code?: unknown;
  issues?: { path: PropertyKey[]; message: string }[];
}

function transportProblem(error: unknown): string {
  const { cause, code, issues }: TransportFailure = Object(error);
  if (cause) return `cannot be reached: ${cause.message || cause.code}`;
  if (issues?.[0]) return `sent an answer that is not valid MCP: ${issues[0].path.join(".")}: ${issues[0].message}`;
  if (typeof code !== "number" || code < 300) return `failed: ${readErrorMessage(error)}`;
  const advice = code === 401 || code === 403 ? " (check its headers)" : "";
  return `answered HTTP ${code}${advice}: ${readErrorMessage(error).replace(/^.*?endpoint: /, "")}`;
}

export function listAllTools(client: Client, options?: RequestOptions): Promise<Tool[]> {
  // Not `client.listTools`, after which the SDK checks results against the output schemas of the last page only.
  return allPages("tools", (params) =>
    client.request({ method: "tools/list", params }, ListToolsResultSchema, options),
  );
}

export function listAllPrompts(client: Client, options?: RequestOptions): Promise<Prompt[]> {
  return allPages("prompts", (params) => client.listPrompts(params, options));
}

export function listAllResources(client: Client, options?: RequestOptions): Promise<Resource[]> {
  return allPages("resources", (params) => client.listResources(params, options));
}

export function listAllResourceTemplates(client: Client): Promise<ResourceTemplate[]> {
  return allPages("resourceTemplates", (params) => client.listResourceTemplates(params));
}

const MAX_PAGES = 10_000;

async function allPages<Key extends string, Item>(
  key: Key,
  page: (params: { cursor?: string }) => Promise<Record<Key, Item[]> & { nextCursor?: string }>,
): Promise<Item[]> {
  const pages: Item[][] = [];
  const seen = new Set<string | undefined>();
  let cursor: string | undefined;
  do {
    if (seen.has(cursor) || seen.size === MAX_PAGES) {
      throw new ServerError("unavailable", `The MCP server's list of ${key} never ends: its nextCursor leads nowhere.`);
    }
    seen.add(cursor);
    const result = await page(cursor === undefined ? {} : { cursor }).catch((error: unknown) => {
      if (cursor !== "" || !(error instanceof McpError) || error.code !== ErrorCode.InvalidParams) throw error;
    });
    // An empty cursor is a cursor. But some servers mean "no more" by it, and then refuse it or start over.
    if (!result || (cursor === "" && isDeepStrictEqual(result[key], pages[0]))) break;
    pages.push(result[key]);
    cursor = result.nextCursor;
  } while (cursor !== undefined);
  return pages.flat();
}
