import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isExecutable } from "../../base/files/programs.js";
import { singleQuoted } from "../../base/shell/quote.js";
import type { McpConnection } from "../../mcp/types.js";
import { KEYLESS_LAUNCHER } from "../../play/witness/shells.js";
import type { SessionRecipe, SessionSetup } from "../description.js";
import { isNamedByServer, withoutKeys } from "../overrides.js";

const PRELUDE_REASON = "it names a file that keeps the key from commands, and then runs yours";
const SERVER_MARK = "SKILL_UP_STARTS_SERVER";

/**
 * Keeps the `hidden` variables from what Claude Code starts. Its own scrubbing would start a sandbox and change the
 * permission mode, and its `apiKeyHelper` would add a header to each request.
 */
export function planHiding(
  { dir, context }: SessionSetup,
  hidden: string[],
): Pick<SessionRecipe, "env" | "overrides" | "files"> & { servers: McpConnection[] } {
  if (hidden.length === 0) return { env: {}, overrides: [], files: {}, servers: context.mcp };
  const { CLAUDE_ENV_FILE: otherFile, CLAUDE_CODE_SHELL_PREFIX: otherPrefix } = context.workspace.env;
  const [prelude, launcher] = [join(dir, "before-command.sh"), join(dir, KEYLESS_LAUNCHER)];
  const other = otherFile && singleQuoted(otherFile);
  writeFileSync(launcher, composeLauncher(hidden.filter((name) => !isNamedByServer(name, context.mcp))), {
    mode: 0o700,
  });
  // The folder may be mounted noexec, and a path with these characters would be taken for a command line.
  const usesLauncher =
    process.platform !== "win32" && !otherPrefix && isExecutable(launcher) && !/ -|[\n;&|]/.test(launcher);
  return {
    servers: withoutKeys(context.mcp, hidden).map((server) =>
      usesLauncher && server.type !== "http" ? { ...server, env: { ...server.env, [SERVER_MARK]: "1" } } : server,
    ),
    env: usesLauncher ? { CLAUDE_CODE_SHELL_PREFIX: launcher } : {},
    overrides: [{ env: { CLAUDE_ENV_FILE: prelude }, reason: PRELUDE_REASON }],
    files: {
      [prelude]: `unset ${hidden.join(" ")}\n${other ? `if [ -f ${other} ]; then . ${other}; fi\n` : ""}`,
    },
  };
}

/**
 * Claude Code hands it each command, hook and stdio server as one script. A command must get the agent's shell, so a
 * script goes to sh only if it has a hook's variable and also lacks a command's ending. A suite's server replaces
 * the shell, or the signal that ends it would stop there, and Claude Code would wait.
 */
function composeLauncher(names: string[]): string {
  return `#!/bin/sh
unset CLAUDE_CODE_SHELL_PREFIX ${names.join(" ")}
[ -z "$${SERVER_MARK}" ] || { unset ${SERVER_MARK}; eval "exec $1"; }
case $1 in *'&& pwd -P >| '*) ;; *) [ -z "$CLAUDE_PROJECT_DIR" ] || exec /bin/sh -c "$1" ;; esac
exec "\${SHELL:-/bin/sh}" -c "$1"
`;
}
