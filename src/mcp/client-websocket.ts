import { once } from "node:events";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import WebSocket from "ws";
import { type Link, type OnLost, waitUpToGrace } from "./client-link.js";
import type { UrlTarget } from "./client-target.js";
import { MAX_MESSAGE_BYTES, parseMessage } from "./message.js";

/** The SDK's own transport needs the global WebSocket, which Node 20 lacks, and cannot send headers. */
export function webSocketLink({ url, headers }: UrlTarget, lost: OnLost): Link {
  const socket = new WebSocket(url, "mcp", { headers, maxPayload: MAX_MESSAGE_BYTES });
  const closed = new Promise<void>((resolve) => socket.on("close", () => resolve()));
  socket.on("error", (error) => lost(`cannot be reached: ${error.message || ("code" in error ? error.code : "")}`));
  socket.on("close", (code, reason) => lost(`closed the connection (${`${code} ${reason}`.trim()})`));
  socket.on("message", (data) => {
    const message = parseMessage(String(data));
    if (message) transport.onmessage?.(message);
    else lost(`sent a message that is not JSON-RPC: ${data}`);
  });
  const transport: Transport = {
    async start() {
      await once(socket, "open");
    },
    async send(message) {
      socket.send(JSON.stringify(message));
    },
    async close() {
      socket.terminate();
      transport.onclose?.();
    },
  };
  return {
    transport,
    leave() {
      socket.close(1000);
      return waitUpToGrace(closed);
    },
  };
}
