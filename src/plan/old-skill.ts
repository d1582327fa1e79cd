import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { execa } from "execa";
import { shortPath, UsageError } from "../errors/problems.js";
import { readSkill } from "../suite/skill.js";
import type { SkillSource, Suite } from "../suite/types.js";
import { TEMP_PREFIX } from "../workspace/process/watchdog.js";

interface OldSkills {
  /** Absent if the skill did not exist then. */
  skills: SkillSource[] | undefined;
  close(): void;
}

/** The suite's skills as they were at a git ref, or with the tested one taken from a folder. */
export async function oldSkills(suite: Suite, against: string, env: Record<string, string>): Promise<OldSkills> {
  const tested = suite.skills.find(({ path }) => path === suite.root) ?? suite.skills[0];
  if (!tested) throw new UsageError("--against compares two versions of a skill, and this suite installs none.");
  // An unset variable in CI would otherwise name the current folder, and compare the skill with itself.
  if (against.trim() === "") throw new UsageError("--against needs a git ref or a folder, and got an empty value.");
  const folder = resolve(against);
  if (existsSync(join(folder, "SKILL.md"))) {
    return {
      skills: suite.skills.map((skill) => (skill === tested ? movedTo(skill, folder) : skill)),
      close: () => {},
    };
  }
  const commit = await findCommit(tested.path, against, env);
  const scratch = mkdtempSync(join(tmpdir(), `${TEMP_PREFIX}old-`));
  const close = (): void => rmSync(scratch, { recursive: true, force: true });
  try {
    const skills = await Promise.all(
      suite.skills.map((skill, index) => checkOut(skill, commit, join(scratch, String(index)), env)),
    );
    const existed = skills[suite.skills.indexOf(tested)] !== undefined;
    // A helper skill that is new, or lies in another repository, is the same on both sides.
    return {
      skills: existed ? skills.map((skill, index) => skill ?? (suite.skills[index] as SkillSource)) : undefined,
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}

async function findCommit(cwd: string, ref: string, env: Record<string, string>): Promise<string> {
  const commit = await git(cwd, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`], env);
  if (commit !== undefined) return commit;
  const found = statSync(ref, { throwIfNoEntry: false });
  if (found) {
    const what = found.isDirectory() ? "that folder has no SKILL.md" : "that is a file, not a skill's folder";
    throw new UsageError(`--against ${ref}: ${what}, and there is no such git ref.`);
  }
  const shallow = await git(cwd, ["rev-parse", "--is-shallow-repository"], env);
  if (shallow === undefined) {
    throw new UsageError(`--against ${ref}: that is no folder, and ${shortPath(cwd)} is not in a git repository.`);
  }
  const what =
    shallow === "true" ? "this shallow clone does not have that ref" : "that is no folder and no git ref here";
  throw new UsageError(`--against ${ref}: ${what}. Fetch it first:\n  ${fetchCommand(ref, shallow === "true")}`);
}

function fetchCommand(ref: string, shallow: boolean): string {
  if (/[~^]/.test(ref)) return shallow ? "git fetch --unshallow" : "git fetch";
  const fetch = shallow ? "git fetch --depth=1 origin" : "git fetch origin";
  if (/^[0-9a-f]{40,64}$/.test(ref)) return `${fetch} ${ref}`;
  if (/^[0-9a-f]{7,}$/.test(ref)) return shallow ? "git fetch --unshallow" : "git fetch";
  return ref.startsWith("origin/")
    ? `${fetch} ${ref.slice("origin/".length)}:refs/remotes/${ref}`
    : `${fetch} ${ref}:${ref}`;
}

/** Through an index of its own, so that the user's repository is only read. */
async function checkOut(
  skill: SkillSource,
  commit: string,
  scratch: string,
  env: Record<string, string>,
): Promise<SkillSource | undefined> {
  const prefix = await git(skill.path, ["rev-parse", "--show-prefix"], env);
  const gitDir = await git(skill.path, ["rev-parse", "--absolute-git-dir"], env);
  if ((await git(skill.path, ["cat-file", "-e", `${commit}:${prefix}SKILL.md`], env)) === undefined) return undefined;
  const path = join(scratch, "tree", basename(skill.path));
  mkdirSync(path, { recursive: true });
  const apart = { ...env, GIT_DIR: gitDir, GIT_WORK_TREE: path, GIT_INDEX_FILE: join(scratch, "index") };
  const args = ["-c", "core.sparseCheckout=false", "read-tree", "--reset", "-u", `${commit}:${prefix}`];
  const { failed, stderr } = await execa("git", args, { cwd: path, env: apart, extendEnv: false, reject: false });
  if (failed) throw new UsageError(`--against: cannot check out ${shortPath(skill.path)} at ${commit}: ${stderr}`);
  return movedTo(skill, path);
}

function movedTo(skill: SkillSource, path: string): SkillSource {
  const old = readSkill(path);
  return { ...skill, path, names: [...new Set([...skill.names, ...old.names])] };
}

async function git(cwd: string, args: string[], env: Record<string, string>): Promise<string | undefined> {
  const { failed, stdout } = await execa("git", args, { cwd, env, extendEnv: false, reject: false });
  return failed ? undefined : stdout;
}
