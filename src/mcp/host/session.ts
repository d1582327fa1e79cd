import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import packageJson from "../../../package.json" with { type: "json" };
import { type Backend, Disconnect } from "../backend.js";

/** A backend under the name that clients know it by. */
export interface Hosted {
  name: string;
  backend: Backend;
  /** A client has finished its handshake, or has asked for something. */
  onContact(): void;
}

export interface Listener {
  close(): Promise<void>;
}

/** Serves one client. `drop` cuts the connection, as a server that dies would. */
export async function serveSession(
  { name, backend, onContact }: Hosted,
  transport: Transport,
  drop: () => void,
): Promise<Server> {
  const { capabilities, instructions } = backend;
  const server = new Server({ name, version: packageJson.version }, { capabilities, instructions });
  server.oninitialized = onContact;
  server.fallbackRequestHandler = async ({ method, params = {} }, { signal }) => {
    if (method !== "server/discover") onContact();
    try {
      return await backend.handle(method, params, signal);
    } catch (error) {
      if (error instanceof Disconnect) drop();
      throw error;
    }
  };
  await server.connect(transport);
  return server;
}
