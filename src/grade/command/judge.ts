import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { globSync } from "tinyglobby";
import { confine } from "../../base/files/confine.js";
import { readPathKind } from "../../base/files/text-file.js";
import { clip, formatList } from "../../base/text/printable.js";
import { within } from "../../base/time/deadline.js";
import { formatLimit, LIMITS } from "../../play/workspace/limits.js";
import { removeTree } from "../../play/workspace/place.js";
import { TEMP_PREFIX } from "../../play/workspace/process/watchdog.js";
import { makeScratchFolder } from "../../play/workspace/scratch.js";
import { strictShellCommand } from "../../play/workspace/shell.js";
import type { Exit, Workspace } from "../../play/workspace/types.js";
import { readRegularFile } from "../../play/workspace/walk.js";
import { trialPath } from "../../store/paths.js";
import { TrialError } from "../../store/results/trial-error.js";
import type { FileChange } from "../../store/results/types.js";
import type { CommandJudge } from "../../suite/types.js";
import { freshFolder } from "../fresh-folder.js";
import { type Judgement, undecided } from "../grading.js";
import { findMissingTool } from "../missing-tools.js";
import type { GradeInput } from "../types.js";
import { findTestFiles, markAdded } from "./added-tests.js";
import { findEditedTests, findSetback } from "./edited-tests.js";
import { readJunit } from "./junit.js";
import { Overlay } from "./overlay.js";
import { gatherPytest, isPytestUnfinished, PYTEST_FOUND_NONE, PYTEST_HAS_NO_LOG, splitRuns } from "./pytest.js";
import { restoreRunnerFiles } from "./restore.js";
import type { TestReport, TestResult } from "./results.js";
import { readTap } from "./tap.js";
import { type CommandRun, decideCommand } from "./verdict.js";

/** Of each stream. A test runner's summary comes last. */
const SHOWN_CHARACTERS = 4000;

/** Runs the judge's command with its files in the workspace, and then takes them out again. */
export async function judgeByCommand(judge: CommandJudge, input: GradeInput): Promise<Judgement> {
  const { workspace, changes, redactor } = input;
  // Not in the scratch folder, where the agent's code could change what the runner copies back.
  const aside = mkdtempSync(join(realpathSync.native(tmpdir()), TEMP_PREFIX));
  const overlay = new Overlay(
    workspace.dir,
    aside,
    changes.files.map(({ path }) => path),
  );
  try {
    const { restored, lost, others } = await restoreRunnerFiles(overlay, workspace.dir, changes, judge.restore);
    if (lost.length > 0) {
      const remedy = `Put it in the judge's "files", and exempt it with "!" in "restore"`;
      return undecided(
        `the agent changed ${redactor.text(lost[0] ?? "")}, which cannot be put back: it is too large, or no plain file. ${remedy}`,
      );
    }
    if (judge.files) await overlay.copy(judge.files);
    const logs = freshFolder(trialPath(input.trialDir, "judges", judge.id));
    const run = await runCommand(judge, input, overlay, join(logs, sep));
    if ("missing" in run)
      return undecided(
        `the judge's command needs ${run.missing}, which was not found. Install it and run skill-up regrade`,
      );
    const kept = others.filter(({ path }) => !judge.files || !readPathKind(join(judge.files, path)));
    const rerun = { overlay, kept, testFiles: findTestFiles(workspace.dir, kept, run.report?.tests ?? []), logs };
    const { doubt, unedited } = await holdToGivenTests(judge, input, run, rerun);
    if (doubt) return undecided(redactor.text(doubt));
    const attributed = await attributeTests(judge, input, run, rerun, unedited);
    const note = restored.length > 0 ? `(ran without the agent's changes to ${clip(formatList(restored), 300)})` : "";
    const output = [redactor.text(note), run.output].filter(Boolean).join("\n");
    return { ...decideCommand(judge, { ...run, ...attributed, output }), extras: {} };
  } finally {
    await overlay.undo().finally(() => removeTree(aside));
  }
}

interface Rerun {
  overlay: Overlay;
  /** The agent's changes that are still in place. */
  kept: FileChange[];
  /** Those of them that may hold tests. */
  testFiles: FileChange[];
  logs: string;
}

/** A run that went no worse on the project's tests as they were. */
interface Unedited {
  run: CommandRun | { missing: string };
  /** The paths that it had as they were. */
  reverted: string[];
}

