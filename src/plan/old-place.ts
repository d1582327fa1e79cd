import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { storedPath } from "../base/files/stored-path.js";
import { findPluginManifest } from "../suite/plugin.js";
import { parseFrontmatter } from "../suite/skill.js";
import type { SkillSource } from "../suite/types.js";
import { git } from "./git.js";

/**
 * Where a commit has a skill, from the repository's top and with a closing `/`. One that has moved is known by its
 * name, or else by git's renames.
 */
export async function findOldPrefix({ path, names, plugin }: SkillSource, commit: string): Promise<string | undefined> {
  const mark = plugin ? storedPath(path, findPluginManifest(path) ?? path) : "SKILL.md";
  const prefix = await git(path, ["rev-parse", "--show-prefix"]);
  if ((await git(path, ["cat-file", "-e", `${commit}:${prefix}${mark}`])) !== undefined) return prefix;
  const top = await git(path, ["rev-parse", "--show-toplevel"]);
  if (top === undefined) return undefined;
  const files = (await git(top, ["ls-tree", "-r", "-z", "--name-only", commit]))?.split("\0") ?? [];
  const gone = files
    .filter((file) => `/${file}`.endsWith(`/${mark}`) && !existsSync(join(top, file)))
    .map((file) => file.slice(0, -mark.length));
  if (gone.length === 0) return undefined;
  for (const old of gone) {
    const text = (await git(top, ["cat-file", "blob", `${commit}:${old}${mark}`])) ?? "";
    if (names.includes(parseFrontmatter(text, mark, [])?.name ?? posix.basename(old))) return old;
  }
  const diff = (await git(top, ["diff", "-M", "--diff-filter=R", "--name-status", "-z", commit, "--"])) ?? "";
  const renames = [...diff.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)];
  // Skills often share a file, such as a licence, so one rename does not make a move.
  const isMoved = (old: string): boolean => {
    const moved = renames.filter(([, from, to]) => from?.startsWith(old) && to === prefix + from.slice(old.length));
    const count = files.filter((file) => file.startsWith(old)).length;
    return moved.some(([, from]) => from === old + mark) || moved.length * 2 >= count;
  };
  return gone.find(isMoved);
}
