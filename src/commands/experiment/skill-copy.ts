import { existsSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { makeFolder, writeContent } from "../../store/write.js";
import { skillFiles } from "../../suite/skill-files.js";
import type { SkillSource } from "../../suite/types.js";
import type { Difference, Version } from "../../workspace/types.js";

/** Copies the files that `source` installs into the folder `to`. */
export async function copySkill(source: SkillSource, to: string): Promise<void> {
  const paths = await skillFiles(source);
  createAtomically(to, (draft) => {
    for (const path of paths) copyInto(draft, source.path, path);
  });
}

/** Copies `from` to `to` and applies `edit`. An existing `to` is kept unchanged, for `--resume`. */
export function editedCopy(from: string, to: string, edit: (dir: string) => void): string {
  if (existsSync(to)) return to;
  createAtomically(to, (draft) => {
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

/** The files that differ in content or in being executable. By default, all files of both folders are compared. */
export function differences(from: string, to: string, paths = [...filesIn(from), ...filesIn(to)]): Difference[] {
  const isExecutable = ({ stats }: Version): boolean => (stats.mode & 0o100) !== 0;
  return [...new Set(paths)].sort().flatMap((path) => {
    const [before, after] = [versionOf(from, path), versionOf(to, path)];
    const same =
      before && after
        ? before.content.equals(after.content) && isExecutable(before) === isExecutable(after)
        : before === after;
    return same ? [] : [{ path, before, after }];
  });
}

function versionOf(dir: string, path: string): (Version & { content: Buffer }) | undefined {
  const file = join(dir, path);
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() ? { path, file, stats, content: readFileSync(file) } : undefined;
}

/** Fills a temporary folder and renames it, so that `--resume` never finds a half-written copy. */
function createAtomically(dir: string, fill: (draft: string) => void): void {
  const draft = `${dir}.tmp`;
  rmSync(draft, { recursive: true, force: true });
  makeFolder(draft);
  fill(draft);
  renameSync(draft, dir);
}
