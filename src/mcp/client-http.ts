import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type Link, type OnLost, waitUpToGrace } from "./client-link.js";
import type { UrlTarget } from "./client-target.js";

export function httpLink({ url, headers }: UrlTarget, lost: OnLost): Link {
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    // The SDK would wait for ever for an answer whose stream has broken.
    async fetch(address, init) {
      const response = await fetch(address, init);
      const streamed = response.headers.get("content-type")?.startsWith("text/event-stream");
      if (init?.method !== "POST" || !streamed || response.status !== 200 || !response.body) return response;
      const { readable, writable } = new TransformStream();
      response.body.pipeTo(writable).catch((error: unknown) => {
        if (error instanceof TypeError) lost("dropped the connection before it had answered");
      });
      return new Response(readable, response);
    },
  });
  return {
    transport,
    leave: () => waitUpToGrace(transport.terminateSession().catch(() => {})),
  };
}
