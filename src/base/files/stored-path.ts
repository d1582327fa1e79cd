import { relative, sep } from "node:path";

/** The relative path with `/` as its separator, which is how suites and stored results write paths. */
export function storedPath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, "/");
}

/** For names as the disk has them, which need not be UTF-8. */
export function joinBytes(folder: Buffer, name: Buffer): Buffer {
  return Buffer.concat([folder, Buffer.from(sep), name]);
}
