import { type Encode, type Span, spansInSource, undisguise } from "./disguises.js";

/** A secret that is shorter than this once its backslashes are removed would match ordinary text. */
const MIN_UNDISGUISED_LENGTH = 6;

/** Gives the places of the secrets in a text, plain or in disguise, in order and without overlaps. */
export function secretFinder(secrets: string[], encode: Encode): (text: string) => Span[] {
  const exact = unique(secrets.flatMap((secret) => [secret, escaped(secret), escaped(escaped(secret))]).map(encode));
  const undisguised = unique(secrets.flatMap(readingsOf).map((form) => undisguise(encode(form), encode))).filter(
    (form) => form.length >= MIN_UNDISGUISED_LENGTH,
  );
  // Logs are full of \" and \n, which cannot be part of a secret of letters and digits.
  const escapeSigns = secrets.every((secret) => /^[\w-]+$/.test(secret)) ? ["\x1b", "\\u", "%"] : ["\x1b", "\\", "%"];
  return (text) => {
    const plain = spansOf(exact, text);
    if (undisguised.length === 0 || !escapeSigns.some((sign) => text.includes(sign))) return plain;
    const hidden = spansOf(undisguised, undisguise(text, encode));
    return merged([...plain, ...spansInSource(text, hidden, encode)]);
  };
}

function spansOf(forms: string[], text: string): Span[] {
  const spans: Span[] = [];
  for (const form of forms) {
    for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + form.length))
      spans.push({ start, end: start + form.length });
  }
  return merged(spans);
}

function merged(spans: Span[]): Span[] {
  const apart: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else apart.push(span);
  }
  return apart;
}

function escaped(secret: string): string {
  return JSON.stringify(secret).slice(1, -1);
}

/** A secret's own `\` or `%` may or may not be read as an escape, and `undisguise` decodes only ASCII from `%`. */
function readingsOf(secret: string): string[] {
  return [
    secret,
    secret.replaceAll("\\", ""),
    secret.replaceAll("%", "%25"),
    secret.replace(/%|[^\p{ASCII}\p{Cs}]/gu, encodeURIComponent),
  ];
}

function unique(forms: string[]): string[] {
  return [...new Set(forms)];
}
