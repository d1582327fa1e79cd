import { join } from "node:path";
import { isToolCache } from "../base/files/caches.js";
import type { SkillSource } from "../suite/types.js";
import { digestFile, digestValue } from "./digest.js";
import type { Players } from "./players.js";

/** Whether a judge could take its rules from this file of the skill. Prose is what most edits change, and is for the agent. */
export function isImportable(path: string): boolean {
  return !/\.(md|txt)$/i.test(path) && !isToolCache(path);
}

export function digestImportable({ suite, inputs }: Players): string {
  const digestSkill = ({ path }: SkillSource): string[][] =>
    inputs
      .skillAt(path)
      .files.filter(isImportable)
      .map((file) => [file, digestFile(join(path, file))]);
  return digestValue(suite.skills.map(digestSkill));
}
