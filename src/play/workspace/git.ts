import { appendFileSync, existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { errorCode } from "../../base/errors/problems.js";
import { confine } from "../../base/files/confine.js";
import { listNames } from "../../base/files/folder.js";
import { storedPath } from "../../base/files/stored-path.js";
import { readPathKind, readTextFile } from "../../base/files/text-file.js";
import { singleQuoted } from "../../base/shell/quote.js";
import { formatList } from "../../base/text/printable.js";
import { TrialError } from "../../store/results/trial-error.js";
import { ancestors } from "../../suite/skill.js";
import type { Context } from "../../suite/types.js";
import { describeFailure } from "./shell.js";
import type { Command, Exit, Workspace } from "./types.js";

const EXCLUDES_FILE = "git-excludes";
export const IDENTITY = {
  "user.name": "skill-up",
  "user.email": "skill-up@example.invalid",
  "commit.gpgsign": "false",
};

export async function setUpGit(workspace: Workspace, spec: Context["git"], signal: AbortSignal): Promise<void> {
  const git = (...args: string[]): Promise<void> => requireGit(workspace, { args, signal });
  const holds = async (...args: string[]): Promise<boolean> =>
    (await runGit(workspace, { args, signal })).exitCode === 0;

  // In a --workspace, the user's own name and e-mail stay as they are.
  if (spec.init && !(workspace.existing && existsSync(join(workspace.dir, ".git")))) {
    await git("init", "--quiet");
    for (const [key, value] of Object.entries(IDENTITY)) await git("config", key, value);
  }
  for (const { name, url } of spec.remotes) {
    if (!(await holds("remote", "add", "--", name, url))) await git("remote", "set-url", "--", name, url);
  }
  if (spec.checkout === undefined) return;
  const hasCommits = await holds("rev-parse", "--quiet", "--verify", "HEAD");
  // A fetched commit comes with no branch but main.
  if (spec.commit) await git("branch", "-M", "--", spec.checkout);
  else if (hasCommits) await git("switch", "--quiet", "--", spec.checkout);
  else await git("symbolic-ref", "HEAD", `refs/heads/${spec.checkout}`);
}

/** The user allowed one address, so a submodule is not fetched. Without its files, a case may fail whatever the skill does. */
export async function requireSubmodules(workspace: Workspace, signal: AbortSignal): Promise<void> {
  if (!existsSync(join(workspace.dir, ".gitmodules"))) return;
  const args = ["config", "--null", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"];
  const { stdout } = await runGit(workspace, { args, signal });
  const paths = stdout.split("\0").flatMap((entry) => entry.split("\n")[1] ?? []);
  const empty = paths.filter((path) => {
    const dir = confine(workspace.dir, path);
    return dir && readPathKind(dir) === "folder" && listNames(dir).length === 0;
  });
  if (empty.length === 0) return;
  const advice = `Fill each from repo_fixture, setup_steps or environment.prepare. For one that is not needed, add "${empty[0]}/.keep": "" to context.files`;
  throw new TrialError(
    "setup",
    `context.git.url fetches no submodule, which leaves ${formatList(empty)} empty. ${advice}`,
  );
}

/** Keeps git from listing, staging, stashing or cleaning these paths, in any repository that is made in the workspace. */
export function hideFromGit({ dir, scratch, existing }: Workspace, paths: string[]): void {
  // A pattern starts at the top of the repository, and a --workspace may lie below that.
  const top = (existing && ancestors(dir).find((folder) => existsSync(join(folder, ".git")))) || dir;
  const patterns = paths.map((path) => `/${storedPath(top, path).replace(/[*?[\\ ]/g, "\\$&")}\n`);
  appendFileSync(join(scratch, EXCLUDES_FILE), patterns.join(""));
}

/**
 * Points every git of the attempt at what `hideFromGit` writes. A `.gitignore` or `.git/info/exclude` would change the
 * project, and make Gemini CLI refuse to read the skill's files.
 */
export async function setUpExcludes(workspace: Workspace, signal: AbortSignal): Promise<void> {
  const setting = singleQuoted(`core.excludesFile=${join(workspace.scratch, EXCLUDES_FILE)}`);
  const settings = [workspace.env.GIT_CONFIG_PARAMETERS, setting].filter(Boolean).join(" ");
  workspace.addVariables({ GIT_CONFIG_PARAMETERS: settings });
  if (workspace.existing) await keepUserExcludes(workspace, signal);
}

/** Our list takes the place of the user's own, which must still hold in the user's folder. */
async function keepUserExcludes(workspace: Workspace, signal: AbortSignal): Promise<void> {
  const { HOME = homedir(), XDG_CONFIG_HOME } = process.env;
  const usual = join(XDG_CONFIG_HOME || join(HOME, ".config"), "git/ignore");
  // Not in the workspace's runtime, which may hide the user's home.
  const { stdout = "" } = await execa("git", ["config", "--path", "--default", usual, "core.excludesFile"], {
    cwd: workspace.dir,
    cancelSignal: signal,
    reject: false,
  });
  const read = readTextFile(resolve(workspace.dir, stdout));
  if ("text" in read) appendFileSync(join(workspace.scratch, EXCLUDES_FILE), `${read.text}\n`);
}

export function applyDiff(workspace: Workspace, file: string, signal: AbortSignal): Promise<void> {
  return requireGit(workspace, { args: ["apply", "--", file], signal, expose: [{ path: file }] });
}

/** Tells git's index that the files were copied, not edited. `git diff-index` would not find that out by itself. */
export async function refreshIndex(workspace: Workspace, cwd: string, signal: AbortSignal): Promise<void> {
  const args = [
    "-C",
    cwd,
    "-c",
    "core.fsmonitor=",
    "-c",
    "core.hooksPath=/dev/null",
    "update-index",
    "-q",
    "--refresh",
  ];
  if (workspace.programs.find("git")) await runGit(workspace, { args, signal });
}

async function requireGit(workspace: Workspace, command: Omit<Command, "file">): Promise<void> {
  const exit = await runGit(workspace, command);
  if (exit.exitCode !== 0)
    throw new TrialError("setup", `context.git: git ${command.args[0]} ${describeFailure(exit)}`);
}

async function runGit(workspace: Workspace, command: Omit<Command, "file">): Promise<Exit> {
  // Use the git on the runner's PATH, since a suite may have put a mock first on the agent's.
  const file = workspace.programs.find("git") ?? "git";
  try {
    // `resident` skips the search for stray processes, which these small commands never leave.
    return await workspace.exec({ file, resident: true, ...command });
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
    throw new TrialError("setup", "context.git needs git, which is not on PATH");
  }
}
