import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isExecutable } from "../../base/files/programs.js";
import { singleQuoted } from "../../base/shell/quote.js";
import { KEYLESS_LAUNCHER } from "../../play/witness/shells.js";
import type { SessionRecipe, SessionSetup } from "../description.js";
import { isNamedByServer } from "../overrides.js";

const PRELUDE_REASON = "it names a file that keeps the key from commands, and then runs yours";

/**
 * Keeps the `hidden` variables from what Claude Code starts. Its own scrubbing would start a sandbox and change the
 * permission mode, and its `apiKeyHelper` would add a header to each request.
 */
export function planHiding(
  { dir, context }: SessionSetup,
  hidden: string[],
): Pick<SessionRecipe, "env" | "overrides" | "files"> {
  if (hidden.length === 0) return { env: {}, overrides: [], files: {} };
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
    env: usesLauncher ? { CLAUDE_CODE_SHELL_PREFIX: launcher } : {},
    overrides: [{ env: { CLAUDE_ENV_FILE: prelude }, reason: PRELUDE_REASON }],
    files: {
      [prelude]: `unset ${hidden.join(" ")}\n${other ? `if [ -f ${other} ]; then . ${other}; fi\n` : ""}`,
    },
  };
}

/**
 * Claude Code hands it each command, hook and stdio server as one script. A command must get the agent's shell, so a
 * script goes to sh only if it has a hook's variable and also lacks a command's ending.
 */
function composeLauncher(names: string[]): string {
  return `#!/bin/sh
unset CLAUDE_CODE_SHELL_PREFIX ${names.join(" ")}
case $1 in *'&& pwd -P >| '*) ;; *) [ -z "$CLAUDE_PROJECT_DIR" ] || exec /bin/sh -c "$1" ;; esac
exec "\${SHELL:-/bin/sh}" -c "$1"
`;
}
