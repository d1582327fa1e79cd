import { isIP } from "node:net";
import { domainToASCII } from "node:url";

/** One entry of `allowed_egress`. */
export interface EgressRule {
  /** A name, an address, or `*.` and a domain. */
  host: string;
  port: number | undefined;
}

const NAME = /^[a-z\d_-]{1,63}(\.[a-z\d_-]{1,63})*$/;

/** A host as a URL would have it, in lower case and without a final dot or brackets. Undefined if it is no host. */
export function canonicalHost(written: string): string | undefined {
  if (/[\s/\\?#@%]/.test(written)) return undefined;
  const host = domainToASCII(written).replace(/^\[|[.\]]$/g, "");
  return isIP(host) || (NAME.test(host) && host.length <= 253) ? host : undefined;
}

export function isLoopback(host: string): boolean {
  return ["localhost", "127.0.0.1", "::1"].includes(host);
}

export function parseEgress(written: string): EgressRule | { problem: string } {
  const [, wildcard = "", name = "", digits] = /^(\*\.)?(.*?)(?::(\d+))?$/.exec(written) ?? [];
  const host = canonicalHost(name);
  const port = digits === undefined ? undefined : Number(digits);
  if (!host || (wildcard && (isIP(host) || isLoopback(host))) || port === 0 || (port ?? 0) > 65_535)
    return { problem: `is "${written}". Write a host as api.example.com, *.example.com or db.example.com:5432` };
  if (isLoopback(host) && port === undefined)
    return { problem: `is "${written}", which would open every service of this machine. Add a port: ${written}:5432` };
  return { host: wildcard + host, port };
}

/** `*.example.com` covers names at any depth below example.com, but not example.com itself. */
export function covers({ host: pattern }: EgressRule, host: string): boolean {
  if (isLoopback(pattern)) return isLoopback(host);
  return pattern.startsWith("*.") ? host.endsWith(pattern.slice(1)) : host === pattern;
}
