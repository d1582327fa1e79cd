import { existsSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import type { SessionSetup } from "./description.js";

/** The files and folders below `dir` whose names contain a session's id. */
export function filesOfSession(sessionId: string | undefined, dir: string, onlyFiles = false): string[] {
  if (!sessionId || !/^[\w-]{8,}$/.test(sessionId)) return [];
  const options = { absolute: true, expandDirectories: false, followSymbolicLinks: false, deep: 4 };
  return globSync(`**/*${sessionId}*`, { ...options, cwd: dir, onlyFiles });
}

/** A session's files to remove from the user's history. `inherited` keeps them, unless `cleanupSessions` is set. */
export function historyToRemove(
  { context, userDir, agentHome }: SessionSetup,
  folder: string,
  id: string | undefined,
): string[] {
  return agentHome !== "inherited" || context.environment.cleanupSessions
    ? filesOfSession(id, join(userDir, folder))
    : [];
}

/** The paths that do not exist yet. If the CLI makes them, they are safe to remove afterwards. */
export function missingPaths(paths: string[]): string[] {
  return paths.filter((path) => !existsSync(path));
}
