import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { execaSync } from "execa";
import { afterAll } from "vitest";

const PROBE = "--ro-bind / / --proc /proc --unshare-pid --unshare-net nsenter --version".split(" ");
export const canCloseNetwork = execaSync("bwrap", PROBE, { reject: false }).exitCode === 0;

/**
 * Stands for every other host: a web server on loopback, and a proxy whose tunnels all end there. `env` sends the
 * runner through that proxy, so `tunnels` is all that left the sandbox, and no name is ever looked up.
 */
export async function startOutside() {
  const [requests, tunnels] = [[], []];
  const server = createServer((request, response) => {
    requests.push(request.headers.host + request.url);
    response.write(`outside ${request.headers.host} `);
    request.pipe(response);
  });
  server.on("connect", ({ url }, client) => {
    tunnels.push(url);
    client.on("error", () => {});
    if (url.startsWith("down.")) return client.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(port, "127.0.0.1").on("error", () => client.destroy())).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address();
  const url = `http://127.0.0.1:${port}`;
  afterAll(() => server.close().closeAllConnections());
  return { port, requests, tunnels, env: { HTTP_PROXY: url, HTTPS_PROXY: url } };
}
