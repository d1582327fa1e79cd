import { existsSync } from "node:fs";
import { join } from "node:path";
import { readOrdinaryFile } from "../files/text-file.js";
import type { InstalledSkill } from "../workspace/types.js";
import { readUserText } from "./user-files.js";

/** The text of an installed skill's frontmatter, empty if it has none. */
export function headerOf({ dir }: InstalledSkill): string {
  return /^---\s*\n([\s\S]*?)\n---/.exec(readUserText(join(dir, "SKILL.md")))?.[1] ?? "";
}

export function hasByteOrderMark({ dir }: InstalledSkill): boolean {
  const file = join(dir, "SKILL.md");
  return existsSync(file) && readOrdinaryFile(file).toString().startsWith("\uFEFF");
}
