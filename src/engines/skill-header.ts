import { join } from "node:path";
import type { InstalledSkill } from "../workspace/types.js";
import { readUserText } from "./user-files.js";

/** The text of an installed skill's frontmatter, empty if it has none. */
export function headerOf({ dir }: InstalledSkill): string {
  return /^---\s*\n([\s\S]*?)\n---/.exec(readUserText(join(dir, "SKILL.md")))?.[1] ?? "";
}
