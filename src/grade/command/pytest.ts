import { join } from "node:path";
import { singleQuoted } from "../../base/shell/quote.js";
import { type Lookup, shellCommand } from "../../play/workspace/shell.js";
import type { Variables } from "../../play/workspace/variables.js";

/** Its exit code when there are no tests. */
export const PYTEST_FOUND_NONE = 5;

/** Each run of pytest writes its file anew, so `$1` is a pipe while the command runs, and then all that came through it. */
const GATHER = `pipe=$1; shift
mkfifo "$pipe" 2>/dev/null || exec "$@"
cat "$pipe" > "$pipe.all" &
exec 9> "$pipe"
"$@" 9>&-
status=$?
exec 9>&-
wait
mv -f "$pipe.all" "$pipe"
exit $status`;

interface Launch {
  file: string;
  args: string[];
}

/** Has every run of pytest in `command` add its JUnit to `results`, a file in `folder`. */
export function gatherPytest(
  command: Launch,
  folder: string,
  lookup: Lookup,
): Launch & { results: string; env: Variables } {
  // pytest expands this variable if it is set. So one that a test starts, and may expect to fail, writes elsewhere.
  const results = join(folder, "pytest$PYTEST_CURRENT_TEST");
  const options = `--junitxml=${singleQuoted(results)} ${lookup.env.PYTEST_ADDOPTS ?? ""}`;
  const env = { PYTEST_ADDOPTS: options, PYTEST_CURRENT_TEST: undefined };
  // Git's bash makes pipes that no Windows program can open.
  if (process.platform === "win32") return { ...command, results, env };
  const { file, args } = shellCommand(GATHER, lookup);
  return { file, args: [...args, "skill-up", results, command.file, ...command.args], results, env };
}

/** The JUnit of each run. */
export function splitRuns(text: string): string[] {
  return text.split(/(?=<\?xml )/).filter(Boolean);
}
