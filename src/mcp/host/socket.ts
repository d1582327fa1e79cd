import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { type Hosted, type Listener, serveSession } from "./session.js";
import { StreamTransport } from "./stream-transport.js";

/**
 * The stdio server that an agent starts: it only pipes to the runner, so it starts as fast as Node does. It is given
 * to `node -e`, where no sandbox can hide it, and has no `$`, which some agents would expand.
 */
const RELAY = [
  "const s=require('net').connect(process.argv[1]);",
  "s.on('error',e=>{console.error('skill-up mock: '+e.message);process.exit(1)});",
  "s.on('close',()=>process.stdout.write('',()=>process.exit()));",
  "process.stdin.pipe(s).pipe(process.stdout)",
].join("");

export async function listenOnSocket(
  hosted: Hosted,
  folder: string,
): Promise<Listener & { command: string; args: string[] }> {
  const windows = process.platform === "win32";
  const id = randomBytes(windows ? 16 : 3).toString("hex");
  const path = windows ? `\\\\.\\pipe\\skill-up-${id}` : join(folder, `${id}.sock`);
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
    const transport = new StreamTransport(socket, socket);
    socket.once("end", () => void transport.answered().then(() => socket.end()));
    void serveSession(hosted, transport, () => socket.destroy());
  });
  await once(server.listen(path), "listening");
  return {
    command: process.execPath,
    args: ["-e", RELAY, path],
    close: async () => {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}
