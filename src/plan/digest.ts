import { createHash } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";

const DIGEST_LENGTH = 16;
const chunk = Buffer.allocUnsafe(2 ** 20);

export function digestText(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, DIGEST_LENGTH);
}

export function digestValue(value: unknown): string {
  return digestText(JSON.stringify(value));
}

/** Reads in chunks, because a fixture may be larger than memory. */
export function digestFile(file: string, maxBytes = Infinity): string {
  const hash = createHash("sha256");
  const descriptor = openSync(file, "r");
  try {
    for (let total = 0, read = 1; read > 0 && total < maxBytes; total += read) {
      read = readSync(descriptor, chunk);
      hash.update(chunk.subarray(0, read));
    }
  } finally {
    closeSync(descriptor);
  }
  return hash.digest("hex").slice(0, DIGEST_LENGTH);
}
