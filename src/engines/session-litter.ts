import { join } from "node:path";
import type { Launch, Plan } from "./description.js";

/** What bears the session's id in a folder of the user's history. Only `inherited` may leave it there. */
export function sessionLitter({ context, userDir, agentHome }: Launch, folder: string): Plan["litter"] {
  return async (sessionId) => {
    const wanted = agentHome !== "inherited" || context.environment.cleanupSessions;
    if (!wanted || !sessionId || !/^[\w-]{8,}$/.test(sessionId)) return [];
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
