import {
  chmodSync,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { readErrorMessage } from "../../base/errors/problems.js";
import { tryTo } from "../../base/files/try-to.js";
import { formatDuration } from "../../base/text/figures.js";
import { oneLine } from "../../base/text/printable.js";
import { TrialError } from "../../store/results/trial-error.js";
import { isSkill } from "../../suite/skill.js";
import type { Context, SkillSource } from "../../suite/types.js";
import { applyDiff, requireSubmodules, setUpExcludes, setUpGit } from "./git.js";
import { locate, makeParents } from "./place.js";
import { describeFailure, shellCommand } from "./shell.js";
import { installSkills, type SkillLayout } from "./skills.js";
import { type SuiteView, withSuiteView } from "./suite-view.js";
import type { Exit, InstalledSkill, Workspace } from "./types.js";

interface Preparation {
  /** The suite's steps run before the skills are installed. The case's run last, unless `caseIsFirst` is set. */
  setupSteps: { suite: string[]; case: string[]; caseIsFirst?: boolean | undefined };
  view: SuiteView;
  skills: SkillSource[];
  layout: SkillLayout;
  context: Context;
  signal: AbortSignal;
  /** Called before each set-up step, and again with how it ended. */
  onStep(step: string, exit?: Exit): void;
}

/** Puts in the workspace all that the agent is to find there. */
export async function prepareWorkspace(
  workspace: Workspace,
  { setupSteps, view, skills, layout, context, signal, onStep }: Preparation,
): Promise<InstalledSkill[]> {
  const run = async (step: string): Promise<void> => {
    onStep(step);
    const started = Date.now();
    const command = { ...shellCommand(step, workspace), signal, resident: true };
    const exit = await withSuiteView(workspace, view)
      .exec(command)
      .catch((error: unknown) => {
        if (error !== signal.reason || !(error instanceof TrialError) || error.kind !== "setup") throw error;
        const running = `setup step "${oneLine(step, 80)}" was still running after ${formatDuration(Date.now() - started)}`;
        throw new TrialError("setup", `${running}: ${error.message}`);
      });
    onStep(step, exit);
    if (exit.exitCode !== 0)
      throw new TrialError("setup", `setup step "${oneLine(step, 80)}" ${describeFailure(exit)}`);
  };
  try {
    if (workspace.prepared)
      await (await import("./prepared/copy.js")).copyPrepared(workspace, workspace.prepared, signal);
    await setUpExcludes(workspace, signal);
    for (const step of setupSteps.suite) await run(step);
    if (setupSteps.caseIsFirst) for (const step of setupSteps.case) await run(step);
    const installed = await installSkills(workspace, skills, layout);
    if (!workspace.prepared) await placeContext(workspace, context, signal);
    if (!setupSteps.caseIsFirst && setupSteps.case.length > 0) {
      for (const step of setupSteps.case) await run(step);
      requireStillInstalled(installed);
    }
    if (context.git.commit) await requireSubmodules(workspace, signal);
    return installed;
  } catch (error) {
    if (signal.aborted || error instanceof TrialError) throw error;
    throw new TrialError("setup", `could not prepare the workspace: ${readErrorMessage(error)}`);
  }
}

export async function placeContext(workspace: Workspace, context: Context, signal: AbortSignal): Promise<void> {
  if (context.repoFixture) await copyIn(workspace, realpathSync(context.repoFixture), ".", signal);
  for (const { from, to } of context.copies) await copyIn(workspace, realpathSync(from), to, signal);
  await setUpGit(workspace, context.git, signal);
  for (const [path, text] of Object.entries(context.files)) {
    const file = locate(workspace, path);
    makeParents(file);
    writeFileSync(file, text);
  }
  if (context.git.applyDiff) await applyDiff(workspace, context.git.applyDiff, signal);
}

/** A step such as `git clean -x` takes the skill away, and the trial would then test nothing. */
function requireStillInstalled(installed: InstalledSkill[]): void {
  const lost = installed.find(({ source, dir }) => isSkill(source.path) && !isSkill(dir));
  if (!lost) return;
  const advice = "To run them before it is installed, give the case setup_first: true";
  throw new TrialError("setup", `the case's setup_steps removed the skill ${lost.source.name}. ${advice}`);
}

/** Keeps modes, and links as they are written. `fs.cp` would write through a link that is already there. */
async function copyIn(workspace: Workspace, from: string, path: string, signal: AbortSignal): Promise<void> {
  const stats = lstatSync(from);
  if (stats.isSymbolicLink()) {
    const link = join(workspace.dir, path);
    if (tryTo(() => readlinkSync(link)) !== readlinkSync(from)) symlinkSync(readlinkSync(from), link);
    return;
  }
  const to = locate(workspace, path);
  if (stats.isFile()) {
    makeParents(to);
    // git's objects are read-only, and a `--workspace` has them from the case before.
    if (workspace.existing) tryTo(() => chmodSync(to, stats.mode | 0o200));
    copyFileSync(from, to);
  } else if (stats.isDirectory()) {
    await nextTurn();
    signal.throwIfAborted();
    mkdirSync(to, { recursive: true });
    for (const name of readdirSync(from)) await copyIn(workspace, join(from, name), join(path, name), signal);
  }
}
