import { rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../errors/problems.js";
import { setUp } from "../execute/attempt/attempt.js";
import { checkWarnings, judge, NO_CHECKS } from "../execute/attempt/judging.js";
import { deadline } from "../execute/deadline.js";
import { type Attempt, type Job, variantOf } from "../plan/job.js";
import { asReused, carryOver, type StoredTrial } from "../plan/reuse.js";
import type { Conduct } from "../results/conduct.js";
import { TrialError } from "../results/trial-error.js";
import type { Assessment, TrialResult } from "../results/types.js";
import { tokensOf } from "../results/usage.js";
import { requireTranscript } from "../store/read.js";
import { copyTrialFiles, writeTrial } from "../store/store.js";
import { readsWorkspace } from "../suite/case-rules.js";
import type { Case } from "../suite/types.js";
import { captureChanges, restoreChanges, snapshot } from "../workspace/changes.js";
import type { Workspace } from "../workspace/types.js";

/** Every key that the earlier grading may have set. */
const UNGRADED = {
  error: undefined,
  error_kind: undefined,
  skip_reason: undefined,
  gates: undefined,
  judge_results: undefined,
  judge_recovery: undefined,
  judge_skills: undefined,
  judge_duration_ms: undefined,
  judge_input_tokens: undefined,
  judge_output_tokens: undefined,
  judge_cost_usd: undefined,
} satisfies Record<Exclude<keyof Assessment, "status" | "grading">, undefined>;

/** Grades a stored trial into `runDir`. False if too little of it was stored to trust a new verdict. */
export async function regradeTrial(job: Job, testCase: Case, stored: StoredTrial, runDir: string): Promise<boolean> {
  const { planned, result } = stored;
  if (!hasAnswer(result)) {
    carryOver(stored, runDir, planned, asReused(stored));
    return true;
  }
  const { configuration } = planned.entry.identity;
  const variant = variantOf(configuration, configuration === "without_skill" ? [] : job.suite.skills);
  const attempt: Attempt = { job, testCase, variant, dir: join(runDir, planned.dir), onActivity: () => {} };
  copyTrialFiles(join(stored.runDir, planned.dir), attempt.dir, ["grading.json", "evaluation.json", "outputs/judge"]);
  const verdict = job.redactor.value(await gradeAgain(attempt, stored));
  const incomplete = readsWorkspace(testCase) && result.changed_files?.some((file) => !file.stored);
  if (incomplete && verdict.status !== result.status) {
    rmSync(attempt.dir, { recursive: true });
    return false;
  }
  const warnings = [
    ...(result.warnings ?? []).filter((text) => text !== NO_CHECKS),
    ...checkWarnings(attempt, verdict),
  ];
  const marks = { ...asReused(stored), warnings: warnings.length > 0 ? warnings : undefined };
  writeTrial(runDir, planned, { ...result, ...UNGRADED, ...verdict, ...marks });
  return true;
}

export function hasAnswer({ error_kind, halted, exit_code }: TrialResult): boolean {
  return exit_code !== undefined && !halted && (error_kind === undefined || error_kind === "judge");
}

/** In a workspace made as the trial's was, with the agent's stored changes put back. */
async function gradeAgain(attempt: Attempt, { runDir, planned, result }: StoredTrial): Promise<Assessment> {
  const { job, testCase, dir } = attempt;
  const clock = deadline(
    job.settings.signal,
    testCase.timeoutSeconds,
    () => new TrialError("setup", "set-up timed out"),
  );
  let opened: Workspace | undefined;
  try {
    const { workspace, skills } = await setUp(attempt, clock.signal, (made) => {
      opened = made;
    });
    const before = await snapshot(workspace);
    await restoreChanges(workspace, join(runDir, planned.dir), result.changed_files ?? []);
    const changes = await captureChanges(workspace, before, { trialDir: dir, redactor: job.redactor });
    return (await judge(attempt, { conduct: storedConduct(attempt, result), workspace, changes }, skills)).verdict;
  } catch (error) {
    // Whatever went wrong, the agent's answer is whole, and can be graded again.
    return {
      status: "ERROR",
      error_kind: "judge",
      error: `cannot rebuild the workspace: ${messageOf(error)}`,
      grading: null,
    };
  } finally {
    clock.clear();
    await opened?.close();
  }
}

function storedConduct({ dir, testCase: { input }, variant }: Attempt, result: TrialResult): Conduct {
  const output = result.response ?? "";
  const plain =
    input.type === "prompt"
      ? [{ turn_number: 1, content: input.prompt, response: output, status: "completed" as const }]
      : [];
  return {
    output,
    exitCode: result.exit_code ?? 0,
    transcript: requireTranscript(dir),
    turns: result.turn_results ?? plain,
    tokens: tokensOf(result),
    durationMs: result.duration_ms,
    skillsUsed: result.skills_used ?? [],
    skillNames: variant.signs.map(({ names }) => names),
  };
}
