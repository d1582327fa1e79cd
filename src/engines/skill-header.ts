import { existsSync } from "node:fs";
import { join } from "node:path";
import { readOrdinaryFile } from "../base/files/text-file.js";
import type { InstalledSkill } from "../play/workspace/types.js";
import type { TrialError } from "../store/results/trial-error.js";
import { MANUAL } from "../suite/skill.js";
import { skillFailure } from "./failures.js";
import type { SessionContext } from "./types.js";
import { readUserText } from "./user-files.js";

const REQUIRED_KEYS = [/^["']?name\b/m, /^["']?description\b/m];

/** The text of an installed skill's frontmatter, empty if it has none. */
export function readHeader({ dir }: InstalledSkill): string {
  return /^---\s*\n([\s\S]*?)\n---/.exec(readUserText(join(dir, "SKILL.md")))?.[1] ?? "";
}

export function hasByteOrderMark({ dir }: InstalledSkill): boolean {
  const file = join(dir, "SKILL.md");
  return existsSync(file) && readOrdinaryFile(file).toString().startsWith("\uFEFF");
}

/** Finds a skill that lacks a name or a description, which Gemini CLI skips silently. */
export function findSkillWithoutHeader({ skills }: SessionContext): TrialError | undefined {
  const skipped = skills.find(
    (skill) => skill.discoverable && !REQUIRED_KEYS.every((key) => key.test(readHeader(skill))),
  );
  return skipped && skillFailure(skipped, "Gemini CLI needs a name and a description in the frontmatter of SKILL.md");
}

/** The skills that are for the user to call. A CLI that honours the key does not show them to its model. */
export function listManualSkills({ skills }: SessionContext): InstalledSkill[] {
  return skills.filter((skill) => skill.discoverable && !skill.source.plugin && MANUAL.test(readHeader(skill)));
}

/** The CLI's bundled skills to turn off. That is done by name, so one named like a skill under test must stay on. */
export function bundledSkillsToHide(bundled: string[], { skills }: SessionContext): string[] {
  return bundled.filter((name) => !skills.some(({ source }) => source.names.includes(name)));
}
