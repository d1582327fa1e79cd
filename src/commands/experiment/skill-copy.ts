import { existsSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { makeFolder, writeContent } from "../../store/write.js";
import { skillFiles } from "../../suite/skill-files.js";
import type { SkillSource } from "../../suite/types.js";
import type { Difference, Version } from "../../workspace/types.js";

/** The files that `source` installs, as a folder of their own. */
export async function copySkill(source: SkillSource, to: string): Promise<void> {
  const paths = await skillFiles(source);
  makeWhole(to, (draft) => {
    for (const path of paths) copyInto(draft, source.path, path);
  });
}

/** A copy of a copy, which `edit` then changes. One that exists is left as it is, for `--resume`. */
export function editedCopy(from: string, to: string, edit: (dir: string) => void): string {
  if (existsSync(to)) return to;
  makeWhole(to, (draft) => {
    for (const path of filesIn(from)) copyInto(draft, from, path);
    edit(draft);
  });
  return to;
}

export function copyInto(to: string, from: string, path: string): void {
  rmSync(join(to, path), { force: true });
  writeContent(join(to, path), readFileSync(join(from, path)), statSync(join(from, path)).mode | 0o200);
}

export function filesIn(dir: string): string[] {
  return globSync("**", { cwd: dir, dot: true }).sort();
}

/** `paths` are those of both copies, unless given. */
export function differences(from: string, to: string, paths = [...filesIn(from), ...filesIn(to)]): Difference[] {
  const isProgram = ({ stats }: Version): boolean => (stats.mode & 0o100) !== 0;
  return [...new Set(paths)].sort().flatMap((path) => {
    const [before, after] = [versionOf(from, path), versionOf(to, path)];
    const same =
      before && after
        ? before.content.equals(after.content) && isProgram(before) === isProgram(after)
        : before === after;
    return same ? [] : [{ path, before, after }];
  });
}

function versionOf(dir: string, path: string): (Version & { content: Buffer }) | undefined {
  const file = join(dir, path);
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() ? { path, file, stats, content: readFileSync(file) } : undefined;
}

/** Under another name first, so that `--resume` never meets half a copy. */
function makeWhole(dir: string, fill: (draft: string) => void): void {
  const draft = `${dir}.tmp`;
  rmSync(draft, { recursive: true, force: true });
  makeFolder(draft);
  fill(draft);
  renameSync(draft, dir);
}
