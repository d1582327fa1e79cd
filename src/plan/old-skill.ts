import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { shortPath, UsageError } from "../base/errors/problems.js";
import { isWithin } from "../base/files/confine.js";
import { tryTo } from "../base/files/try-to.js";
import { TEMP_PREFIX } from "../play/workspace/process/watchdog.js";
import { groupIntoParts } from "../suite/packages.js";
import { isPlugin } from "../suite/plugin.js";
import { withhold } from "../suite/private-paths.js";
import { isSkill, readSkill, testedSkill } from "../suite/skill.js";
import type { SkillSource, Suite } from "../suite/types.js";
import type { FrozenInputs } from "./freeze/suite.js";
import { checkOutTree, findCommit, git, missingRef } from "./git.js";
import { lendIgnored } from "./old-ignored.js";
import { findOldPrefix } from "./old-place.js";

interface OldSkills {
  /** Absent if the skill did not exist at that ref. */
  skills: SkillSource[] | undefined;
  /** The commit or the folder's absolute path, from which the same skills can be had again. */
  source: string;
  /** The temporary folder that holds a commit's files. */
  checkout?: string;
}

/** `ignored` names the files that the old skills take from today's, since no commit has them. */
export function freezeOldSkills(inputs: FrozenInputs, against: string): Promise<OldSkills & { ignored: string[] }> {
  return withOldSkills(inputs.original, against, async ({ skills, source, checkout }) => {
    const lent: string[][] = [];
    for (const [index, today] of inputs.original.skills.entries()) {
      const old = skills?.[index];
      if (checkout && old && old !== today)
        lent.push(await lendIgnored(today.path, await inputs.freezer.skill(today), old.path, checkout));
    }
    const ignored = groupIntoParts(lent.flat()).map(([part]) => part);
    return { skills: skills && (await inputs.skills(skills)), source, ignored };
  });
}

/** Lends the suite's skills as they were at a git ref, or with the tested one taken from a folder. */
export async function withOldSkills<T>(suite: Suite, against: string, use: (old: OldSkills) => Promise<T>): Promise<T> {
  const tested = testedSkill(suite);
  if (!tested)
    throw new UsageError(
      "--against compares two versions of a skill, and this suite installs none.",
      "Leave out --against.",
    );
  // An unset variable in CI would otherwise name the current folder, and compare the skill with itself.
  if (against.trim() === "")
    throw new UsageError(
      "--against needs a git ref or a folder, and got an empty value.",
      "Give one, as in --against main.",
    );
  const folder = resolve(against);
  if (tested.plugin ? isPlugin(folder) || isSkill(folder) : isSkill(folder)) {
    const skills = suite.skills.map((skill) => (skill === tested ? movedTo(skill, folder, suite) : skill));
    return use({ skills, source: folder });
  }
  const commit = await requireCommit(tested.path, against);
  const scratch = mkdtempSync(join(tmpdir(), `${TEMP_PREFIX}old-`));
  try {
    const skills: SkillSource[] = [];
    for (const [index, skill] of suite.skills.entries()) {
      const path = await checkOut(skill, commit, join(scratch, String(index)));
      if (path === undefined && skill === tested && tested.name === suite.skillName)
        return await use({ skills: undefined, source: commit });
      // A helper skill that is new, or lies in another repository, is the same on both sides.
      skills.push(path === undefined ? skill : movedTo(skill, path, suite));
    }
    const existed = skills.some((skill) => !suite.skills.includes(skill));
    return await use({ skills: existed ? skills : undefined, source: commit, checkout: scratch });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function requireCommit(cwd: string, ref: string): Promise<string> {
  const commit = await findCommit(cwd, ref);
  if (commit !== undefined) return commit;
  const found = statSync(ref, { throwIfNoEntry: false });
  if (!found) throw await missingRef("--against", ref, cwd, true);
  const what = found.isDirectory() ? "that folder has no SKILL.md" : "that is a file, not a skill's folder";
  throw new UsageError(
    `--against ${ref}: ${what}, and there is no such git ref.`,
    'Give --against a skill\'s folder, or a ref that "git branch -a" lists.',
  );
}

/**
 * Checks out a skill at a commit into `scratch`. It uses a separate git index, so the user's repository is not changed.
 */
async function checkOut(skill: SkillSource, commit: string, scratch: string): Promise<string | undefined> {
  const prefix = await findOldPrefix(skill, commit);
  if (prefix === undefined) return undefined;
  const entries = (await git(skill.path, ["ls-tree", "-r", "-z", "--full-tree", `${commit}:${prefix}`])) ?? "";
  const links = entries.split("\0").flatMap((entry) => /^120000 [^\t]+\t(.*)/s.exec(entry)?.[1] ?? []);
  // A link may lead anywhere in the repository, and must find what that commit has there.
  const isWhole = links.length > 0 && prefix !== "";
  const tree = join(scratch, "tree", basename(skill.path));
  const path = isWhole ? resolve(tree, prefix) : tree;
  mkdirSync(tree, { recursive: true });
  const fault = await checkOutTree(skill.path, `${commit}:${isWhole ? "" : prefix}`, tree, join(scratch, "index"));
  if (fault !== undefined)
    throw new UsageError(
      `--against: cannot check out ${shortPath(skill.path)} at ${commit}: ${fault}`,
      "Give --against another ref, or a folder.",
    );
  for (const link of links) await relinkUntracked(join(path, link), join(realpathSync.native(skill.path), link));
  return path;
}

/** What no commit has, since it is ignored or outside the repository, is the same on both sides. */
async function relinkUntracked(link: string, today: string): Promise<void> {
  if (existsSync(link) || !existsSync(today) || tryTo(() => readlinkSync(today)) !== readlinkSync(link)) return;
  const target = realpathSync.native(today);
  // The edit added this target, so the old skill did without it.
  if (await git(dirname(today), ["--literal-pathspecs", "ls-files", "--", target])) return;
  unlinkSync(link);
  symlinkSync(target, link);
}

/** The skill as found at `path`. The suite's files are withheld from it too, at the same relative paths. */
export function movedTo(skill: SkillSource, path: string, { privatePaths }: Suite): SkillSource {
  const move = (suitePath: string): string =>
    isWithin(skill.path, suitePath) ? join(path, relative(skill.path, suitePath)) : suitePath;
  const moved = { ...skill, path, names: skill.plugin ? [] : [...new Set([...skill.names, ...readSkill(path).names])] };
  const { definitions, named, origins } = privatePaths;
  const paths = { definitions: definitions.map(move), named: named.map(move), origins: origins?.map(move) ?? [] };
  return withhold(moved, paths, []);
}
