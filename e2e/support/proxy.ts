import { once } from "node:events";
import { createServer, request as send } from "node:http";
import { connect } from "node:net";
import { onTestFinished } from "vitest";

export const LOGIN = "ann:made-up-proxy%401";
const AUTHORIZATION = `Basic ${btoa(decodeURIComponent(LOGIN))}`;

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

export function pipeTo(client, port) {
  const onward = connect(port, "127.0.0.1").on("error", () => client.destroy());
  client.on("error", () => onward.destroy());
  client.pipe(onward).pipe(client);
}

function echo(request, response) {
  response.write(`${request.headers.host}${request.url} `);
  request.on("data", (body) => response.write(`${body} `)).on("end", () => response.end());
}

/** A proxy that wants `LOGIN`. Every host is the server at the port `site`, by default an echo. `log` has all requests. */
export async function startProxy(given) {
  const site = given ?? (await listen(createServer(echo)));
  const log = [];
  const admit = ({ method, url, headers }) =>
    log.push(`${method} ${url}`) && headers["proxy-authorization"] === AUTHORIZATION;
  const proxy = createServer((request, response) => {
    if (!admit(request)) return void response.writeHead(407).end();
    const { method, url, headers } = request;
    const path = url.replace(/^http:\/\/[^/]+/, "");
    const onward = send({ host: "127.0.0.1", port: site, method, path, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  proxy.on("connect", (request, client) => {
    if (!admit(request)) return void client.end("HTTP/1.1 407 No\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeTo(client, site);
  });
  const port = await listen(proxy);
  return { url: `http://${LOGIN}@127.0.0.1:${port}`, port, site, log };
}
