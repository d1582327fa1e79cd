import { existsSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import type { SessionSetup } from "./description.js";

/** The files and folders below `dir` that bear a session's id. */
export function namedAfter(sessionId: string | undefined, dir: string, onlyFiles = false): string[] {
  if (!sessionId || !/^[\w-]{8,}$/.test(sessionId)) return [];
  const options = { absolute: true, expandDirectories: false, followSymbolicLinks: false, deep: 4 };
  return globSync(`**/*${sessionId}*`, { ...options, cwd: dir, onlyFiles });
}

/** A session's traces in a folder of the user's history. Only `inherited` may leave them there. */
export function historyOf(
  { context, userDir, agentHome }: SessionSetup,
  folder: string,
  id: string | undefined,
): string[] {
  return agentHome !== "inherited" || context.environment.cleanupSessions ? namedAfter(id, join(userDir, folder)) : [];
}

/** Of the paths that a CLI is about to write, those that are not someone else's already. */
export function notYetThere(paths: string[]): string[] {
  return paths.filter((path) => !existsSync(path));
}
