import { generateKeyPair, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { promisify } from "node:util";
import type { pki as Pki } from "node-forge";
import { tryTo } from "../../base/files/try-to.js";
import { loadLibrary } from "../../base/libraries/on-demand.js";
import type { Variables } from "../types.js";

/** Where curl, git, Python, Node, Go, Deno and the AWS tools look for the authorities that they trust. */
export const TRUST_VARIABLES = [
  "SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS",
  "GIT_SSL_CAINFO AWS_CA_BUNDLE DENO_CERT",
].flatMap((names) => names.split(" "));
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];
const DAY_MS = 86_400_000;

interface Authority {
  certificate: string;
  issue(host: string): { key: string; cert: string };
}

let cachedAuthority: Promise<Authority> | undefined;

/**
 * The certificate authority for mocks, made once because keys are slow to generate. Its key stays in memory, and only
 * sandboxes trust it.
 */
export function mockAuthority(): Promise<Authority> {
  cachedAuthority ??= createAuthority();
  return cachedAuthority;
}

/**
 * The file for `TRUST_VARIABLES`. Most of them replace a program's list of authorities, so it also holds the system's
 * and the suite's.
 */
export function trustBundle({ certificate }: Authority, env: Variables): string {
  return [certificate.trim(), ...listAuthorities(env)].join("\n");
}

/** The certificates that some program with these variables trusts. */
export function listAuthorities(env: Variables): string[] {
  const files = new Set([...SYSTEM_BUNDLES, ...TRUST_VARIABLES.flatMap((name) => env[name] ?? [])]);
  const texts = [...rootCertificates, ...[...files].map((file) => tryTo(() => readFileSync(file)))];
  return [...new Set(texts.join("\n").match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g))];
}

async function createAuthority(): Promise<Authority> {
  const { pki, md } = loadLibrary<typeof import("node-forge")>("node-forge");
  const newKeys = (): Promise<{ publicKey: string; privateKey: string }> =>
    promisify(generateKeyPair)("rsa", {
      modulusLength: 2048,
      publicKeyEncoding: { type: "spki", format: "pem" },
      privateKeyEncoding: { type: "pkcs8", format: "pem" },
    });
  const [authorityKeys, hostKeys] = await Promise.all([newKeys(), newKeys()]);
  const issuer = [{ name: "commonName", value: "skill-up mocks" }];
  const sign = (subject: Pki.CertificateField[], publicKey: string, extensions: object[]): Pki.Certificate => {
    const certificate = pki.createCertificate();
    certificate.publicKey = pki.publicKeyFromPem(publicKey);
    certificate.serialNumber = `01${randomBytes(15).toString("hex")}`;
    certificate.validity.notBefore = new Date(Date.now() - DAY_MS);
    certificate.validity.notAfter = new Date(Date.now() + 90 * DAY_MS);
    certificate.setSubject(subject);
    certificate.setIssuer(issuer);
    // Python 3.13 refuses a certificate without key identifiers and usages.
    certificate.setExtensions([...extensions, { name: "subjectKeyIdentifier" }]);
    certificate.sign(pki.privateKeyFromPem(authorityKeys.privateKey), md.sha256.create());
    return certificate;
  };
  const root = sign(issuer, authorityKeys.publicKey, [
    { name: "basicConstraints", cA: true, critical: true },
    { name: "keyUsage", keyCertSign: true, critical: true },
  ]);
  const issued = new Map<string, string>();
  const certify = (host: string): Pki.Certificate =>
    sign([{ name: "commonName", value: host.slice(-64) }], hostKeys.publicKey, [
      { name: "keyUsage", digitalSignature: true, keyEncipherment: true, critical: true },
      { name: "extKeyUsage", serverAuth: true },
      { name: "subjectAltName", altNames: [{ type: 2, value: host }] },
      { name: "authorityKeyIdentifier", keyIdentifier: root.generateSubjectKeyIdentifier().getBytes() },
    ]);
  return {
    certificate: pki.certificateToPem(root),
    issue(host) {
      const cert = issued.get(host) ?? pki.certificateToPem(certify(host));
      issued.set(host, cert);
      return { key: hostKeys.privateKey, cert };
    },
  };
}
