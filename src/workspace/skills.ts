import { copyFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { TrialError } from "../results/trial-error.js";
import { skillFiles } from "../suite/skill-files.js";
import type { SkillSource } from "../suite/types.js";
import { locate, makeParents, removePlaced } from "./place.js";
import type { InstalledSkill, Placed, Workspace } from "./types.js";

/** From the workspace. */
export function installPath({ target, name }: SkillSource, skillDir: string): string {
  return target ?? `${skillDir}/${name}`;
}

export async function installSkills(
  workspace: Workspace,
  skills: SkillSource[],
  skillDir: string,
): Promise<InstalledSkill[]> {
  const installed: InstalledSkill[] = [];
  for (const source of skills) {
    const path = installPath(source, skillDir);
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
