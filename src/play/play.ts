import { readFileSync } from "node:fs";
import { readErrorMessage } from "../base/errors/problems.js";
import { provision } from "../mcp/provision.js";
import type { Provision } from "../mcp/types.js";
import { trialPath } from "../store/paths.js";
import { ServerUnavailable, TrialError } from "../store/results/trial-error.js";
import type { Usage } from "../store/results/types.js";
import { writeOutputs } from "../store/store.js";
import { writeContent } from "../store/write.js";
import { listAttachments } from "../suite/attachments.js";
import { expectsExitCode, selectServers } from "../suite/case-rules.js";
import { testedSkill } from "../suite/skill.js";
import { witnessInterest } from "../suite/witness-interest.js";
import { Conversation } from "./conversation.js";
import { type Deadline, deadline } from "./deadline.js";
import { isSettledSoFar } from "./early-stop.js";
import { buildConduct, type Evidence } from "./evidence.js";
import { fetchContext } from "./fetched.js";
import { takePlace } from "./first-request.js";
import { mockHost } from "./mock-host.js";
import { stagePatches } from "./patches.js";
import { sessionBasis, startSession, withInstructions } from "./session.js";
import { setupDetail } from "./step-detail.js";
import type { Attempt } from "./types.js";
import { describeUnconnected, requireBannedServers, requireBannedTools } from "./undecidable.js";
import { agentView, setUpView } from "./visibility.js";
import type { Watch, Watched } from "./watch.js";
import { collectArtifacts } from "./workspace/artifacts.js";
import { captureChanges, takeSnapshot } from "./workspace/changes.js";
import { fullDiskFault } from "./workspace/limits.js";
import { openWorkspace } from "./workspace/open.js";
import { listOutside, storeOutside } from "./workspace/outside.js";
import { prepareWorkspace } from "./workspace/prepare.js";
import { installPath } from "./workspace/skills.js";
import type { Changes, Exit, InstalledSkill, Prepared, Snapshot, Workspace } from "./workspace/types.js";

/** What a play has opened and found so far, so that it can be reported and closed wherever it stops. */
export interface Progress {
  startedAt: number;
  /** How long it waited for another attempt's first request. */
  queuedMs?: number;
  conversation: Conversation;
  workspace?: Workspace;
  mcp?: Provision;
  watch?: Watch | undefined;
  witness?: Watched["witness"];
  changes?: Changes & { gitChanged: boolean };
  /** The servers to which the engine never connected. */
  unconnected: string[];
  /** What may explain a FAIL, which then is this error. */
  doubt?: TrialError | undefined;
  mockUsage: Usage[];
  warnings: string[];
}

/** The workspace and the servers stay open for the judges, until `close`. */
export interface Played extends Progress {
  /** Or what kept the play from leaving any. */
  evidence: Evidence | TrialError;
  close(): Promise<void>;
}

/** All that surrounds the agent. */
interface Stage {
  workspace: Workspace;
  installed: InstalledSkill[];
  mcp: Provision;
  start: Snapshot;
  outside: ReturnType<typeof listOutside>;
  watch: Watch | undefined;
}

