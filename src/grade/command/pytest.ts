import { join } from "node:path";
import { readPathKind } from "../../base/files/text-file.js";
import { singleQuoted } from "../../base/shell/quote.js";
import { type Lookup, shellCommand } from "../../play/workspace/shell.js";
import type { Variables } from "../../play/workspace/variables.js";

/** Its exit code when there are no tests. */
export const PYTEST_FOUND_NONE = 5;

/** What a strict pytest says if the project turns its logging off. */
export const PYTEST_HAS_NO_LOG = "Unknown config option: log_file";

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

/** pytest loads conftest.py, and so perhaps the agent's code, before it opens its log. Until then only the command tells. */
const RUNS_PYTEST = /(^|[;&|(]|\s-m|\b(uv|poetry|pipenv) run)\s*(\w+=\S* +)*(\S*\/)?pytest(?!\S| +--version)/m;

/** Has every run of pytest in `command` make the file `log` as it starts, and add its JUnit to `results` as it ends. */
export function gatherPytest(
  command: Launch,
  folder: string,
  lookup: Lookup,
  withLog: boolean,
): Launch & { results: string; log: string; env: Variables } {
  // pytest expands this variable if it is set. So one that a test starts, and may expect to fail, writes elsewhere.
  const results = join(folder, "pytest$PYTEST_CURRENT_TEST");
  const log = join(folder, "pytest.log");
  const logging = withLog ? `-o log_file=${singleQuoted(log)}` : "";
  const options = `--junitxml=${singleQuoted(results)} ${logging} ${lookup.env.PYTEST_ADDOPTS ?? ""}`;
  const env = { PYTEST_ADDOPTS: options, PYTEST_CURRENT_TEST: undefined };
  // Git's bash makes pipes that no Windows program can open.
  if (process.platform === "win32") return { ...command, results, log, env };
  const { file, args } = shellCommand(GATHER, lookup);
  return { file, args: [...args, "skill-up", results, command.file, ...command.args], results, log, env };
}

/** Whether pytest started and printed no summary. With a `--junitxml` of its own, that is all that shows of its end. */
export function isPytestUnfinished(script: string, log: string, stdout: string): boolean {
  return (readPathKind(log) !== undefined || RUNS_PYTEST.test(script)) && !/\d passed\b/.test(stdout);
}

/** The JUnit of each run. */
export function splitRuns(text: string): string[] {
  return text.split(/(?=<\?xml )/).filter(Boolean);
}
