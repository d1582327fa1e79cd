import { join } from "node:path";
import { readErrorMessage, shortPath } from "../base/errors/problems.js";
import { isWithin } from "../base/files/confine.js";
import type { Conversation } from "../play/conversation.js";
import { listEngineWarnings } from "../play/engine-warnings.js";
import { explainFailedStep } from "../play/failed-step.js";
import { takeFootprint } from "../play/footprint.js";
import { type Played, play } from "../play/play.js";
import { findRefusals } from "../play/refusals.js";
import { findCodeRead } from "../play/skill-code.js";
import { chargeSession, withStandInUsage } from "../play/spending.js";
import { departedAssessment } from "../play/tape/assessment.js";
import { contamination, findOpenedAnswers, voidIfContaminated } from "../play/transcript/contamination.js";
import { agentPhases } from "../play/transcript/phases.js";
import type { Attempt } from "../play/types.js";
import { describeUnconnected } from "../play/undecidable.js";
import { findUnofferedSkill } from "../play/unoffered.js";
import { EngineHung, TrialError } from "../store/results/trial-error.js";
import type { Assessment, Outcome } from "../store/results/types.js";
import { encodeWarnings, type TrialWarning, tagWarnings } from "../store/results/warnings.js";
import { listGoldenFiles, selectServers } from "../suite/case-rules.js";
import type { Suite } from "../suite/types.js";
import { type Graded, grade } from "./grade.js";

export interface AttemptResult {
  /** Free of secrets. */
  outcome: Outcome;
  /** Why the agent or a judge failed, for the scheduler. */
  fault?: Pick<TrialError, "kind" | "limit">;
}

/** One try at a trial, in a new workspace. It rejects only if its results cannot be stored. */
export async function runAttempt(attempt: Attempt): Promise<AttemptResult> {
  const played = await play(attempt);
  const gradingFrom = Date.now();
  const graded = await gradePlay(attempt, played);
  const ms = Date.now() - gradingFrom;
  const footprint = played.evidence instanceof TrialError ? undefined : await takeFootprint(attempt, played.evidence);
  const taped = attempt.tape?.finish(graded.assessment.status === "PASS");
  await played.close();
  const departure = graded.assessment.error_kind === "cancelled" ? undefined : taped?.departure;
  const assessed = departure
    ? departedAssessment(attempt.players, departure, played.conversation.turns)
    : graded.assessment;
  // In a replay a new failure is not bad luck, so no mean forgives it.
  const isVetoed = assessed.status === "FAIL" && (departure !== undefined || taped?.regressed);
  const assessment = isVetoed ? { ...assessed, vetoed: true } : assessed;
  const unconnected = graded.fault ? [] : played.unconnected.map(describeUnconnected);
  const warnings = [...played.warnings, ...unconnected, ...(taped?.warnings ?? [])];
  const outcome = describeAttempt(attempt, { ...played, warnings }, { ...graded, assessment, ms });
  return {
    outcome: { ...outcome, footprint: attempt.players.redactor.value(footprint) },
    fault: departure ? undefined : graded.fault,
  };
}

/** The same with no grading. A play that is valid is a SKIP. */
export async function playUngraded(attempt: Attempt): Promise<Outcome> {
  const played = await play(attempt);
  await played.close();
  const { evidence, conversation } = played;
  const assessment: Assessment =
    evidence instanceof TrialError ? assessFault(attempt, evidence, conversation) : { status: "SKIP", grading: null };
  return describeAttempt(attempt, played, { assessment, warnings: [], ms: 0 });
}

/** It does not reject, so that the play is always closed. */
async function gradePlay(attempt: Attempt, { evidence, doubt, conversation }: Played): Promise<Graded> {
  const fail = (fault: TrialError, warnings: TrialWarning[] = []): Graded => ({
    assessment: assessFault(attempt, fault, conversation),
    fault,
    warnings,
  });
  if (evidence instanceof TrialError) return fail(evidence);
  const unoffered = findUnofferedSkill(attempt, evidence, conversation.log.unoffered);
  if (unoffered) return fail(unoffered);
  try {
    const graded = await grade(attempt, evidence);
    return doubt && graded.assessment.status === "FAIL" ? fail(doubt, graded.warnings) : graded;
  } catch (thrown) {
    return fail(thrown instanceof TrialError ? thrown : new TrialError("judge", readErrorMessage(thrown)));
  }
}

