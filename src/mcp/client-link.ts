import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";

/** One way of reaching a server. */
export interface Link {
  transport: Transport;
  /** The end of the server's stderr, where we can see it. */
  stderr?(): string;
  /** Ends the session cleanly. It is called for a healthy server, before the transport closes. */
  leave?(): Promise<void>;
}

/** Called when the server can no longer be spoken to. The reason continues "MCP server … ". */
export type OnLost = (reason: string) => void;

const GRACE_MS = 500;

/** Waits for `work`, but no longer than `GRACE_MS`. */
export async function waitUpToGrace(work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, GRACE_MS);
  });
  await Promise.race([work, late]);
  clearTimeout(timer);
}
