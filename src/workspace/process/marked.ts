interface MarkedSearch {
  /** Text in the environment of the processes that are wanted. */
  marker: string;
  /** Text in the environment of those to leave alone all the same. */
  spare?: string;
  /** Whether the caller made up the marker. No process that is older than the caller can then have inherited it. */
  startedByCaller?: boolean;
}

/**
 * SIGKILLs every process that carries the marker, until none is left. Windows does not show environments.
 * The watchdog runs this function from its source text, so it must use nothing from outside itself.
 */
export async function killMarked({ marker, spare, startedByCaller }: MarkedSearch): Promise<void> {
  const { readdirSync, readFileSync } = process.getBuiltinModule("node:fs");
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const read = (pid: number, name: string): string => {
    try {
      return readFileSync(`/proc/${pid}/${name}`, "utf8");
    } catch {
      return "";
    }
  };
  // The fields after the program's name, which may hold spaces and brackets.
  const status = (pid: number): { state?: string; parent?: string; startedAt: number } => {
    const line = read(pid, "stat");
    const fields = line.slice(line.lastIndexOf(")") + 2).split(" ", 20);
    return { state: fields[0], parent: fields[1], startedAt: Number(fields[19]) };
  };
  const earliest = startedByCaller ? status(process.pid).startedAt : 0;
  const environment = (pid: number): string | undefined => {
    if (status(pid).startedAt < earliest) return "";
    const text = read(pid, "environ");
    if (text) return text;
    // In the middle of exec() a process shows no environment: `undefined` asks for another look.
    const { state, parent } = status(pid);
    const isKernelThread = parent === "2";
    return (state === "R" || state === "D") && !isKernelThread ? undefined : read(pid, "environ");
  };
  const processes = (): [number, string | undefined][] =>
    process.platform === "linux"
      ? readdirSync("/proc")
          .map(Number)
          .filter(Boolean)
          .map((pid) => [pid, environment(pid)])
      : (spawnSync("/bin/ps", ["-AEww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: 2 ** 28 }).stdout ?? "")
          .split("\n")
          .map((line) => [Number.parseInt(line, 10), line]);

  for (let round = 0; round < 50 && process.platform !== "win32"; round++) {
    const all = processes();
    const found = all.filter(([pid, text]) => pid > 0 && text?.includes(marker) && !(spare && text.includes(spare)));
    for (const [pid] of found) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It ended by itself.
      }
    }
    if (found.length === 0 && (round >= 4 || all.every(([, text]) => text !== undefined))) return;
    await new Promise((resolve) => setTimeout(resolve, 1 + round * 3));
  }
}
