import { existsSync, renameSync } from "node:fs";

/**
 * Moves an existing `dir` aside to `dir.try-N`, so that a retried judge keeps the files of its earlier tries. Returns
 * `dir`.
 */
export function freshFolder(dir: string): string {
  for (let tries = 1; existsSync(dir); tries++) {
    if (!existsSync(`${dir}.try-${tries}`)) renameSync(dir, `${dir}.try-${tries}`);
  }
  return dir;
}
