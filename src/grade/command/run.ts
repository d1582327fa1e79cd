import { join, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { globSync } from "tinyglobby";
import { confine } from "../../base/files/confine.js";
import { readPathKind } from "../../base/files/text-file.js";
import { clip } from "../../base/text/printable.js";
import { within } from "../../base/time/deadline.js";
import { formatLimit, LIMITS } from "../../play/workspace/limits.js";
import { makeScratchFolder } from "../../play/workspace/scratch.js";
import { strictShellCommand } from "../../play/workspace/shell.js";
import type { Exit, Workspace } from "../../play/workspace/types.js";
import { readRegularFile } from "../../play/workspace/walk.js";
import { TrialError } from "../../store/results/trial-error.js";
import type { CommandJudge } from "../../suite/types.js";
import { findMissingTool } from "../missing-tools.js";
import type { GradeInput } from "../types.js";
import { readJunit } from "./junit.js";
import type { Overlay } from "./overlay.js";
import { gatherPytest, isPytestUnfinished, PYTEST_HAS_NO_LOG, splitRuns } from "./pytest.js";
import type { TestReport, TestResult } from "./results.js";
import { readTap } from "./tap.js";
import type { CommandRun } from "./verdict.js";

/** Of each stream. A test runner's summary comes last. */
const SHOWN_CHARACTERS = 4000;

/** `logs` begins the paths of the files that keep its output. */
export async function runCommand(
  judge: CommandJudge,
  input: GradeInput,
  overlay: Overlay,
  logs: string,
  withPytestLog = true,
): Promise<CommandRun | { missing: string }> {
  const { workspace, redactor } = input;
  for (const path of findResultFiles(judge, workspace.dir)) await overlay.remove(path);
  const [stdoutFile, stderrFile] = [`${logs}stdout.txt`, `${logs}stderr.txt`];
  const folder = makeScratchFolder(workspace, "judge-");
  const results = join(folder, "results");
  const pytest = gatherPytest(strictShellCommand(judge.run, workspace), folder, workspace, withPytestLog);
  const env = {
    EVAL_RESULTS_PATH: results,
    ...pytest.env,
    // Compiled tests would stay behind.
    PYTHONDONTWRITEBYTECODE: "1",
    // Set when node --test is itself running skill-up. With it, the judge's node --test would run no file.
    NODE_TEST_CONTEXT: undefined,
  };
  const reason = new TrialError("timeout", "the judge's command timed out");
  const exit = await within({ signal: input.signal, seconds: judge.timeoutSeconds, reason }, (signal) =>
    workspace.exec({ file: pytest.file, args: pytest.args, env, stdoutFile, stderrFile, signal }),
  ).catch((error: unknown) => (error === reason ? undefined : Promise.reject(error)));

  const seenAt = workspace.paths.inside(workspace.dir);
  // Without the workspace's path, a test has the same name in every trial.
  const clean = (text: string): string => redactor.text(stripVTControlCharacters(text)).replaceAll(seenAt + sep, "");
  const streams = [stdoutFile, stderrFile].map((file) =>
    showEnd(clean(readRegularFile(file, Infinity)?.toString() ?? "")),
  );
  if (withPytestLog && exit?.exitCode && streams.some((text) => text.includes(PYTEST_HAS_NO_LOG)))
    return runCommand(judge, input, overlay, `${logs}no-log-`, false);
  const found =
    exit && judge.results !== "exit_code"
      ? readReport(judge, exit, workspace, { results, pytest: pytest.results })
      : undefined;
  const missing = exit && !found && findMissingTool(exit, "", seenAt);
  if (missing) return { missing: clip(clean(missing), 200) };
  const report = found && {
    faults: found.faults.map(clean),
    tests: found.tests.map((test) =>
      discountEmptyFile({ ...test, name: clean(test.name), detail: clean(test.detail) }, workspace.dir),
    ),
  };
  const pytestUnfinished = isPytestUnfinished(judge.run, pytest.log, streams[0] ?? "");
  return { exitCode: exit?.exitCode, output: streams.filter(Boolean).join("\n"), report, pytestUnfinished };
}

function findResultFiles({ results }: CommandJudge, dir: string): string[] {
  if (results === undefined || results === "exit_code") return [];
  const options = { cwd: dir, dot: true, expandDirectories: false, onlyFiles: false, ignore: ["**/node_modules/**"] };
  return globSync(results, options)
    .filter((path) => !path.endsWith("/"))
    .sort();
}

/** From the files that `results` names; otherwise from `paths` if any was written, or else from the output. */
function readReport(
  judge: CommandJudge,
  exit: Exit,
  { dir, scratch }: Workspace,
  paths: { results: string; pytest: string },
): TestReport | undefined {
  const limit = `over the limit of ${formatLimit(LIMITS.stdoutBytes)}`;
  const readFile = (root: string, path: string): string[] => {
    const file = confine(root, path);
    if (!file || !readPathKind(file)) return [];
    const bytes = readRegularFile(file, LIMITS.stdoutBytes);
    if (!bytes) throw new TrialError("judge", `the test result ${path} is no plain file, or is ${limit}`);
    return [new TextDecoder().decode(bytes)];
  };
  const written =
    judge.results === undefined
      ? [...readFile(scratch, paths.pytest).flatMap(splitRuns), ...readFile(scratch, paths.results)]
      : findResultFiles(judge, dir).flatMap((path) => readFile(dir, path));
  const usesOutput = judge.results === undefined && written.length === 0;
  if (usesOutput && exit.stdoutTruncated)
    throw new TrialError("judge", `the command's output is ${limit}. Have it write its result to $EVAL_RESULTS_PATH`);
  const parse = (text: string): TestReport | undefined =>
    /^TAP version \d+\r?$/m.test(text) ? readTap(text) : (readJunit(text) ?? readTap(text));
  const reports = usesOutput
    ? [parse(stripVTControlCharacters(exit.stdout))].flatMap((report) => report ?? [])
    : written.map((text) => parse(text) ?? { tests: [], faults: ["a result file holds neither JUnit nor TAP"] });
  if (reports.length === 0) return undefined;
  return { tests: reports.flatMap(({ tests }) => tests), faults: reports.flatMap(({ faults }) => faults) };
}

/** node --test reports a file as one passed test if it ended before any of its own, as by `process.exit(0)`. */
function discountEmptyFile(test: TestResult, dir: string): TestResult {
  const isFile = test.outcome === "passed" && /\.[cm]?[jt]s$/.test(test.name) && readPathKind(join(dir, test.name));
  return isFile ? { ...test, outcome: "skipped", detail: "the file ended without reporting a test" } : test;
}

function showEnd(text: string): string {
  const trimmed = text.trim();
  return trimmed.length > SHOWN_CHARACTERS ? `…${trimmed.slice(-SHOWN_CHARACTERS)}` : trimmed;
}
