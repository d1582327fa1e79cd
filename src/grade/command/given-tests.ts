import { join } from "node:path";
import { clip, formatList } from "../../base/text/printable.js";
import type { FileChange } from "../../store/results/types.js";
import type { CommandJudge } from "../../suite/types.js";
import type { GradeInput } from "../types.js";
import { markAdded } from "./added-tests.js";
import { findEditedTests, findSetback } from "./edited-tests.js";
import type { Overlay } from "./overlay.js";
import { PYTEST_FOUND_NONE } from "./pytest.js";
import type { TestResult } from "./results.js";
import { runCommand } from "./run.js";
import type { CommandRun } from "./verdict.js";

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
export async function holdToGivenTests(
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
export async function attributeTests(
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
