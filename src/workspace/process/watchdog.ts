import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { parse } from "node:path";
import { killMarked } from "./marked.js";
import { ATTEMPT_VARIABLE } from "./sweep.js";

/** Begins every attempt's marker, and is in the name of every temporary folder, of this runner. */
export const RUNNER_ID = randomBytes(5).toString("hex");
export const TEMP_PREFIX = `su-${RUNNER_ID}-`;

/** What is left to clean up if the runner dies now. */
interface Watched {
  groups: number[];
  /** The folders that hold its temporary folders. */
  roots: string[];
}

const groups = new Set<number>();
const roots = new Set<string>();
let openWorkspaces = 0;
let pipe: Socket | undefined;
let lastLine = "";

/** Until the returned function is called, the runner's death ends its processes and removes its folders. */
export function watchWorkspace(tempRoots: string[]): () => void {
  for (const root of tempRoots) roots.add(root);
  openWorkspaces++;
  report();
  return () => {
    openWorkspaces--;
    report();
  };
}

export function watchGroup(leader: number): () => void {
  groups.add(leader);
  report();
  return () => {
    groups.delete(leader);
    report();
  };
}

/** The watchdog acts on the last line that it read. An empty one means that all is tidy. */
function report(): void {
  const watched: Watched = { groups: [...groups], roots: [...roots] };
  const line = openWorkspaces > 0 ? `${JSON.stringify(watched)}\n` : "\n";
  pipe ??= startWatchdog();
  if (line !== lastLine) pipe?.write(line);
  lastLine = line;
}

function startWatchdog(): Socket | undefined {
  // The marker is in two parts: the script is in the watchdog's environment, and it would kill itself.
  const script = `(${cleanUp})(${killMarked}, "${ATTEMPT_VARIABLE}=" + "${RUNNER_ID}", "${TEMP_PREFIX}")`;
  // A shell waits for next to nothing, and starts Node only if there is work.
  const wait =
    'while read -r line; do last=$line; done; [ -z "$last" ] || printf "%s\\n" "$last" | "$0" -e "$CLEAN_UP"';
  const [file, args] =
    process.platform === "win32" ? [process.execPath, ["-e", script]] : ["/bin/sh", ["-c", wait, process.execPath]];
  const child = spawn(file, args, {
    cwd: parse(process.execPath).root,
    env: { CLEAN_UP: script },
    detached: true,
    windowsHide: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // A run can go on without its watchdog.
  child.on("error", () => {}).unref();
  return (child.stdin as Socket | null)?.on("error", () => {}).unref();
}

/** Runs in the watchdog, from its source text. */
async function cleanUp(kill: typeof killMarked, marker: string, prefix: string): Promise<void> {
  const { readdirSync, rmSync } = process.getBuiltinModule("node:fs");
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const lines = await process.getBuiltinModule("node:stream/consumers").text(process.stdin);
  const watched: Partial<Watched> = JSON.parse(lines.split("\n").at(-2) || "{}");
  for (const leader of watched.groups ?? []) {
    try {
      if (process.platform === "win32") spawnSync("taskkill", ["/pid", String(leader), "/t", "/f"]);
      else process.kill(-leader, "SIGKILL");
    } catch {
      // It ended by itself.
    }
  }
  await kill({ marker });
  for (const root of watched.roots ?? []) {
    for (const name of readdirSync(root).filter((entry) => entry.startsWith(prefix))) {
      try {
        rmSync(`${root}/${name}`, { recursive: true, force: true, maxRetries: 2 });
      } catch {
        // The others can still go.
      }
    }
  }
}
