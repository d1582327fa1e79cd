import { rmSync } from "node:fs";
import { hostname } from "node:os";
import * as z from "zod";
import { clearRunFiles } from "./obstacles.js";
import { RUN_FILES, runPath } from "./paths.js";
import { readStoredFile } from "./stored-file.js";
import { removeDrafts, writeJson } from "./write.js";

export const OWNER = RUN_FILES.owner;

const ownerSchema = z.object({ host: z.string(), pid: z.int().positive() });

/** Marks a run folder as being written, so that `--resume` does not pay for its trials a second time. */
export function markRunning(dir: string): () => void {
  const file = runPath(dir, "owner");
  removeDrafts(dir);
  clearRunFiles(dir);
  writeJson(file, { host: hostname(), pid: process.pid } satisfies z.infer<typeof ownerSchema>);
  return () => rmSync(file, { force: true });
}

/** The other process of this machine that is writing the run, if any. */
export function liveOwner(dir: string): number | undefined {
  try {
    const { host, pid } = readStoredFile(runPath(dir, "owner"), ownerSchema, "lock file");
    // Signal 0 only asks whether the process exists.
    return host === hostname() && pid !== process.pid && process.kill(pid, 0) ? pid : undefined;
  } catch {
    return undefined;
  }
}
