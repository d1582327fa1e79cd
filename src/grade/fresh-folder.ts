import { existsSync, renameSync } from "node:fs";

/** A judge that is retried keeps the files of its earlier tries. */
export function freshFolder(dir: string): string {
  for (let tries = 1; existsSync(dir); tries++) {
    if (!existsSync(`${dir}.try-${tries}`)) renameSync(dir, `${dir}.try-${tries}`);
  }
  return dir;
}
