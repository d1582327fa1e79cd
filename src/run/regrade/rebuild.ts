import { dirname, join, posix } from "node:path";
import { readErrorMessage } from "../../base/errors/problems.js";
import { deadline } from "../../play/deadline.js";
import { type Account, buildConduct, type Evidence } from "../../play/evidence.js";
import { obtainStart, prepare } from "../../play/play.js";
import type { Attempt } from "../../play/types.js";
import { compareWorkspace, takeSnapshot } from "../../play/workspace/changes.js";
import { refreshIndex } from "../../play/workspace/git.js";
import { locateEntry, removeTree } from "../../play/workspace/place.js";
import { restoreChanges, restoreModes, restoreTimes } from "../../play/workspace/stored-changes.js";
import { digestStart, restoreRepositories } from "../../play/workspace/stored-git.js";
import type { Snapshot, Workspace } from "../../play/workspace/types.js";
import { requireMockCalls } from "../../store/mock-calls.js";
import { requireTranscript } from "../../store/read.js";
import { TrialError } from "../../store/results/trial-error.js";
import type { TrialResult } from "../../store/results/types.js";
import { countTokens } from "../../store/results/usage.js";
import type { StoredTrial } from "../../store/trials.js";
import { readWitness } from "../../store/witness.js";
import { readGitState } from "../../store/workspace-state.js";
import { hasOpenJudge } from "../../suite/case-rules.js";
import type { Case } from "../../suite/types.js";
import { type Graded, grade } from "../grade.js";
import { rebuildOutside } from "./outside.js";

/** Whether a check may read what the agent did in git. A file check reaches `.git` only by naming it. */
export function needsStoredGit(testCase: Case, { git_changed }: TrialResult): boolean {
  if (!git_changed) return false;
  return hasOpenJudge(testCase) || /\.git\b/.test(JSON.stringify([testCase.expect, testCase.judges.members]));
}

/** Gives the reason instead if the verdict could differ from that of a run. `engine` is the one that played. */
export function gradeStored(attempt: Attempt, stored: StoredTrial, engine: string): Promise<Graded | string> {
  return withStoredEvidence(attempt, stored, engine, (evidence) => grade(attempt, evidence)).catch((error: unknown) => {
    // Whatever went wrong, the agent's answer is whole, and can be graded again.
    const message = `cannot rebuild the workspace: ${readErrorMessage(error)}`;
    return { assessment: { status: "ERROR", error_kind: "judge", error: message, grading: null }, warnings: [] };
  });
}

/** Makes a workspace as the trial's was made, and puts back what the agent did to it. */
export async function withStoredEvidence<Result>(
  attempt: Attempt,
  stored: StoredTrial,
  engine: string,
  use: (evidence: Evidence) => Promise<Result>,
): Promise<Result | string> {
  const { players, testCase, variant } = attempt;
  const { result } = stored;
  const dir = join(stored.runDir, stored.planned.dir);
  // Before the clock starts, since it has its own time limit.
  await obtainStart(attempt);
  const expired = (): TrialError => new TrialError("setup", "set-up timed out");
  const clock = deadline(players.host.signal, testCase.timeoutSeconds, expired);
  const opened: { workspace?: Workspace } = {};
  try {
    const { workspace, installed } = await prepare(attempt, clock.signal, opened);
    const start = await takeSnapshot(workspace);
    if (!(await restore(workspace, start, { dir, result, testCase }, clock.signal)))
      return "set-up now makes other files than those on which the agent's work in git rests";
    const findObstacle = await rebuildOutside(workspace, testCase, dir);
    if (typeof findObstacle === "string") return findObstacle;
    const { earlier, diff } = await compareWorkspace(workspace, start, testCase);
    // The stored list also has the files that were too large to store.
    const changes = { files: result.changed_files ?? [], unlistedFolder: result.unlisted_folder, earlier, diff };
    const conduct = buildConduct(engine, variant, readAccount(dir, result, testCase));
    const used = await use({ conduct, workspace, installed, changes, model: result.observed_model });
    return findObstacle() ?? used;
  } finally {
    clock.clear();
    await opened.workspace?.close();
  }
}

async function restore(
  workspace: Workspace,
  start: Snapshot,
  { dir, result, testCase }: { dir: string; result: TrialResult; testCase: Case },
  signal: AbortSignal,
): Promise<boolean> {
  const state = workspace.existing ? undefined : readGitState(dir);
  // Files that set-up makes anew each time, such as one that names a commit, would contradict the stored history.
  const git = state && state.start === digestStart(workspace, start) ? state : undefined;
  if (!git && needsStoredGit(testCase, result)) return false;
  for (const root of git ? start.repositories : []) await removeTree(locateEntry(workspace, root));
  await restoreChanges(workspace, dir, result.changed_files ?? []);
  if (git) await restoreRepositories(workspace, git);
  if (hasOpenJudge(testCase) && !workspace.existing) restoreTimes(workspace, start, dir);
  restoreModes(workspace, dir);
  const repositories = git?.entries.map(({ path }) => path) ?? start.repositories;
  for (const path of hasOpenJudge(testCase) && !workspace.existing ? repositories : [])
    if (posix.basename(path) === ".git") await refreshIndex(workspace, dirname(locateEntry(workspace, path)), signal);
  return true;
}

function readAccount(dir: string, result: TrialResult, { input, mocks }: Case): Account {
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
    tokens: countTokens(result),
    durationMs: result.duration_ms,
    mockCalls: mocks && requireMockCalls(dir),
    witness: readWitness(dir),
    skillsUsed: result.skills_used ?? [],
  };
}
