import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";

const GRACE_MS = 1000;

/** Asks a child's process group to end, and makes it after a second. On Windows, its tree, while the child lives. */
export async function endGroup(leader: number, leaderExited: boolean): Promise<void> {
  if (process.platform === "win32") {
    if (!leaderExited) await execa("taskkill", ["/pid", String(leader), "/t", "/f"], { reject: false });
    return;
  }
  // An id is given out again only after its group has emptied, so this one is now somebody else's.
  if (leaderExited && signal(leader, 0)) return;
  if (!signal(-leader, "SIGTERM")) return;
  const deadline = performance.now() + GRACE_MS;
  while (performance.now() < deadline) {
    await sleep(5);
    if (!signal(-leader, 0)) return;
  }
  signal(-leader, "SIGKILL");
}

export function groupIsAlive(leader: number): boolean {
  return process.platform !== "win32" && signal(-leader, 0);
}

function signal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch {
    return false;
  }
}
