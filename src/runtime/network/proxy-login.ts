import { unescape as percentDecoded } from "node:querystring";
import type { Network, Variables } from "../types.js";
import type { Forwarder, ProxyWithLogin } from "./forwarder.js";

/** Not `new URL`: programs also take a proxy with no scheme, and some a password with an unescaped `#` or `/`. */
const WITH_LOGIN =
  /^(?:(https?|socks5?h?):\/\/|(?!\w+:\/\/))([^:]*)(?::(.*))?@(?:\[(.+)\]|([^@:/]+))(?::(\d+))?(?:\/.*)?$/i;
const DEFAULT_PORTS: Record<string, number> = { http: 80, https: 443 };
const SOCKS_PORT = 1080;
/** A shorter login with no password is a name, for which a program finds the password or a Kerberos ticket itself. */
const MIN_TOKEN_LENGTH = 20;

/** Undefined for a value that holds no secret login. */
export function parseProxy(value: string): ProxyWithLogin | undefined {
  const [, written = "http", user = "", password = "", ipv6, name = "", given] = WITH_LOGIN.exec(value.trim()) ?? [];
  const scheme = written.toLowerCase();
  const port = Number(given ?? DEFAULT_PORTS[scheme] ?? SOCKS_PORT);
  if ((!password && user.length < MIN_TOKEN_LENGTH) || port > 65535) return undefined;
  const login = { user: percentDecoded(user), password: percentDecoded(password) };
  return { scheme, host: ipv6 ?? name, port, login };
}

/** Starts a forwarder for each proxy in `variables` that has a login. The returned `env` names those in their place. */
export async function hideProxyLogins(
  variables: Variables,
  network: Network,
  hostEnv: Variables,
): Promise<{ env: Record<string, string>; close(): void }> {
  const env: Record<string, string> = {};
  const started = new Map<string, Forwarder>();
  const close = (): void => {
    for (const forwarder of started.values()) forwarder.close();
  };
  try {
    for (const [name, value = ""] of Object.entries(variables)) {
      const proxy = /_proxy$/i.test(name) && parseProxy(value);
      if (!proxy) continue;
      const { startForwarder } = await import("./forwarder.js");
      const forwarder = started.get(value) ?? (await startForwarder(proxy, network, hostEnv));
      started.set(value, forwarder);
      env[name] = forwarder.url;
    }
  } catch (error) {
    close();
    throw error;
  }
  return { env, close };
}
