import { existsSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import type { Launch } from "./description.js";

/** What bears the session's id in a folder of the user's history. Only `inherited` may leave it there. */
export function historyOf({ context, userDir, agentHome }: Launch, folder: string, id: string | undefined): string[] {
  const unwanted = agentHome !== "inherited" || context.environment.cleanupSessions;
  if (!unwanted || !id || !/^[\w-]{8,}$/.test(id)) return [];
  return globSync(`**/*${id}*`, {
    cwd: join(userDir, folder),
    absolute: true,
    onlyFiles: false,
    expandDirectories: false,
    followSymbolicLinks: false,
    deep: 4,
  });
}

/** Of the paths that a CLI is about to write, those that are not someone else's already. */
export function notYetThere(paths: string[]): string[] {
  return paths.filter((path) => !existsSync(path));
}
