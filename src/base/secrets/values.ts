import { secretsInAddress } from "./addresses.js";
import { REDACTED } from "./disguises.js";
import { isSecretName } from "./names.js";

/** As in `Server=db;Password=…` and `host=db password=…`. */
const CONNECTION_PASSWORD = /(?<=(?:^|[;\s])(?:password|pwd|accountkey|sharedaccesskey)=)(?:'[^']*'|"[^"]*"|[^;\s]+)/gi;
/** A proxy needs its login, so `hideProxyLogins` puts a forwarder in its place. */
const PROXY = /_proxy$/i;

export const HEADER = /(?<![\w-])([\w-]+)\s*[:=]\s*([^\n,]+)/g;

/** Whether a variable is a list of headers, as ANTHROPIC_CUSTOM_HEADERS is. */
export function holdsHeaders(name: string): boolean {
  return /HEADERS?$/i.test(name);
}

/**
 * A variable's value, less the logins and keys of its addresses, headers and connection strings. The rest stays, because a
 * program whose address is unset may fall back to another, such as a public registry.
 */
export function maskLogins(name: string, value: string): string {
  if (PROXY.test(name)) return value;
  const maskHeader = (header: string, field: string, text: string): string =>
    holdsHeaders(name) && isSecretName(field) ? header.slice(0, -text.length) + REDACTED : header;
  // Only a whole part of the address is masked: a password such as "app" may also be in the host's name.
  const parts = secretsInAddress(value).flatMap((secret) => [
    [`//${secret}@`, `//${REDACTED}@`],
    [`=${secret}`, `=${REDACTED}`],
    [`=${encodeURIComponent(secret)}`, `=${REDACTED}`],
  ]);
  return parts
    .reduce((text, [part = "", masked = ""]) => text.replaceAll(part, masked), value)
    .replace(CONNECTION_PASSWORD, REDACTED)
    .replace(HEADER, maskHeader);
}

/** Whether a trial's programs get this variable of the user's only through `pass_env`. */
export function isWithheld(name: string, value = ""): boolean {
  return isSecretName(name) || maskLogins(name, value) !== value;
}
