import { getEventListeners, once } from "node:events";
import { createServer } from "node:http";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { expectToEnd, freePort, overWebSocket, QUIRKY } from "../../e2e/support/servers.js";
import { resultText } from "./backend.js";
import { connect, listAllTools } from "./client.js";

afterEach(() => vi.useRealTimers());

async function open(target, options) {
  const connection = await connect(target, options);
  onTestFinished(connection.close);
  const call = (name, args = {}) =>
    connection.client.callTool({ name, arguments: args }).catch((error) => Promise.reject(connection.explain(error)));
  return { ...connection, call };
}

/** Answers the handshake, and leaves every other POST to `handle`. */
async function httpServer(handle) {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()));
    if (id === undefined) return response.writeHead(202).end();
    if (method !== "initialize") return handle(request, response);
    const result = {
      protocolVersion: params.protocolVersion,
      capabilities: {},
      serverInfo: { name: "x", version: "1" },
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

test("a signal ends a pending request, and keeps no listener for a connection or an answered request", async () => {
  const stop = new AbortController();
  const { signal } = stop;
  const { client } = await open(QUIRKY, { signal });
  await client.callTool({ name: "count" }, undefined, { signal });
  expect(getEventListeners(signal, "abort")).toEqual([]);
  const pending = client.callTool({ name: "hang" }, undefined, { signal });
  stop.abort(new Error("enough"));
  await expect(pending).rejects.toThrow("enough");
});

test("a server that dies gives its exit code and the end of its stderr, without secrets", async () => {
  const { call, isLost } = await open({ ...QUIRKY, env: { DB_TOKEN: "made-up-token-123" } });
  const message = /exited with code 3\nThe end of its stderr:\n {2}fatal: the database refused \*+REDACTED\*+$/;
  await expect(call("die")).rejects.toThrow(message);
  expect(isLost()).toBe(true);
  await expect(call("count")).rejects.toThrow(message);
});

test("noise on stdout is quoted", async () => {
  const { call } = await open(QUIRKY);
  await expect(call("noise")).rejects.toThrow(/not JSON-RPC.*: Listening on port 80\n.*\n {2}about to log/);
});

test.each([
  [{ command: "no-such-program-here" }, /"no-such-program-here" was not found/],
  [{ ...QUIRKY, cwd: "/no/such/folder" }, /working directory \/no\/such\/folder does not exist/],
  [{ command: process.execPath, args: ["-e", "throw Error('no config')"] }, /exited with code 1[\s\S]*no config/],
  [{ url: "localhost:3000/mcp" }, /must be a valid http:\/\//],
])("a server that cannot start says why: %j", async (target, message) => {
  await expect(connect(target)).rejects.toThrow(message);
});

test("a handshake that hangs times out, or ends with the signal's reason", async () => {
  const mute = { command: process.execPath, args: ["-e", "setInterval(() => {}, 1000)"] };
  await expect(connect(mute, { timeoutSeconds: 0.1 })).rejects.toThrow("did not finish the handshake within 0.1 s");
  await expect(connect(mute, { signal: AbortSignal.timeout(100) })).rejects.toMatchObject({ name: "TimeoutError" });
});

test("with no timeout, a call outlasts the SDK's 60 s", async () => {
  const { call } = await open(QUIRKY);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const answer = call("slow", { ms: 50 });
  vi.advanceTimersByTime(3_600_000);
  vi.useRealTimers();
  expect(resultText(await answer)).toBe("done");
});

test.each([-32000, -32001])(
  "the server's own error %i is not taken for a lost connection or a timeout",
  async (code) => {
    const { call } = await open(QUIRKY);
    await expect(call("fault", { code })).rejects.toMatchObject({ name: "McpError", code });
  },
);

test("closing ends a server and its children, though they ignore SIGTERM", async () => {
  const { call, close } = await open(QUIRKY);
  const pids = JSON.parse(resultText(await call("entrench")));
  await close();
  await expectToEnd(pids);
});

test.each([
  ["goes on", { tools: ["b"] }, ["a", "b"]],
  ["starts over", { tools: ["a"], nextCursor: "" }, ["a"]],
  ["refuses it", new McpError(ErrorCode.InvalidParams, "bad cursor"), ["a"]],
])("an empty cursor is followed, with a server that %s", async (_, second, tools) => {
  const request = async ({ params: { cursor } }) => {
    if (cursor === undefined) return { tools: ["a"], nextCursor: "" };
    return second instanceof Error ? Promise.reject(second) : second;
  };
  expect(await listAllTools({ request })).toEqual(tools);
});

test("a list whose cursor repeats is refused", async () => {
  const { client } = await open({ ...QUIRKY, env: { ENDLESS: "1" } });
  await expect(listAllTools(client)).rejects.toThrow("list of tools never ends");
});

test.each(["http", "ws"])("nothing listening on %s is said plainly, without the URL's query", async (scheme) => {
  const url = `${scheme}://127.0.0.1:${await freePort()}/mcp`;
  await expect(connect({ url: `${url}?key=hidden` })).rejects.toThrow(
    `"${url}" cannot be reached: connect ECONNREFUSED`,
  );
});

test("an http refusal gives its status, without the header that it echoes", async () => {
  const url = await httpServer((request, response) =>
    response.writeHead(401).end(`bad ${request.headers.authorization}`),
  );
  const { call } = await open({ url, headers: { Authorization: "Bearer made-up-token-123" } });
  await expect(call("x")).rejects.toThrow(/answered HTTP 401 \(check its headers\): bad \*+REDACTED\*+$/);
});

test("an http stream that breaks ends the call, with no timeout set", async () => {
  const url = await httpServer((_, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).write(": hello\n\n", () => response.destroy()),
  );
  await expect((await open({ url })).call("x")).rejects.toThrow(/dropped the connection|cannot be reached/);
});

test("a WebSocket gets the headers, and its closing ends the call", async () => {
  const seen = [];
  const { call } = await open({ ...(await overWebSocket(QUIRKY, seen)), headers: { "X-Team": "blue" } });
  expect(seen[0]).toMatchObject({ "x-team": "blue", "sec-websocket-protocol": "mcp" });
  await expect(call("die")).rejects.toThrow("closed the connection (1006)");
});