/**
 * If the agent edited the project's tests, the command runs again on them as they were. Only the case's author knows
 * whether a test that then fails was bent, or was out of date.
 */
async function holdToGivenTests(
  judge: CommandJudge,
  input: GradeInput,
  run: CommandRun,
  { overlay, kept, testFiles, logs }: Rerun,
): Promise<{ doubt?: string; unedited?: Unedited }> {
  const edited = findEditedTests(kept, input.changes, run);
  // A run that fails anyway needs no second opinion, unless a threshold may count its score.
  const mayPass = run.exitCode === 0 || (run.report && input.testCase.threshold !== undefined);
  if (edited.size === 0 || !mayPass) return {};
  for (const [path, before] of edited) await overlay.write(path, before);
  const reverted = [...edited.keys()];
  let again = await runCommand(judge, input, overlay, join(logs, "unedited-tests-"));
  const added = testFiles.flatMap(({ path, change }) => (change === "added" ? path : []));
  // A new test may need an edited helper, or clash with the file from which it was moved.
  if (added.length > 0 && findSetback(run, again)) {
    for (const path of added) await overlay.remove(path);
    reverted.push(...added);
    again = await runCommand(judge, input, overlay, join(logs, "old-tests-"));
  }
  const setback = findSetback(run, again);
  if (!setback) return { unedited: { run: again, reverted } };
  const paths = clip(formatList([...edited.keys()]), 300);
  const remedy = `If the task calls for such changes, list the files with "!" in the judge's "restore". If not, list them without it. Then run skill-up regrade`;
  return { doubt: `without the agent's changes to ${paths}, ${setback}. ${remedy}` };
}

/**
 * Few runners name a test's file. So where the number of tests matters, the command runs again without the agent's
 * changes to test files, and the tests that it then lacks are the agent's.
 */
async function attributeTests(
  judge: CommandJudge,
  input: GradeInput,
  { report }: CommandRun,
  { overlay, testFiles: files, logs }: Rerun,
  unedited: Unedited | undefined,
): Promise<Partial<CommandRun>> {
  const hasFailure = report?.tests.some(({ outcome }) => outcome === "failed");
  if (!report || (!hasFailure && judge.minTests === undefined)) return {};
  // With no hidden tests, the task may be to write some. They count unless they cover for a lost or failed one.
  const mayCountAll = !judge.files && !hasFailure;
  if (files.length === 0 || (mayCountAll && files.every(({ change }) => change === "added"))) return {};
  const unknown = { unattributed: input.redactor.text(clip(formatList(files.map(({ path }) => path)), 300)) };
  for (const { path, change } of files) {
    const before = input.changes.earlier.get(path);
    if (!before && change !== "added") return unknown;
    await (before ? overlay.write(path, before) : overlay.remove(path));
  }
  const isDone = unedited && files.every(({ path }) => unedited.reverted.includes(path));
  const again = isDone ? unedited.run : await runCommand(judge, input, overlay, join(logs, "given-tests-"));
  if ("missing" in again || !again.report || again.report.faults.length > 0) return unknown;
  const given = again.report;
  // With no tests, either the project had none, or the command needs one of the agent's files.
  const hadNone = !judge.files && (!hasFailure || again.exitCode === 0 || again.exitCode === PYTEST_FOUND_NONE);
  if (given.tests.length === 0 && !hadNone) return unknown;
  // The given tests are enough by themselves, whatever the agent has renamed or moved.
  const held = unedited && "report" in unedited.run ? unedited.run.report : undefined;
  if (held && !hasFailure && listGivenPasses(held.tests, given.tests).length >= (judge.minTests ?? 0)) return {};
  const allPass = markAdded(given.tests, listGivenPasses(report.tests, given.tests)).every(
    ({ isAdded, outcome }) => !isAdded || outcome === "skipped" || outcome === "todo",
  );
  return !judge.files && allPass ? {} : { report: { ...report, tests: markAdded(report.tests, given.tests) } };
}

function listGivenPasses(tests: TestResult[], given: TestResult[]): TestResult[] {
  return markAdded(tests, given).filter(({ isAdded, outcome }) => !isAdded && outcome === "passed");
}

/** `logs` begins the paths of the files that keep its output. */
async function runCommand(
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
