import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { tryTo } from "../../../base/files/try-to.js";

interface MarkedSearch {
  /** Text in the environment of the processes that are wanted. */
  marker: string;
  /** Text in the environment of those to leave alone all the same. */
  spare?: string;
}

/** Each process with its environment. */
function listProcesses(): [number, string | undefined][] {
  const read = (pid: number, name: string): string => tryTo(() => readFileSync(`/proc/${pid}/${name}`, "utf8")) ?? "";
  // In the middle of exec() a process shows no environment: `undefined` asks for another look.
  const environment = (pid: number): string | undefined =>
    read(pid, "environ") || (/\) [RD] /.test(read(pid, "stat")) ? undefined : read(pid, "environ"));
  // Kernel threads, zombies and other users' processes show neither a program nor an environment.
  const showsProgram = (pid: number): boolean => pid > 0 && existsSync(`/proc/${pid}/exe`);
  return process.platform === "linux"
    ? readdirSync("/proc")
        .map(Number)
        .filter(showsProgram)
        .map((pid) => [pid, environment(pid)])
    : (spawnSync("/bin/ps", ["-AEww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: 2 ** 28 }).stdout ?? "")
        .split("\n")
        .map((line) => [Number.parseInt(line, 10), line]);
}

/** SIGKILLs every process that carries the marker, until none is left. Windows does not show environments. */
export async function killMarked({ marker, spare }: MarkedSearch): Promise<void> {
  for (let round = 0; round < 50 && process.platform !== "win32"; round++) {
    const all = listProcesses();
    const found = all.filter(([pid, text]) => pid > 0 && text?.includes(marker) && !(spare && text.includes(spare)));
    // One may have ended by itself.
    for (const [pid] of found) tryTo(() => process.kill(pid, "SIGKILL"));
    if (found.length === 0 && (round >= 4 || all.every(([, text]) => text !== undefined))) return;
    await new Promise((resolve) => setTimeout(resolve, 1 + round * 3));
  }
}

export const ATTEMPT_VARIABLE = "SKILL_UP_ATTEMPT";
/** Set, to the same value, on processes that live as long as the attempt. */
export const RESIDENT_VARIABLE = "SKILL_UP_RESIDENT";

export type Sweep = (scope: "command" | "attempt") => Promise<void>;

/** Ends an attempt's stray processes. */
export function createSweep(attempt: string): Sweep {
  return (scope) =>
    killMarked({
      marker: `${ATTEMPT_VARIABLE}=${attempt}`,
      spare: scope === "command" ? `${RESIDENT_VARIABLE}=${attempt}` : undefined,
    });
}

/** Whether something that a set-up step started still runs. `env` is the workspace's. */
export async function hasResidents(env: Record<string, string>): Promise<boolean> {
  const marker = `${RESIDENT_VARIABLE}=${env[ATTEMPT_VARIABLE]}`;
  // A sandbox's first process outlasts its command by a moment.
  for (let round = 0; round < 10; round++) {
    if (process.platform === "win32" || !listProcesses().some(([, text]) => text?.includes(marker))) return false;
    await new Promise((resolve) => setTimeout(resolve, 30));
  }
  return true;
}
