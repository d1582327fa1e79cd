import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import type { Readable } from "node:stream";
import * as z from "zod";
import { readErrorMessage } from "../base/errors/problems.js";
import { Unfinished } from "../base/guard/guarded.js";
import { readPort } from "../runtime/network/port.js";
import { TrialError } from "../store/results/trial-error.js";
import { MAX_INPUT_BYTES, type MockContext } from "./call-log.js";
import type { CommandResponder } from "./command.js";
import type { HttpResponder } from "./http.js";

const invocationSchema = z.object({
  name: z.string(),
  args: z.array(z.string()),
  stdin: z.string().optional(),
  variables: z.array(z.string()).optional(),
});

/** Listens for calls of mocked commands until the context's signal aborts. Returns the socket's path. */
export async function listenForCommands(
  responders: Map<string, CommandResponder>,
  folder: string,
  context: MockContext,
): Promise<string> {
  const windows = process.platform === "win32";
  const path = windows ? `\\\\.\\pipe\\skill-up-${randomBytes(16).toString("hex")}` : join(folder, "s");
  const serve = async (socket: Socket): Promise<void> => {
    const { name, ...invocation } = invocationSchema.parse(JSON.parse((await readAll(socket)).toString()));
    socket.end(JSON.stringify(await responders.get(name)?.(invocation)) ?? "");
  };
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    serve(socket.on("error", () => {})).catch((error: unknown) => dropCall(socket, error, context));
  });
  await listenUntilAborted(server.listen(path), context.signal);
  return path;
}

/** Serves one mocked API until the context's signal aborts. Returns its URL. */
export async function listenForRequests(respond: HttpResponder, context: MockContext): Promise<string> {
  const order = new WeakMap<Socket, number>();
  let accepted = 0;
  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { method = "GET", url = "/" } = request;
    const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
    const link = { port: readPort(server), index: order.get(request.socket) ?? -1, accepted: () => accepted };
    const reply = await respond({ method, url, headers, link, body: await readAll(request) });
    if (reply === "disconnect") request.socket.destroy();
    else if (reply !== "hang") response.writeHead(reply.status, reply.headers).end(reply.body);
  };
  const server = createHttpServer((request, response) => {
    serve(request, response).catch((error: unknown) => dropCall(request.socket, error, context));
  });
  server.on("connection", (socket) => order.set(socket, accepted++));
  await listenUntilAborted(server.listen(0, "127.0.0.1"), context.signal);
  return `http://127.0.0.1:${readPort(server)}`;
}

async function listenUntilAborted(server: Server, signal: AbortSignal): Promise<void> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  await once(server, "listening");
  signal.addEventListener("abort", () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
}

async function readAll(stream: Readable): Promise<Buffer> {
  const parts: Buffer[] = [];
  let bytes = 0;
  for await (const part of stream.iterator({ destroyOnReturn: false })) {
    bytes += part.length;
    // A call that is not recorded could slip past a forbidding check.
    if (bytes > MAX_INPUT_BYTES) throw new TrialError("engine", "a call to a mock passed the limit of 8 MiB");
    parts.push(part);
  }
  return Buffer.concat(parts);
}

function dropCall(socket: Socket, error: unknown, { signal, fail, warn }: MockContext): void {
  socket.destroy();
  if (signal.aborted) return;
  if (error instanceof TrialError) fail(error);
  else if (error instanceof Unfinished) fail(new TrialError("setup", error.message));
  else warn(`a mock could not answer a call: ${readErrorMessage(error)}`);
}
