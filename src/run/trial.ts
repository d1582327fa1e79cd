import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatList } from "../base/text/printable.js";
import { findVariant, type Plan } from "../plan/plan.js";
import type { Players } from "../plan/players.js";
import { staleAssessment } from "../play/tape/assessment.js";
import type { Attempt } from "../play/types.js";
import { refuseUndecidable } from "../play/undecidable.js";
import { explainUnreachable } from "../play/visibility.js";
import { TEMP_PREFIX } from "../play/workspace/process/watchdog.js";
import type { Assessment, Outcome, TrialResult, Usage } from "../store/results/types.js";
import { addUsage, NOT_PLAYED } from "../store/results/usage.js";
import { readTrial, shelveAttempt, writeTrial } from "../store/store.js";
import { listAttachments } from "../suite/attachments.js";
import { listBans, listHiddenFolders, needsSimulator } from "../suite/case-rules.js";
import type { Case } from "../suite/types.js";
import { type AttemptResult, runAttempt } from "./attempt.js";
import type { PerformTrial } from "./batch.js";
import { guardFrozenInputs } from "./tampering.js";

/** Has the agent play a plan's trials, and stores each attempt at once. */
export function playTrials(plan: Plan, runDir: string): PerformTrial {
  const { players, oldCases } = plan;
  const playToday = playCases(
    plan,
    players,
    new Map(players.suite.cases.map((testCase) => [testCase.id, testCase])),
    runDir,
  );
  if (!oldCases) return playToday;
  const playOld = playCases(plan, oldCases.players, oldCases.cases, runDir);
  return (planned, start) => (oldCases.cases.has(planned.entry.identity.case_id) ? playOld : playToday)(planned, start);
}

function playCases(plan: Plan, players: Players, cases: Map<string, Case>, runDir: string): PerformTrial {
  const { variants } = plan;
  const voidIfTampered = guardFrozenInputs({ ...plan, players });
  return async (planned, start) => {
    const { case_id, configuration } = planned.entry.identity;
    const [testCase, variant] = [cases.get(case_id) as Case, findVariant(variants, configuration)];
    const dir = join(runDir, planned.dir);
    const earlier = readTrial(runDir, planned);
    shelveAttempt(dir);
    const recording = configuration === "with_skill" ? players.recordings?.get(case_id) : undefined;
    const resumedFrom = plan.resumed?.manifest.info.start_time;
    const tape =
      recording &&
      (await import("../play/tape/index.js")).openTape(players, testCase, recording, planned.trial, resumedFrom);
    const unplayable = tape && !("start" in tape);
    const skipped = findSkip(players, testCase) ?? (unplayable ? reportUnplayable(players, tape) : undefined);
    const onActivity = (activity: string, detail?: string): void =>
      start.onActivity(players.redactor.text(activity), detail && players.redactor.text(detail));
    onActivity("set-up");
    const live = { players, testCase, variant, dir, tape: unplayable ? undefined : tape, onActivity };
    let attempt: AttemptResult = skipped ? { outcome: skipped } : await runAttempt(live);
    if (!skipped) {
      attempt.outcome = voidIfTampered(testCase, variant, attempt.outcome);
      attempt = await keepRecording(live, attempt);
    }
    const result: TrialResult = {
      trial: planned.trial,
      confirm: planned.confirm || undefined,
      ...attempt.outcome,
      error: attempt.outcome.error && explainUnreachable(players, attempt.outcome.error),
      slot: start.slot,
      dir: planned.dir,
      attempts: start.attempt,
      retry_usage:
        earlier && addUsage([earlier, earlier.retry_usage].filter((usage): usage is Usage => usage !== undefined)),
    };
    writeTrial(runDir, planned, result);
    return { ...attempt, result };
  };
}

