import { join } from "node:path";
import type { Launch, Plan } from "./description.js";

/** With `cleanup_sessions`: what bears the session's id in a folder of the user's history, and nothing else. */
export function sessionLitter({ context, userDir }: Launch, folder: string): Plan["litter"] {
  return async (sessionId) => {
    if (!context.environment.cleanupSessions || !sessionId || !/^[\w-]{8,}$/.test(sessionId)) return [];
    const { glob } = await import("tinyglobby");
    return glob(`**/*${sessionId}*`, {
      cwd: join(userDir, folder),
      absolute: true,
      onlyFiles: false,
      expandDirectories: false,
      followSymbolicLinks: false,
      deep: 4,
    });
  };
}
