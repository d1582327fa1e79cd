import { createHash } from "node:crypto";
import { appendFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { readErrorMessage } from "../base/errors/problems.js";
import { findOnPath } from "../base/files/programs.js";
import { tryTo } from "../base/files/try-to.js";
import { oneLine } from "../base/text/printable.js";
import { collectPrepareFacts, digestFrozen } from "../plan/fingerprint.js";
import type { Freezer } from "../plan/freeze/freezer.js";
import { buildVariant } from "../plan/variant.js";
import { trialPath } from "../store/paths.js";
import { TrialError } from "../store/results/trial-error.js";
import { writeContent } from "../store/write.js";
import type { Prepare } from "../suite/types.js";
import { deadline } from "./deadline.js";
import { fetchContext } from "./fetched.js";
import { explainSandbox } from "./refusals.js";
import { setupDetail } from "./step-detail.js";
import { pinGit } from "./tape/git.js";
import type { Attempt } from "./types.js";
import { agentView, locateInVersion } from "./visibility.js";
import { openWorkspace } from "./workspace/open.js";
import { placeContext } from "./workspace/prepare.js";
import { type Keep, obtainPrepared, PREPARED_FORMAT } from "./workspace/prepared/cache.js";
import { locatePreparedCache } from "./workspace/prepared/location.js";
import { describeFailure, strictShellCommand } from "./workspace/shell.js";
import { withSuiteView } from "./workspace/suite-view.js";
import type { Prepared, Workspace } from "./workspace/types.js";

/** A venv links to its Python, and a compiled package fits one version of Node. */
const INTERPRETERS = ["node", "python3", "python"];

/** Noon on 1 January 2020. So the steps' commits have the same hashes wherever a recording is replayed. */
const RECORDED_GIT_DATE = "1577880000 +0000";

/** By command and key. A failure is remembered too, so that it is not repeated for every trial. */
const obtained = new WeakMap<Freezer, Map<string, Promise<Prepared>>>();

type VersionFile = Prepare["key"][number] & { digest: string };

class PrepareFailure extends TrialError {
  readonly log: string;

  constructor(cause: string, log: string) {
    super("setup", `environment.prepare ${cause}\nIts log is ${log}`);
    this.log = log;
  }
}

/** The case's starting workspace after the steps. They run only if no earlier trial or run has left it in the cache. */
export async function obtainWorkspace(attempt: Attempt, prepare: Prepare): Promise<Prepared> {
  const { suite, inputs, host } = attempt.players;
  const own = listVersionFiles(attempt);
  const key = computeKey(attempt, own);
  const known = obtained.get(inputs.freezer) ?? new Map<string, Promise<Prepared>>();
  obtained.set(inputs.freezer, known);
  const pending =
    known.get(key) ??
    obtainPrepared({
      key,
      skill: (attempt.players.old?.today ?? suite).root,
      signal: host.signal,
      make: (log, keep) => makeWorkspace(attempt, { ...prepare, key: [...prepare.key, ...own] }, log, keep),
      onWait: () => attempt.onActivity("waiting for another run's environment.prepare"),
    });
  known.set(key, pending);
  try {
    return await pending;
  } catch (error) {
    if (host.signal.aborted) throw new TrialError("cancelled", "the run was interrupted");
    if (error instanceof TrialError) throw error;
    const advice = "Set XDG_CACHE_HOME to a folder that can be written.";
    throw new TrialError(
      "setup",
      `environment.prepare cannot use ${locatePreparedCache()}: ${readErrorMessage(error)}. ${advice}`,
    );
  }
}

/** A run folder may be all that is left of a CI job. */
export function storePrepareLog(error: unknown, trialDir: string): void {
  const log = error instanceof PrepareFailure ? tryTo(() => readFileSync(error.log)) : undefined;
  if (log) writeContent(trialPath(trialDir, "prepareLog"), log);
}

/** A plain run keeps the real clock, since an agent may ask for the commits of this week. */
function chooseGitDate({ choices }: Attempt["players"]): string | undefined {
  return choices.record || choices.replay ? RECORDED_GIT_DATE : undefined;
}

/**
 * The files of the key that the trial's version of the skill has otherwise, to be laid over today's. Without them,
 * `--against` would miss a change to the skill's requirements.
 */
function listVersionFiles(attempt: Attempt): VersionFile[] {
  const { original, freezer } = attempt.players.inputs;
  return (original.environment.prepare?.key ?? []).flatMap(({ from, to }) => {
    const found = locateInVersion(attempt, from);
    if (!found || !existsSync(found.version)) return [];
    const { digest } = freezer.fixture(found.version);
    return digest === freezer.fixture(found.today).digest ? [] : { from: found.version, to, digest };
  });
}

/** The skill's real path is part of it, so that no suite can make the entry that another will use. */
function computeKey({ players, testCase, tape }: Attempt, own: VersionFile[]): string {
  const { suite, inputs, host, image } = players;
  const { prepare, setupSteps, agentHome, cleanupSessions, ...surroundings } = suite.environment;
  const env = { ...host.env, ...surroundings.env };
  const findInterpreter = (name: string): unknown => tryTo(() => realpathSync.native(findOnPath(name, env) ?? "\0"));
  const facts = [
    PREPARED_FORMAT,
    chooseGitDate(players),
    realpathSync.native((players.old?.today ?? suite).root),
    digestFrozen(inputs, [collectPrepareFacts(players), testCase.context, surroundings]),
    inputs.original.environment.path.filter(isAbsolute).map((path) => inputs.live(path, { program: true }).digest),
    image ?? [process.platform, process.arch, process.versions.modules, INTERPRETERS.map(findInterpreter)],
    ...own.map(({ to, digest }) => [to, digest]),
    // The two plays of a recording are prepared apart, so that the steps' times and ids show as noise.
    ...(tape?.measures ? ["second play"] : []),
  ];
  return createHash("sha256").update(JSON.stringify(facts)).digest("hex").slice(0, 32);
}

/** The workspace has no skill and none of a case's variables, so that all variants and alike cases share it. */
async function makeWorkspace(attempt: Attempt, prepare: Prepare, log: string, keep: Keep): Promise<void> {
  const { players, testCase } = attempt;
  const { suite, host, redactor } = players;
  const seconds = prepare.timeoutSeconds;
  const context = await fetchContext(attempt);
  const times = attempt.tape?.measures ? "again, for the second play of its recording" : "once";
  const message = `Preparing the workspace of ${testCase.id}, ${times}. Log: ${log}`;
  host.listener({ type: "notice", level: "info", message });
  const variant = buildVariant(players, "with_skill", suite.skills);
  const workspace = await openWorkspace({
    ...agentView({ ...attempt, variant, testCase: { ...testCase, env: {} } }),
    hostEnv: host.env,
    variant: "prepare",
    keep: false,
    isLarge: true,
    redactor,
  });
  const advice = "Raise environment.prepare.timeout_seconds.";
  const clock = deadline(
    host.signal,
    seconds,
    () => new PrepareFailure(`took all of its ${seconds} s. ${advice}`, log),
  );
  try {
    pinGit(workspace, suite.environment.env, { date: chooseGitDate(players) });
    await placeContext(workspace, context, clock.signal);
    const project = readdirSync(workspace.dir).filter((name) => name !== ".git");
    await runSteps(attempt, workspace, prepare, log, clock.signal);
    await keep(workspace.dir, workspace.paths.inside(workspace.dir), project);
  } catch (error) {
    if (error instanceof TrialError) throw error;
    throw new PrepareFailure(`could not make the workspace: ${readErrorMessage(error)}`, log);
  } finally {
    clock.clear();
    await workspace.close();
  }
}

async function runSteps(
  { players, onActivity }: Attempt,
  workspace: Workspace,
  { steps, key }: Prepare,
  log: string,
  signal: AbortSignal,
): Promise<void> {
  const skillRoot = join(workspace.scratch, "prepare-key");
  mkdirSync(skillRoot);
  for (const { from, to } of key)
    if (existsSync(from)) cpSync(from, join(skillRoot, to), { recursive: true, verbatimSymlinks: true });
  const { exec } = withSuiteView(workspace, { skillRoot, expose: [] });
  for (const step of steps) {
    onActivity("preparing", setupDetail(step, undefined));
    appendFileSync(log, `$ ${workspace.redactor.text(step)}\n`);
    const exit = await exec({ ...strictShellCommand(step, workspace), signal, stdoutFile: log, stderrFile: log });
    onActivity("preparing", setupDetail(step, exit));
    if (exit.exitCode === 0) continue;
    const refused = workspace.network.refused();
    const lines = [
      `step "${oneLine(workspace.redactor.text(step), 80)}" ${describeFailure(exit)}`,
      ...(refused.length > 0 ? [`network_policy refused ${refused.join(", ")}.`] : []),
      ...(`${exit.stdout}${exit.stderr}`.includes(workspace.paths.inside(skillRoot))
        ? ["The steps can read only those files of the skill that environment.prepare.key lists."]
        : []),
      ...(players.suite.environment.type === "sandbox"
        ? explainSandbox(players, [exit.stdout, exit.stderr], workspace)
        : []),
    ];
    throw new PrepareFailure(lines.join("\n"), log);
  }
  onActivity("set-up");
}
