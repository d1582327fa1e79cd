export const REDACTED = "***REDACTED***";

/** Shorter values would match ordinary text. */
const MIN_SECRET_LENGTH = 8;
const SECRET_WORD = /^(key|apikey|accesskey|token|secret|password|passwd|credentials?|authorization)$/i;
/** As in PGPASSWORD. */
const SECRET_ENDING = /(password|token|secret)$/i;
const CREDENTIAL =
  /(?<![A-Za-z0-9])(?:sk-[\w-]{16,}|gh[pousr]_\w{16,}|AIza[\w-]{16,}|xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{12,}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)/g;
/** The user's name goes too, since a password alone may be a common word. */
const URL_LOGIN = /(?<=:\/\/)[^\s/:@]*:[^\s/@]+(?=@)/g;

/** A secret may be a plain word such as "response". Redacting it in a key, or in these fields, would break a result. */
const FORMAT_WORD = /^[a-z_]+$/;
const FORMAT_FIELDS = new Set(["role", "type", "status", "kind", "error_kind", "change", "configuration"]);

/** Removes known secrets. Everything that is stored or printed passes through one. */
export interface Redactor {
  /** For making the same redactor on another thread. */
  secrets: string[];
  text(text: string): string;
  /** Every string in a JSON value, keys included, but for the words of skill-up's own formats. */
  value<T>(value: T): T;
  /** For files that may be binary. */
  bytes(bytes: Buffer): Buffer;
  /** How many leading bytes of an unfinished stream can be redacted now, without cutting a secret in two. */
  settled(bytes: Buffer): number;
}

export function isSecretName(name: string): boolean {
  return name.split(/[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])/).some((word) => SECRET_WORD.test(word));
}

export function looksLikeCredential(text: string): boolean {
  return text.search(CREDENTIAL) >= 0;
}

/** The values of the variables whose names say that they are secret, and the credentials in any other's value. */
export function secretsIn(env: Record<string, string | undefined>): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) => [
    ...(value && (isSecretName(name) || SECRET_ENDING.test(name)) ? [value] : []),
    ...[CREDENTIAL, URL_LOGIN].flatMap((pattern) => value.match(pattern) ?? []),
  ]);
}

export function createRedactor(known: Iterable<string>): Redactor {
  const secrets = [...known];
  const forms = [...new Set([...secrets].flatMap(formsOf))]
    .filter((form) => form.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  const byteForms = forms.map((form) => Buffer.from(form).toString("latin1"));
  const text = (input: string): string => replaceEach(input, forms);
  const value = (input: unknown): unknown => {
    if (typeof input === "string") return text(input);
    if (Array.isArray(input)) return input.map(value);
    if (input === null || typeof input !== "object") return input;
    return Object.fromEntries(
      Object.entries(input).map(([key, item]) => [
        FORMAT_WORD.test(key) ? key : text(key),
        FORMAT_FIELDS.has(key) && typeof item === "string" && FORMAT_WORD.test(item) ? item : value(item),
      ]),
    );
  };
  return {
    secrets,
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

/** A key pasted with a line end is sent without it. Engines print JSON, and JSON inside JSON, so it is also escaped. */
function formsOf(written: string): string[] {
  const secret = written.trim();
  return [secret, escaped(secret), escaped(escaped(secret))];
}

function escaped(secret: string): string {
  return JSON.stringify(secret).slice(1, -1);
}

function replaceEach(input: string, forms: string[]): string {
  return forms.reduce((text, form) => text.replaceAll(form, REDACTED), input);
}
