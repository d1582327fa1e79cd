import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { singleQuoted } from "../base/shell/quote.js";
import { clip, formatList } from "../base/text/printable.js";
import { within } from "../base/time/deadline.js";
import { ReachedOutside, withSuiteView } from "../play/workspace/suite-view.js";
import { isIndicator, scoreOfChecks } from "../store/results/score.js";
import { TrialError } from "../store/results/trial-error.js";
import type { Assertion } from "../store/results/types.js";
import type { ScriptJudge } from "../suite/types.js";
import { allPassed, type Judgement, undecided } from "./grading.js";
import { commandFor } from "./interpreter.js";
import { type MetricsChannel, metricsChannel } from "./metrics.js";
import { findMissingTool } from "./missing-tools.js";
import type { GradeInput } from "./types.js";

/** Linux refuses a variable over 128 KiB, and Windows one over 32,767 characters. */
const MAX_VARIABLE_BYTES = process.platform === "win32" ? 30_000 : 120_000;
const MAX_EVIDENCE = 10_000;
const NOT_INSTALLED =
  "which was not found. Install it and run skill-up regrade, or add it to depends_on if it lies outside the skill. If the agent was to write it, ask for it in expect.files_exist";
const CUT_NOTE = `\n(EVAL_FINAL_MESSAGE held only the first ${MAX_VARIABLE_BYTES} bytes; EVAL_FINAL_MESSAGE_PATH has them all)`;

export function nameScriptCheck({ name, shortName }: ScriptJudge): Pick<Assertion, "text" | "label"> {
  return { text: `script: ${name}`, label: `script: ${shortName}` };
}

/** A tripwire does not tell which of the scripts that ran at once tripped it. So one that is blamed runs again, alone. */
export async function judgeByScript(judge: ScriptJudge, input: GradeInput): Promise<Judgement> {
  const run = (): Promise<Judgement> => runScript(judge, input);
  try {
    return await input.takeTurn(run, false);
  } catch (error) {
    if (!(error instanceof ReachedOutside)) throw error;
    const again = await input.takeTurn(run, true);
    // Otherwise its first run has changed the workspace.
    if (again.assertions[0]?.passed === (error.exitCode === 0)) return again;
    throw error;
  }
}

async function runScript(judge: ScriptJudge, input: GradeInput): Promise<Judgement> {
  const { conduct, workspace, redactor, testCase } = input;
  const [file = "", ...args] = commandFor(judge.script, workspace);
  const seconds = judge.timeoutSeconds;
  const reason = new TrialError("timeout", `the judge script timed out after ${seconds} s`);
  const expose = [{ path: file }];
  const dir = mkdtempSync(join(workspace.scratch, "judge-"));
  const channel = judge.metrics && metricsChannel(judge.metrics, dir, redactor);
  const env = { ...variablesFor(input, dir), ...channel?.env };
  try {
    const exit = await within({ signal: input.signal, seconds, reason }, (signal) =>
      withSuiteView(workspace, input).exec({ file, args, env, expose, signal }),
    );
    const missing = findMissingTool(exit, judge.script, workspace.paths.inside(workspace.dir));
    if (missing) return undecided(`the judge script needs ${clip(redactor.text(missing), 200)}, ${NOT_INSTALLED}`);
    const { exitCode, stdout, stderr } = exit;
    const said = clip(redactor.text([stdout.trim(), stderr.trim()].filter(Boolean).join("\n")), MAX_EVIDENCE);
    const actual = `exit code ${exitCode}${said && `: ${clip(said, 1000)}`}`;
    const evidence = (said || actual) + (Buffer.byteLength(conduct.output) > MAX_VARIABLE_BYTES ? CUT_NOTE : "");
    if (exitCode !== 0) return failed(judge, evidence, actual);
    const ran = { ...nameScriptCheck(judge), passed: true, evidence };
    return channel ? withMetrics(judge, ran, channel, input) : allPassed([ran]);
  } catch (error) {
    // Under `judge`, a timeout is a FAIL, because the script often runs the agent's code. Under `judges` it is an
    // ERROR.
    if (error !== reason || testCase.judges.list) throw error;
    return failed(judge, reason.message, reason.message);
  }
}

/** The FAIL of a script. It reported no metrics, so if one is required or has a `min_score`, the trial is vetoed. */
function failed(judge: ScriptJudge, evidence: string, actual: string): Judgement {
  const assertion = { ...nameScriptCheck(judge), passed: false, evidence, expected: "exit code 0", actual };
  const hasFloor = judge.metrics?.some(({ required, minScore }) => required || minScore !== undefined);
  return { ...allPassed([assertion]), veto: hasFloor ? "below_floor" : undefined };
}

/** The metrics make the judge's score, in place of its exit code. */
function withMetrics(judge: ScriptJudge, ran: Assertion, channel: MetricsChannel, { testCase }: GradeInput): Judgement {
  const { checks, undeclared } = channel.read();
  const note =
    undeclared.length > 0 ? `\n(ignored, since "metrics" lacks them: ${clip(formatList(undeclared), 300)})` : "";
  const judgement = allPassed([{ ...ran, evidence: ran.evidence + note }, ...checks]);
  const score = scoreOfChecks(checks);
  const isScored = !judge.metrics?.every(isIndicator);
  if (testCase.threshold !== undefined && isScored && score === undefined)
    throw new TrialError("judge", "the script reported no metric that counts, so there is no score for the threshold");
  return {
    ...judgement,
    score: score ?? 1,
    veto: judgement.status === "FAIL" ? "below_floor" : undefined,
  };
}

/** The script's variables. They name copies in the attempt's folder, because a sandbox hides the run's folder. */
function variablesFor({ conduct, workspace, skillRoot }: GradeInput, dir: string): Record<string, string> {
  const [answer, transcript] = [join(dir, "final_message.txt"), join(dir, "transcript.json")];
  writeFileSync(answer, conduct.output);
  writeFileSync(transcript, JSON.stringify(conduct.transcript, null, 2));
  return {
    EVAL_FINAL_MESSAGE: Buffer.from(conduct.output.replaceAll("\0", "")).subarray(0, MAX_VARIABLE_BYTES).toString(),
    EVAL_FINAL_MESSAGE_PATH: answer,
    EVAL_TRANSCRIPT_PATH: transcript,
    EVAL_EXIT_CODE: String(conduct.exitCode),
    // Python would otherwise write caches into the skill, which would then look changed.
    PYTHONDONTWRITEBYTECODE: "1",
    // pytest would otherwise go through the folders above the skill, and trip every wire there.
    PYTEST_ADDOPTS: `--confcutdir=${singleQuoted(skillRoot)} ${workspace.env.PYTEST_ADDOPTS ?? ""}`,
  };
}