function assessFault(
  { players, testCase }: Attempt,
  error: TrialError,
  conversation: Conversation,
): Assessment & Pick<Outcome, "pending"> {
  const printed = error instanceof EngineHung && error.output ? `. It had printed:\n${error.output}` : "";
  const assessment = {
    status: "ERROR",
    error: error.message + printed,
    error_kind: error.kind,
    grading: null,
  } as const;
  if (error.kind === "mock_bypassed") return { ...assessment, undecided: true };
  if (error.kind !== "timeout" || conversation.abortedAt === undefined) return assessment;
  const pending = conversation.log.pending(conversation.abortedAt);
  const real = testCase.mcpServers
    .filter(({ mode }) => mode === "real" && players.engine.connectsEagerly)
    .map(({ name }) => `"${name}"`);
  const engine = real.length > 0 ? `the engine, or on the MCP server ${real.join(" or ")} to connect` : "the engine";
  const model = players.engine.protocol === "custom" ? "the engine" : "the model";
  const on = { model, "engine start": engine }[pending.on] ?? pending.on;
  return {
    ...assessment,
    error: `${error.message}, waiting ${Math.round(pending.waited_ms / 1000)} s on ${on}${printed}`,
    pending,
  };
}

/** The record of a closed attempt, free of secrets. */
function describeAttempt(attempt: Attempt, played: Played, graded: Graded & { ms: number }): Outcome {
  const { players, testCase, variant } = attempt;
  const { conversation, startedAt, queuedMs = 0, workspace, witness, changes } = played;
  const { log, turns, spans, account } = conversation;
  const endedAt = Date.now();
  const multiTurn = testCase.input.type === "turns" || testCase.scenario !== undefined;
  const answered = turns.filter(({ status }) => status === "completed" || status === "failed").length;
  const servers = selectServers(testCase, variant.configuration).map(({ name, mode }) => ({
    name,
    mode,
    unconnected: played.unconnected.includes(name) || undefined,
  }));
  const contaminated =
    contamination(log.transcript, log.skillEvents, {
      root: players.suite.root,
      suitePaths: players.suitePaths,
      hidesEvals: hidesEvals(players.suite),
      withheld: variant.withheld,
    }) ??
    findOpenedAnswers(witness, listAnswerFiles(attempt)) ??
    findCodeRead(attempt, log.transcript);
  const assessment = voidIfContaminated(
    withStandInUsage(graded.assessment, [...played.mockUsage, ...conversation.simulatorUsage]),
    contaminated,
    players.suite.environment,
  );
  const edited = players.inputs.edited().map((path) => `${shortPath(path)} was edited during the run`);
  const warnings = tagWarnings("play", [
    ...log.warnings,
    ...edited,
    ...played.warnings,
    ...(workspace?.warnings ?? []),
    ...(workspace?.network.warnings() ?? []),
    ...(played.mcp?.warnings() ?? []),
    ...(played.watch?.warnings() ?? []),
    ...findRefusals(attempt, graded.assessment, conversation, workspace),
    ...explainFailedStep(attempt, graded.assessment, log.transcript),
    ...listEngineWarnings(attempt, log),
  ]);
  return players.redactor.value({
    ...assessment,
    response: account.output,
    duration_ms: account.durationMs,
    turns: multiTurn && turns.length > 0 ? answered : (conversation.engineTurns ?? answered),
    exit_code: assessment.status === "ERROR" && assessment.error_kind !== "judge" ? undefined : account.exitCode,
    turn_results: multiTurn ? unlessEmpty(turns) : undefined,
    ...chargeSession(players, players.engine, log),
    observed_model: log.model,
    observed_version: players.engine.version,
    phases: {
      setup_ms: (spans[0]?.start ?? endedAt) - startedAt - queuedMs,
      ...agentPhases(
        spans,
        log.transcript,
        servers.map(({ name }) => name),
      ),
      grading_ms: graded.ms,
    },
    start_time: new Date(startedAt).toISOString(),
    end_time: new Date(endedAt).toISOString(),
    timeout_seconds: testCase.timeoutSeconds,
    mcp_servers: unlessEmpty(servers),
    stopped_early: conversation.stoppedEarly || undefined,
    tool_calls: log.toolCalls,
    omits_calls: conversation.omitsCalls || undefined,
    denied_tools: unlessEmpty(log.denied),
    witness: witness?.source,
    skills_used: account.skillsUsed,
    contaminated,
    ...encodeWarnings([...warnings, ...graded.warnings]),
    unknown: players.trigger && assessment.status === "ERROR" ? true : undefined,
    changed_files: changes?.files,
    unlisted_folder: changes?.unlistedFolder,
    git_changed: changes?.gitChanged || undefined,
    refused_hosts: unlessEmpty(workspace?.network.refused() ?? []),
    inputs_edited: edited.length > 0 || undefined,
    workspace: players.request.keep ? workspace?.dir : undefined,
  });
}

function hidesEvals({ root, environment: { type, expose } }: Suite): boolean {
  return type !== "none" && !expose.some((path) => isWithin(join(root, "evals"), path));
}

/** The files that say what the case expects. */
function listAnswerFiles({ players: { inputs }, testCase }: Attempt): string[] {
  const original = inputs.original.cases.find(({ id }) => id === testCase.id);
  return [...(original ? [original.at.file, ...listGoldenFiles(original)] : []), ...listGoldenFiles(testCase)];
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
