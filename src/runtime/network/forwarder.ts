import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, request as send } from "node:http";
import { connect, createServer, isIP, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { connect as connectTls } from "node:tls";
import type { Network, Variables } from "../types.js";
import { listAuthorities } from "./certificates.js";
import { readPort } from "./port.js";
import { splice } from "./splice.js";

const CHALLENGE = 'Basic realm="skill-up"';
/** From RFC 1928 and RFC 1929. */
const SOCKS = { version: 5, byPassword: 2, noMethod: 255, loginVersion: 1, accepted: 0, refused: 1 };

interface Login {
  user: string;
  password: string;
}

export interface ProxyWithLogin {
  scheme: string;
  host: string;
  port: number;
  login: Login;
}

export interface Forwarder {
  /** With a random login, which keeps the machine's other users out. */
  url: string;
  close(): void;
}

/** A forwarder's two sides. */
interface Link {
  accepts(login: Buffer): boolean;
  /** The login for the user's proxy. */
  login: Login;
  open(): Socket;
}

/**
 * A proxy on loopback that hands each request to the user's proxy, with the user's login in place of its own. It opens
 * no tunnel's TLS, and what the user's proxy answers is passed back as it is.
 */
export async function startForwarder(proxy: ProxyWithLogin, network: Network, hostEnv: Variables): Promise<Forwarder> {
  const sockets = new Set<Socket>();
  const track = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket.on("error", () => {}).once("close", () => sockets.delete(socket));
  };
  const own = Buffer.from(`skill-up:${randomBytes(16).toString("hex")}`);
  const to = { host: proxy.host, port: proxy.port, allowHalfOpen: true, noDelay: true };
  const tls = proxy.scheme === "https" && { ca: listAuthorities(hostEnv), servername: isIP(to.host) ? "" : to.host };
  const link: Link = {
    accepts: (login) => login.length === own.length && timingSafeEqual(login, own),
    login: proxy.login,
    open: () => track(tls ? connectTls({ ...to, ...tls }) : connect(to)),
  };
  const isSocks = proxy.scheme.startsWith("socks");
  const server = isSocks
    ? createServer({ noDelay: true }, (client) => void forwardSocks(client, link).catch(() => client.destroy()))
    : createHttpForwarder(link);
  await once(server.on("connection", track).listen(0, "127.0.0.1"), "listening");
  const stop = (): void => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  const address = `127.0.0.1:${readPort(server)}`;
  const release = await network.admit(`http://${address}`).catch((error: unknown) => {
    stop();
    throw error;
  });
  return {
    url: `${isSocks ? proxy.scheme : "http"}://${own}@${address}`,
    close() {
      release();
      stop();
    },
  };
}

function createHttpForwarder({ accepts, login, open }: Link): ReturnType<typeof createHttpServer> {
  const authorization = `Basic ${Buffer.from(`${login.user}:${login.password}`).toString("base64")}`;
  /** The headers for the user's proxy, or undefined if the request lacks the forwarder's login. */
  const replaceLogin = ({ headers, rawHeaders }: IncomingMessage): string[] | undefined =>
    accepts(Buffer.from(headers["proxy-authorization"]?.replace(/^basic +/i, "") ?? "", "base64"))
      ? rawHeaders.map((text, index) =>
          index % 2 === 1 && /^proxy-authorization$/i.test(rawHeaders[index - 1] ?? "") ? authorization : text,
        )
      : undefined;
  const tunnel = (request: IncomingMessage, client: Duplex, head: Buffer): void => {
    const headers = replaceLogin(request);
    if (!headers) {
      const refusal = `Proxy-Authenticate: ${CHALLENGE}\r\nContent-Length: 0\r\nConnection: close`;
      return void client.end(`HTTP/1.1 407 Proxy Authentication Required\r\n${refusal}\r\n\r\n`);
    }
    const lines = headers.map((text, index) => text + (index % 2 === 0 ? ": " : "\r\n")).join("");
    const onward = open();
    onward.write(`${request.method} ${request.url} HTTP/${request.httpVersion}\r\n${lines}\r\n`, "latin1");
    onward.write(head);
    splice(client, onward);
  };
  // An upload may take any time.
  const server = createHttpServer({ requestTimeout: 0, requireHostHeader: false }, (request, response) => {
    const headers = replaceLogin(request);
    if (!headers) return void response.writeHead(407, { "proxy-authenticate": CHALLENGE }).end();
    const socket = open();
    response.once("close", () => socket.destroy());
    try {
      const onward = send({ method: request.method, path: request.url, headers, createConnection: () => socket });
      onward.once("response", (reply) => {
        response.writeHead(Math.max(reply.statusCode ?? 0, 100), reply.rawHeaders).flushHeaders();
        pipeline(reply, response, () => {});
      });
      request.pipe(onward.on("error", () => response.destroy()));
    } catch {
      response.destroy();
    }
  });
  return server.on("connect", tunnel).on("upgrade", tunnel);
}

/** Only the login is read. The user's proxy gives the verdict on its own, and gets all that follows. */
async function forwardSocks(client: Socket, { accepts, login, open }: Link): Promise<void> {
  await readBytes(client, 1);
  const offersLogin = (await readField(client)).includes(SOCKS.byPassword);
  if (!offersLogin) return void client.end(Buffer.of(SOCKS.version, SOCKS.noMethod));
  client.write(Buffer.of(SOCKS.version, SOCKS.byPassword));
  await readBytes(client, 1);
  const given = Buffer.from(`${await readField(client)}:${await readField(client)}`);
  if (!accepts(given)) return void client.end(Buffer.of(SOCKS.loginVersion, SOCKS.refused));
  const onward = open();
  onward.write(Buffer.of(SOCKS.version, 2, 0, SOCKS.byPassword));
  const [, method] = await readBytes(onward, 2);
  const fields = [login.user, login.password].flatMap((text) => [Buffer.byteLength(text), ...Buffer.from(text)]);
  if (method === SOCKS.byPassword) onward.write(Buffer.of(SOCKS.loginVersion, ...fields));
  else client.write(Buffer.of(SOCKS.loginVersion, method === SOCKS.noMethod ? SOCKS.refused : SOCKS.accepted));
  splice(client, onward);
}

/** Bytes that come after their count. */
async function readField(socket: Socket): Promise<Buffer> {
  const [length] = await readBytes(socket, 1);
  return length ? readBytes(socket, length) : Buffer.alloc(0);
}

function readBytes(socket: Socket, count: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const read = (): void => {
      const bytes: Buffer | null = socket.read(count);
      if (!bytes && socket.readable) return;
      socket.off("readable", read).off("end", read).off("close", read);
      if (bytes?.length === count) resolve(bytes);
      else reject(new Error("the connection ended in a SOCKS greeting"));
    };
    socket.on("readable", read).on("end", read).on("close", read);
    read();
  });
}
