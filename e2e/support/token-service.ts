import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { tempDir } from "./cli.js";
import { startModel } from "./model.js";

const HOSTS = ["*.anthropic.com", "*.claude.com", "*.openai.com", "chatgpt.com"];
const ACCOUNT = { "https://api.openai.com/auth": { chatgpt_plan_type: "plus", chatgpt_account_id: "made-up" } };
const LIFE_S = 864_000;
/** Longer than Codex waits for another Codex that is renewing the same login. */
const LAG_MS = 1500;

export const refreshToken = (serial) => `made-up-refresh-${serial}`;

/** An unsigned JWT that expires in so many seconds. */
export function accessToken(seconds) {
  const claims = { ...ACCOUNT, email: "user@example.test", exp: Math.floor(Date.now() / 1000) + seconds };
  return [{ alg: "none" }, claims, "none"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
}

/**
 * A token service whose refresh tokens work once, and a model that takes only the tokens that it gave out. The CLIs
 * have their vendors' addresses built in, so `env` names a proxy that answers for those and reaches only loopback.
 * `spent` lists the refresh tokens that were presented. `onSpent` is awaited before the new tokens are sent.
 */
export async function startTokenService(onSpent = () => {}) {
  const [spent, issued] = [[], new Set()];
  const model = await startModel(({ headers }) =>
    issued.has(headers.authorization?.replace("Bearer ", "")) ? "done" : { status: 401, type: "authentication_error" },
  );
  const renew = async (body) => {
    const [presented] = /made-up-refresh-\d+/.exec(body) ?? [];
    spent.push(presented);
    if (presented !== refreshToken(issued.size)) return [400, { error: "invalid_grant" }];
    const token = accessToken(LIFE_S + issued.size);
    issued.add(token);
    const tokens = { access_token: token, id_token: token, refresh_token: refreshToken(issued.size) };
    await onSpent();
    await sleep(LAG_MS);
    return [200, { ...tokens, expires_in: LIFE_S, scope: "user:inference" }];
  };
  const vendors = await startVendors(model, renew);
  return { spent, model, env: { ...vendors, CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${vendors.HTTPS_PROXY}/oauth/token` } };
}

/** Puts `model` at the vendors' own addresses, and gives the variables that lead a CLI there. */
export async function startVendors(model, renew) {
  const serve = async (request, response) => {
    const { url, method, headers } = request;
    if (url.endsWith("/oauth/token")) {
      const [status, body] = await renew(await text(request));
      return response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    }
    const passed = forward(model.url, { path: url, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(passed.on("error", () => response.destroy()));
  };
  const certificates = tempDir();
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(certificates, name));
  await execa("openssl", [
    ...["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, "-subj", "/CN=test"],
    ...["-addext", "basicConstraints=CA:FALSE"],
    ...["-addext", `subjectAltName=${HOSTS.map((host) => `DNS:${host}`).join(",")}`],
  ]);
  const tls = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, serve);
  // Codex then gives up its WebSocket at once.
  tls.on("upgrade", (_, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\nContent-Length: 0\r\n\r\n"));
  const proxy = createServer(serve).on("connect", (_, socket) => {
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    tls.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  return {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    NO_PROXY: "127.0.0.1",
    NODE_EXTRA_CA_CERTS: cert,
    SSL_CERT_FILE: cert,
  };
}
