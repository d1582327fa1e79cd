import { join } from "node:path";
import type { Outcome, StoredRun } from "../../results/types.js";

/** A file in a trial's `outputs/`. The Go skill-up records no folder, and a skipped trial has no outputs. */
export function trialFile(run: StoredRun, { dir, status }: Outcome, name: string): string | undefined {
  if (dir === undefined || status === "SKIP") return undefined;
  const path = `${dir}/outputs/${name}`;
  // A result.json may come from anyone.
  return path.split(/[\\/]/).includes("..") ? undefined : join(run.dir, path);
}