/** Under `--record`, plays the attempt again from its recording, in folders that are not kept. */
async function keepRecording(live: Attempt, result: AttemptResult): Promise<AttemptResult> {
  const { players, tape: recording } = live;
  const { outcome } = result;
  let again: AttemptResult | undefined;
  const warning = await recording?.keep?.(outcome, async (tape) => {
    const onActivity = (): void => live.onActivity("replaying its recording");
    const replayers: Players = {
      ...players,
      choices: { ...players.choices, record: false, replay: true },
      request: { ...players.request, keep: false },
      recorder: undefined,
    };
    const dir = mkdtempSync(join(tmpdir(), `${TEMP_PREFIX}replay-`));
    try {
      again = await runAttempt({ ...live, players: replayers, dir, tape, onActivity });
      return again.outcome;
    } finally {
      rmSync(dir, { recursive: true, force: true });
    }
  });
  if (again && players.host.signal.aborted) {
    // A resume plays it again, and so completes the recording.
    const error = "cancelled before its recording had replayed";
    const cancelled = { status: "ERROR", error, error_kind: "cancelled", grading: null, score: undefined } as const;
    return { outcome: { ...outcome, ...cancelled }, fault: again.fault };
  }
  if (warning === undefined) return result;
  const warnings = [...(outcome.warnings ?? []), warning];
  return { ...result, outcome: { ...outcome, warnings, grading_warnings: outcome.grading_warnings ?? [] } };
}

function reportUnplayable(players: Players, tape: { stale: string } | { ended: Assessment }): Outcome {
  if ("ended" in tape) return { ...NOT_PLAYED, ...tape.ended };
  const reason = tape.stale;
  return players.choices.allowStale
    ? { ...NOT_PLAYED, error_kind: "stale_recording", skip_reason: `it needs a live run: ${reason}` }
    : { ...NOT_PLAYED, ...staleAssessment(players, reason) };
}

/** The result of a case that did not load, that is marked `skip`, that cannot be decided, or that a script cannot play. */
function findSkip(players: Players, testCase: Case): Outcome | undefined {
  const { engine, redactor } = players;
  if (testCase.broken)
    return { ...NOT_PLAYED, status: "ERROR", error_kind: "setup", error: redactor.text(testCase.skip ?? "") };
  if (testCase.skip !== undefined) return { ...NOT_PLAYED, skip_reason: redactor.text(testCase.skip) };
  // A trigger test writes its own checks, and its report points out a skill that never fired.
  const refusal = !players.trigger && refuseUndecidable(players, testCase, engine.name);
  if (refusal) return refusal;
  if (players.request.workspace !== undefined && listHiddenFolders(testCase).length > 0) {
    const error =
      "a command judge's files would replace your own, and could be left for the next agent. Run this case without --workspace";
    return { ...NOT_PLAYED, status: "ERROR", error_kind: "setup", error };
  }
  const refused = listAttachments(testCase).find(({ kind }) => !engine.attaches.includes(kind));
  if (refused) {
    const takes = engine.attaches.length > 0 ? `only ${formatList(engine.attaches)} attachments` : "no attachments";
    const error = `${engine.name} takes ${takes}, so it cannot be sent ${refused.name}. Use another engine, or put the file in the workspace with context.repo_fixture`;
    return { ...NOT_PLAYED, status: "ERROR", error_kind: "setup", error: redactor.text(error) };
  }
  if (testCase.agent?.history && !engine.takesAgentOptions) {
    const reason = `${engine.name} cannot continue the Claude Code session in history_file`;
    if (listBans(testCase).length === 0) return { ...NOT_PLAYED, skip_reason: reason };
    return { ...NOT_PLAYED, status: "ERROR", error_kind: "setup", error: `a ban cannot be checked: ${reason}` };
  }
  if (!engine.scripted) return undefined;
  const reasons = [
    !testCase.reference && "the case has no reference steps for a scripted run to play",
    needsSimulator(testCase) && "the user simulator needs a model, and this run is scripted",
  ];
  const skip_reason = reasons.find((reason) => reason !== false);
  if (!skip_reason) return undefined;
  return { ...NOT_PLAYED, skip_reason };
}
