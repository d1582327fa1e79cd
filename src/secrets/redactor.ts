export const REDACTED = "***REDACTED***";

/** Shorter values would match ordinary text. */
const MIN_SECRET_LENGTH = 8;
const SECRET_WORD = /^(key|apikey|accesskey|token|secret|password|passwd|credentials?|authorization)$/i;

/** Removes known secrets. Everything that is stored or printed passes through one. */
export interface Redactor {
  text(text: string): string;
  /** Every string in a JSON value, keys included. */
  value<T>(value: T): T;
  /** For files that may be binary. */
  bytes(bytes: Buffer): Buffer;
  /** How many leading bytes of an unfinished stream can be redacted now, without cutting a secret in two. */
  settled(bytes: Buffer): number;
}

export function isSecretName(name: string): boolean {
  return name.split(/[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])/).some((word) => SECRET_WORD.test(word));
}

/** The values of the variables whose names say that they are secret. */
export function secretsIn(env: Record<string, string | undefined>): string[] {
  return Object.entries(env).flatMap(([name, value]) => (value && isSecretName(name) ? [value] : []));
}

export function createRedactor(secrets: Iterable<string>): Redactor {
  // Engines print JSON, and JSON inside JSON, so a secret also appears escaped.
  const forms = [...new Set([...secrets].flatMap((secret) => [secret, escaped(secret), escaped(escaped(secret))]))]
    .filter((form) => form.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  const byteForms = forms.map((form) => Buffer.from(form).toString("latin1"));
  const text = (input: string): string => replaceEach(input, forms);
  const value = (input: unknown): unknown => {
    if (typeof input === "string") return text(input);
    if (Array.isArray(input)) return input.map(value);
    if (input === null || typeof input !== "object") return input;
    return Object.fromEntries(Object.entries(input).map(([key, item]) => [text(key), value(item)]));
  };
  return {
    text,
    value: <T>(input: T): T => (forms.length === 0 ? input : (value(input) as T)),
    bytes: (bytes) =>
      forms.some((form) => bytes.includes(form))
        ? Buffer.from(replaceEach(bytes.toString("latin1"), byteForms), "latin1")
        : bytes,
    settled: (bytes) => settledLength(bytes, byteForms),
  };
}

function settledLength(bytes: Buffer, byteForms: string[]): number {
  const cut = Math.max(0, bytes.length - Math.max(0, ...byteForms.map((form) => form.length - 1)));
  const ends = byteForms.map((form) => {
    const start = bytes.indexOf(form, Math.max(0, cut - form.length + 1), "latin1");
    return start >= 0 && start < cut ? start + form.length : cut;
  });
  return Math.max(cut, ...ends);
}

function escaped(secret: string): string {
  return JSON.stringify(secret).slice(1, -1);
}

function replaceEach(input: string, forms: string[]): string {
  return forms.reduce((text, form) => text.replaceAll(form, REDACTED), input);
}
