import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { cleanEnv, REPO } from "./cli.js";

const script = (name) => join(REPO, `e2e/node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

export const QUIRKY = { command: process.execPath, args: [join(import.meta.dirname, "quirky-server.mjs")] };
export const EVERYTHING = { command: process.execPath, args: [script("everything"), "stdio"] };
export const filesystemServer = (dir) => ({ command: process.execPath, args: [script("filesystem"), dir] });

function start(args, env = {}) {
  const child = execa(process.execPath, args, { env: cleanEnv(env), extendEnv: false, reject: false });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

/** A port on which nothing listens. */
export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

export async function everythingOverHttp() {
  const port = await freePort();
  const child = start([script("everything"), "streamableHttp"], { PORT: String(port) });
  for await (const line of createInterface({ input: child.stderr })) if (/listening/i.test(line)) break;
  return { url: `http://127.0.0.1:${port}/mcp` };
}

/** Puts a stdio server behind a WebSocket. `seen` gets each connection's headers. */
export async function overWebSocket({ args }, seen = []) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  const child = start(args);
  onTestFinished(() => server.close());
  server.on("connection", (socket, request) => {
    seen.push(request.headers);
    socket.on("message", (data) => child.stdin.write(`${data}\n`));
    createInterface({ input: child.stdout }).on("line", (line) => socket.send(line));
    child.on("exit", () => socket.terminate());
  });
  await once(server, "listening");
  return { url: `ws://127.0.0.1:${server.address().port}` };
}

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // In a container, nothing may be there to reap an orphan.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export function expectToEnd(pids) {
  expect(pids).toHaveLength(3);
  return expect.poll(() => pids.filter(isRunning), { timeout: 120_000 }).toEqual([]);
}
