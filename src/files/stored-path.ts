import { relative, sep } from "node:path";

/** Relative and with `/`, as suites and stored results have their paths. */
export function storedPath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, "/");
}
