import { copyFileSync, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "../files/confine.js";
import { TrialError } from "../results/trial-error.js";
import type { SkillSource } from "../suite/types.js";
import { locate, makeParents, removePlaced } from "./place.js";
import type { InstalledSkill, Placed, Workspace } from "./types.js";
import { tryTo } from "./walk.js";

/** The files that get installed, sorted, with `/`. Links are followed, but never into `evals/`. */
export async function skillFiles(source: SkillSource): Promise<string[]> {
  const root = realpathSync.native(source.path);
  const evals = tryTo(() => realpathSync.native(join(root, "evals")));
  const excluded = await matcher(source.exclude);
  const included = source.include.length === 0 ? () => true : await matcher(source.include);
  const list = (folder: string, prefix: string, above: string[]): string[] =>
    readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = prefix + entry.name;
      const file = join(folder, entry.name);
      const real = entry.isSymbolicLink() ? tryTo(() => realpathSync.native(file)) : file;
      if (!real || entry.name === ".git" || (evals && isWithin(evals, real)) || excluded(path)) return [];
      const kind = real === file ? entry : statSync(real);
      if (!kind.isDirectory()) return kind.isFile() && included(path) ? [path] : [];
      return above.some((seen) => isWithin(real, seen)) ? [] : list(real, `${path}/`, [...above, real]);
    });
  return list(root, "", [root]).sort();
}

/** A pattern that names a folder takes in all that is below it. */
async function matcher(patterns: string[]): Promise<(path: string) => boolean> {
  if (patterns.length === 0) return () => false;
  const { default: picomatch } = await import("picomatch");
  const globs = patterns.map((pattern) => pattern.replace(/\/$/, "")).flatMap((glob) => [glob, `${glob}/**`]);
  return picomatch(globs, { dot: true, nonegate: true });
}

export async function installSkills(
  workspace: Workspace,
  skills: SkillSource[],
  skillDir: string,
): Promise<InstalledSkill[]> {
  const installed: InstalledSkill[] = [];
  for (const source of skills) {
    const path = source.target ?? `${skillDir}/${source.name}`;
    const dir = resolve(workspace.dir, path);
    const placed: Placed[] = [];
    try {
      await copySkill(workspace, source, locate(workspace, path), placed);
    } finally {
      for (const item of placed) workspace.placed.push(item);
    }
    installed.push({ source, dir, discoverable: dirname(dir) === resolve(workspace.dir, skillDir), placed });
  }
  return installed;
}

async function copySkill(workspace: Workspace, source: SkillSource, dir: string, placed: Placed[]): Promise<void> {
  const isNew = !existsSync(dir);
  if (isNew) placed.push(...makeParents(dir), { path: dir, kind: "skill" });
  for (const path of await skillFiles(source)) {
    const from = join(source.path, path);
    const to = isNew ? join(dir, path) : locate(workspace, join(dir, path));
    if (workspace.existing && existsSync(to)) {
      if (statSync(to).isFile() && readFileSync(to).equals(readFileSync(from))) continue;
      throw new TrialError("setup", `installing the skill would overwrite ${to}. Move that copy out of --workspace`);
    }
    const parents = makeParents(to);
    copyFileSync(from, to);
    if (!isNew) placed.push(...parents, { path: to, kind: "skill" });
  }
}

/** Removes what installing created, and nothing that was there before. */
export async function removeSkills(installed: InstalledSkill[]): Promise<void> {
  for (const skill of installed.toReversed()) await removePlaced(skill.placed);
}