/** Has the agent play in a new workspace, and stores what it did. It rejects only if that cannot be stored. */
export async function play(attempt: Attempt): Promise<Played> {
  const { players, testCase, dir } = attempt;
  const seconds = testCase.timeoutSeconds;
  // A fetch and `environment.prepare` have their own time limits. If one fails, `prepare` fails in the same way below.
  await obtainStart(attempt).catch(async (error: unknown) =>
    (await import("./prepared.js")).storePrepareLog(error, dir),
  );
  let culprit: "setup" | "engine" = "setup";
  const clock = deadline(players.host.signal, seconds, () =>
    culprit === "setup"
      ? new TrialError("setup", `set-up took all of its ${seconds} s; the agent never started`)
      : new TrialError("timeout", `timed out after ${seconds} s`),
  );
  const conversation = new Conversation(attempt, clock);
  const progress: Progress = { startedAt: Date.now(), conversation, unconnected: [], mockUsage: [], warnings: [] };
  const close = async (): Promise<void> => {
    progress.watch?.close();
    await progress.mcp?.close();
    await progress.workspace?.close();
  };

  let evidence: Played["evidence"];
  try {
    const prepared = await prepare(attempt, clock.signal, progress);
    const stage = await provide(attempt, prepared, clock, progress);
    culprit = "engine";
    clock.suspend();
    const readyAt = Date.now();
    const { turn, release } = takePlace(attempt);
    if (turn) attempt.onActivity("waiting for the run's first answer");
    await turn;
    progress.queuedMs = Date.now() - readyAt;
    conversation.onAnswer = release;
    conversation.isSettled = (account, signal) => isSettledSoFar(attempt, stage, account, signal);
    clock.restart();
    const failure = await converse(attempt, stage, conversation).catch((error: unknown) => ({ error }));
    release();
    clock.clear();
    evidence = await collect(attempt, stage, failure, progress);
  } catch (thrown) {
    clock.clear();
    evidence = thrown instanceof TrialError ? thrown : new TrialError(culprit, readErrorMessage(thrown));
  }
  try {
    writeOutputs(dir, players.redactor.value(conversation.log.transcript), players.redactor.text(conversation.output));
    for (const [index, { file, name }] of listAttachments(testCase).entries())
      writeContent(trialPath(dir, "attachments", `${index + 1}-${name}`), players.redactor.bytes(readFileSync(file)));
  } catch (error) {
    await close();
    throw error;
  }
  return { ...progress, evidence, close };
}

/** Does the slow work that trials share, so that `prepare` finds it done. */
export async function obtainStart(attempt: Attempt): Promise<void> {
  if (!(await findPrepared(attempt))) await fetchContext(attempt);
}

/** What `environment.prepare` makes for the case. A command makes it once, and then remembers it. */
async function findPrepared(attempt: Attempt): Promise<Prepared | undefined> {
  const { suite, request } = attempt.players;
  if (!suite.environment.prepare || request.workspace !== undefined) return undefined;
  return (await import("./prepared.js")).obtainWorkspace(attempt, suite.environment.prepare);
}

/** A new workspace with the case's files and the configuration's skills. `opened` gets it before anything can fail. */
export async function prepare(
  attempt: Attempt,
  signal: AbortSignal,
  opened: Pick<Progress, "workspace">,
): Promise<Pick<Stage, "workspace" | "installed">> {
  const { players, testCase, variant } = attempt;
  const { suite, request, host, engine, redactor } = players;
  const tested = testedSkill(players.inputs.original);
  const workspace = await openWorkspace({
    ...agentView(attempt),
    skillPath: tested && installPath(tested, engine.skillDir, request.workspace !== undefined),
    searchedNames: engine.searchedNames,
    hostEnv: host.env,
    variant: variant.configuration,
    existing: request.workspace,
    keep: request.keep,
    prepared: await findPrepared(attempt),
    redactor,
  });
  opened.workspace = workspace;
  if (suite.environment.prepare && workspace.existing)
    workspace.warnings.add("environment.prepare did not run: a --workspace is taken to be prepared already");
  attempt.tape?.prepare(workspace);
  const setupSteps = {
    suite: suite.environment.setupSteps,
    case: testCase.setupSteps,
    caseIsFirst: testCase.setupFirst,
  };
  const plan = {
    setupSteps,
    view: setUpView(players, testCase),
    skills: variant.skills,
    layout: engine,
    context: workspace.prepared ? testCase.context : await fetchContext(attempt),
    onStep: (step: string, exit?: Exit) => attempt.onActivity("set-up", setupDetail(step, exit)),
    signal,
  };
  return { workspace, installed: await prepareWorkspace(workspace, plan) };
}

/** Starts the servers, the mocks and the witness. */
async function provide(
  attempt: Attempt,
  { workspace, installed }: Pick<Stage, "workspace" | "installed">,
  clock: Deadline,
  progress: Progress,
): Promise<Stage> {
  const { players, testCase, variant } = attempt;
  const { conversation } = progress;
  progress.mcp = await provision(selectServers(testCase, variant.configuration), {
    workspace,
    recorder: players.recorder,
    caseId: testCase.id,
    signal: clock.signal,
    onFault: clock.abort,
    mockHost: mockHost(attempt, conversation, clock, progress.mockUsage),
  });
  await requireBannedTools(attempt, workspace, progress.mcp.connections, clock.signal);
  const start = await takeSnapshot(workspace);
  clock.signal.throwIfAborted();
  if (testCase.mocks || witnessInterest(testCase)) {
    const { openWatch } = await import("./watch.js");
    const turn = (): number => Math.max(1, conversation.log.spans.length);
    progress.watch = await openWatch(attempt, workspace, installed, { signal: clock.signal, turn, fail: clock.abort });
  }
  return { workspace, installed, mcp: progress.mcp, start, outside: listOutside(workspace), watch: progress.watch };
}

