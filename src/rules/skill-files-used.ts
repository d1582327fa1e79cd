import { posix } from "node:path";
import { withGlobDeadline } from "../patterns/glob-deadline.js";
import type { Conduct } from "../results/conduct.js";
import { allCommands } from "../shell/commands.js";
import { scriptRunBy } from "../shell/operands.js";
import type { ReadingSubject } from "./matcher.js";
import { located, readsOf } from "./reads.js";
import { typedScripts } from "./scripts.js";
import { globTest, isBelow, isGlob } from "./workspace-files.js";

/** Stands in for a stored trial's workspace, which is gone. No file can exist below this path. */
const NO_WORKSPACE = "/dev/null/workspace";

/** Which of a skill's `files` a stored trial read (or passed to a program), and which it ran. */
export function skillFilesUsed(
  conduct: Pick<Conduct, "actions" | "skillsUsed">,
  skill: ReadingSubject["skills"][number],
  files: string[],
): { read: Set<string>; ran: Set<string> } {
  const subject = { conduct, dir: NO_WORKSPACE, changes: [], skills: [skill] };
  const ofSkill = (path: string): string[] => {
    // A variable in front, such as $CLAUDE_SKILL_DIR, may stand for the skill's folder.
    const inSkill = isBelow(skill.dir, path) ? posix.relative(skill.dir, path) : /\$[^/]+\/(.+)/.exec(path)?.[1];
    if (!inSkill) return [];
    if (files.includes(inSkill)) return [inSkill];
    return isGlob(inSkill) ? withGlobDeadline(inSkill, () => files.filter(globTest(inSkill))) : [];
  };
  const scripts = typedScripts(subject)
    .filter(({ action }) => action.outcome !== "refused")
    .flatMap(({ script }) => allCommands(script))
    .flatMap((command) => located(scriptRunBy(command) ?? "", command.cwd, subject));
  const read = readsOf(subject).named.flatMap(({ path }) => ofSkill(path));
  return { read: new Set(read), ran: new Set(scripts.flatMap(ofSkill)) };
}
