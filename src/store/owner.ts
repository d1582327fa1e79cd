import { rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { readStoredFile } from "./stored-file.js";
import { removeDrafts, writeJson } from "./write.js";

export const OWNER = "running.json";

const ownerSchema = z.object({ host: z.string(), pid: z.int().positive() });

/** Marks a run folder as being written, so that `--resume` does not pay for its trials a second time. */
export function markRunning(dir: string): () => void {
  const file = join(dir, OWNER);
  const unmark = (): void => rmSync(file, { force: true, recursive: true });
  removeDrafts(dir);
  unmark();
  writeJson(file, { host: hostname(), pid: process.pid } satisfies z.infer<typeof ownerSchema>);
  return unmark;
}

/** The other process of this machine that is writing the run, if any. */
export function liveOwner(dir: string): number | undefined {
  try {
    const { host, pid } = readStoredFile(join(dir, OWNER), ownerSchema, "lock file");
    // Signal 0 only asks whether the process exists.
    return host === hostname() && pid !== process.pid && process.kill(pid, 0) ? pid : undefined;
  } catch {
    return undefined;
  }
}