async function converse(
  attempt: Attempt,
  { workspace, installed, mcp, watch }: Stage,
  conversation: Conversation,
): Promise<undefined> {
  const { players, testCase } = attempt;
  const session = await startSession(attempt, "agent", players.engine, {
    ...sessionBasis(attempt, watch?.workspace ?? workspace),
    agent: testCase.agent,
    attachments: listAttachments(testCase),
    effort: attempt.players.engine.effort,
    mcp: mcp.connections,
    expose: mcp.expose,
    mockEnv: watch?.env,
    skills: installed,
    multiTurn: testCase.scenario !== undefined || (testCase.input.type === "turns" && testCase.input.turns.length > 1),
    expectsExitCode: expectsExitCode(testCase),
    mayBeStopped: testCase.stopEarly,
    // A patch is the answer, so it is put within reach of a script alone.
    reference: players.engine.scripted && testCase.reference && stagePatches(testCase.reference, workspace),
  });
  await conversation.hold(withInstructions(session, players.engine, testCase), mcp).finally(() => session.close());
}

/** Stores what the agent left, after a failure too, since that helps to explain it. Throws if the play was not valid. */
async function collect(
  attempt: Attempt,
  { workspace, installed, mcp, start, outside, watch }: Stage,
  failure: { error: unknown } | undefined,
  progress: Progress,
): Promise<Evidence> {
  const { players, testCase, variant, dir } = attempt;
  const { conversation } = progress;
  const fullDisk = fullDiskFault(workspace.dir);
  const conduct = buildConduct(players.engine.name, variant, conversation.account);
  const { fault: bypass, ...watched }: Watched = (await watch?.finish(conduct)) ?? {};
  progress.witness = watched.witness;
  const changes = await captureChanges(workspace, start, testCase, dir);
  progress.changes = changes;
  storeOutside(workspace, outside, dir);
  const artifacts = trialPath(dir, "artifacts");
  const collecting = { redactor: players.redactor, signal: players.host.signal };
  progress.warnings.push(...(await collectArtifacts(workspace, testCase.collectArtifacts, artifacts, collecting)));

  if (bypass && !players.host.signal.aborted) throw bypass;
  if (fullDisk && failure?.error instanceof TrialError && failure.error.kind === "timeout") throw fullDisk;
  if (failure) throw await explainFailure(failure.error, attempt, workspace, mcp);
  progress.unconnected = mcp.unconnected();
  const unconnected = conversation.cutShort ? [] : progress.unconnected;
  const missing =
    unconnected[0] === undefined ? undefined : new TrialError("mcp_unavailable", describeUnconnected(unconnected[0]));
  // Some engines connect only when they need a server. Their PASS stands, but the missing server may explain a FAIL.
  if (missing && players.engine.connectsEagerly) throw missing;
  requireBannedServers(testCase, unconnected);
  progress.doubt = fullDisk ?? missing;
  attempt.collect?.(workspace.dir, changes.files);
  const { log, failure: halt, stoppedEarly } = conversation;
  return { conduct: { ...conduct, ...watched }, workspace, installed, changes, model: log.model, halt, stoppedEarly };
}

async function explainFailure(
  error: unknown,
  { players }: Attempt,
  workspace: Workspace,
  mcp: Provision,
): Promise<unknown> {
  const server = error instanceof ServerUnavailable && mcp.connections.find(({ name }) => name === error.server);
  if (!server || players.engine.scripted === "reference") return error;
  const { whyUnavailable } = await import("../mcp/attempt-client.js");
  return (await whyUnavailable(workspace, server, players.host.signal)) ?? error;
}
