import { clip, plural } from "../../base/text/printable.js";
import { scoreOfChecks } from "../../store/results/score.js";
import type { Assertion } from "../../store/results/types.js";
import type { CommandJudge } from "../../suite/types.js";
import { skippedAssertion } from "../checks/finding.js";
import { allPassed, type Judgement, undecided } from "../grading.js";
import type { TestReport, TestResult } from "./results.js";

const MAX_DETAIL = 2000;
const NO_REPORT =
  'the command exited with 0 but gave no JUnit or TAP result, so no test is known to have run. Have it print one or write one to $EVAL_RESULTS_PATH, or name its file in "results". If the exit code is all that it has, set "results: exit_code"';
const PYTEST_ENDED =
  'pytest exited with 0 but gave no result, so the agent\'s code may have ended it. If the command has a --junitxml of its own, name that file in "results"';
const EXEMPT = 'If tests are its task, exempt their files with "!" in "restore"';

/** How the command ended, free of secrets. */
export interface CommandRun {
  /** Absent after a timeout. */
  exitCode: number | undefined;
  /** What to show of its output. */
  output: string;
  report: TestReport | undefined;
  /** Whether it started pytest, which then printed no summary. */
  pytestUnfinished: boolean;
  /** The test files that the agent changed, if its tests could not be told from the others. */
  unattributed?: string;
}

export function commandLabel({ run }: Pick<CommandJudge, "run">): string {
  return `command: ${clip(run.trim().replace(/\s*\n\s*/g, "; "), 200)}`;
}

/** One check for each test, and a last one for the command. */
export function decideCommand(judge: CommandJudge, run: CommandRun): Judgement {
  const { exitCode, output, report, pytestUnfinished, unattributed } = run;
  const tests = report?.tests ?? [];
  const count = (outcome: TestResult["outcome"]): number => tests.filter((test) => test.outcome === outcome).length;
  const [passed, failed, skipped] = [count("passed"), count("failed"), count("skipped")];
  const ending = exitCode === undefined ? `timed out after ${judge.timeoutSeconds} s` : `exit code ${exitCode}`;
  const checks = tests.map((test) => checkTest(test, judge.minTests === undefined && failed > 0));
  const command = (isPassed: boolean, summary: string): Assertion => ({
    text: commandLabel(judge),
    passed: isPassed,
    evidence: [summary, output].filter(Boolean).join("\n"),
  });
  // No threshold makes up for a run that is not whole.
  const fail = (summary: string): Judgement => ({
    ...allPassed([...checks, command(false, summary)]),
    score: 0,
    veto: report && "below_floor",
  });
  const doubt = (error: string): Judgement => ({
    ...undecided(error),
    assertions: [...checks, { ...command(false, ending), error }],
  });

  const [fault] = report?.faults ?? [];
  if (fault) return fail(`${ending}, and ${fault}`);
  if (exitCode === undefined) return fail(ending);
  if (exitCode !== 0 && failed === 0) return fail(report ? `${ending}, though no test failed` : ending);
  if (!report && pytestUnfinished && judge.results === undefined) return doubt(PYTEST_ENDED);
  if (!report) return needsReport(judge) ? doubt(NO_REPORT) : allPassed([command(true, ending)]);
  if (judge.minTests === undefined && skipped > 0 && failed === 0) {
    const first = tests.find(({ outcome }) => outcome === "skipped")?.name;
    const remedy = `If that is meant, set "min_tests" to the number that must run`;
    return doubt(`${skipped} of ${plural(tests.length, "test")} did not run, such as "${first}". ${remedy}`);
  }
  if (passed + failed === 0) return fail(`${ending}, but no test ran`);
  if (unattributed) {
    const why = `the agent changed ${unattributed}, and its own tests cannot be told from the others. ${EXEMPT}`;
    return failed > 0 ? fail(`${ending}; ${why}`) : doubt(why);
  }
  const added = tests.filter(
    ({ isAdded, outcome }) => isAdded && (outcome === "passed" || outcome === "failed"),
  ).length;
  if (passed + failed - added < (judge.minTests ?? 0)) {
    const ran = `only ${plural(passed + failed - added, "test")} ran${added > 0 ? ` besides the agent's own ${added}` : ""}`;
    return fail(`${ending}, but ${ran}, and min_tests is ${judge.minTests}${added > 0 ? `. ${EXEMPT}` : ""}`);
  }
  // The tests alone make the score.
  const summary = `${ending}; ${passed} of ${plural(passed + failed, "test")} passed`;
  return { ...allPassed([...checks, command(failed === 0, summary)]), score: scoreOfChecks(checks) };
}

function needsReport({ results, files, minTests }: CommandJudge): boolean {
  return results !== "exit_code" && (results ?? files ?? minTests) !== undefined;
}

function checkTest({ name, outcome, detail, isAdded }: TestResult, countsSkips: boolean): Assertion {
  const text = `test: ${clip(name, 300)}`;
  const said = clip(detail.trim(), MAX_DETAIL);
  if (outcome === "passed" && isAdded)
    return { text, passed: true, evidence: "passed, but the agent added it", weight: 0 };
  if (outcome === "passed" || outcome === "failed")
    return { text, passed: outcome === "passed", evidence: said || outcome };
  const why = said || (outcome === "todo" ? "it is expected to fail" : "the test runner skipped it");
  return { ...skippedAssertion(text, why), weight: outcome === "skipped" && countsSkips ? undefined : 0 };
}
