import { existsSync, readFileSync } from "node:fs";
import { killMarked } from "./marked.js";

export const ATTEMPT_VARIABLE = "SKILL_UP_ATTEMPT";
/** Set, to the same value, on processes that live as long as the attempt. */
export const RESIDENT_VARIABLE = "SKILL_UP_RESIDENT";

/** Process ids cannot go all the way round in this time. */
const NO_WRAP_MS = 1000;
const FEW_PIDS = 200;

export type Sweep = (scope: "command" | "attempt") => Promise<void>;

/** Ends an attempt's stray processes. A short attempt looks only at the ids given out since it began. */
export function createSweep(attempt: string): Sweep {
  const began = performance.now();
  const firstPid = latestPid();
  const candidates = (): number[] | undefined => {
    const count = latestPid() - firstPid;
    if (!firstPid || count < 0 || count > FEW_PIDS || performance.now() - began > NO_WRAP_MS) return undefined;
    return Array.from({ length: count }, (_, index) => firstPid + 1 + index).filter((pid) =>
      existsSync(`/proc/${pid}`),
    );
  };
  return (scope) =>
    killMarked({
      marker: `${ATTEMPT_VARIABLE}=${attempt}`,
      spare: scope === "command" ? `${RESIDENT_VARIABLE}=${attempt}` : undefined,
      candidates,
    });
}

/** 0 where it is not known. /proc/loadavg has it too, but LXC containers get a stale copy of that file. */
function latestPid(): number {
  try {
    return Number(readFileSync("/proc/sys/kernel/ns_last_pid", "utf8")) || 0;
  } catch {
    return 0;
  }
}
