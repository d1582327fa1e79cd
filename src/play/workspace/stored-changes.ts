import { chmodSync, copyFileSync, linkSync, lstatSync, lutimesSync, mkdirSync, rmdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "../../base/errors/problems.js";
import { confine } from "../../base/files/confine.js";
import { tryTo } from "../../base/files/try-to.js";
import type { Redactor } from "../../base/secrets/redactor.js";
import { trialPath } from "../../store/paths.js";
import { groupBy } from "../../store/results/group-by.js";
import type { FileChange } from "../../store/results/types.js";
import { readLayout, readPathList, writeLayout, writePathList } from "../../store/workspace-state.js";
import { writeContent } from "../../store/write.js";
import { COMPRESSED_BY_GIT, createCleanTest } from "./git-objects.js";
import { LIMITS } from "./limits.js";
import { findParent } from "./listing.js";
import { locate, locateEntry, makeParents, removeTree } from "./place.js";
import type { Difference, Entry, Listing, Snapshot, Workspace } from "./types.js";
import { readRegularFile } from "./walk.js";

const RECENT_MS = 3_600_000;

/** Stores what no copy of a file would bring back. `stored` are the files that have a copy. */
export function storeLayout(
  { dir, paths, redactor }: Workspace,
  { start, end, stored }: { start: Snapshot; end: Listing; stored: Set<string> },
  trialDir: string,
): void {
  const isPlain = (path: string): boolean => redactor.text(path) === path;
  const [files, folders] = [[...end.files.values()], [...end.folders.values()]];
  const filled = new Set<string>();
  for (const entries of [files, folders]) for (const { path } of entries) filled.add(findParent(path));
  const empty = [...end.folders.keys()].filter((path) => !filled.has(path) && isPlain(path));
  writePathList(trialDir, "emptyFolders", empty.slice(0, LIMITS.storedFiles));

  const copied = files.filter(({ path }) => stored.has(path));
  const modes = [
    ...copied.filter((entry) => entry.stats.isFile() && hasOddMode(entry)),
    ...folders.filter((entry) => [entry, start.folders.get(entry.path) ?? entry].some(hasOddMode)),
  ].flatMap(({ path, stats }): [string, number][] => (isPlain(path) ? [[path, stats.mode & 0o7777]] : []));
  const removed_folders = [...start.folders.keys()].filter((path) => !end.folders.has(path) && isPlain(path));
  const isRebuilt = (path: string): boolean => stored.has(path) || (start.files.has(path) && isPlain(path));
  const shared = files.filter(({ path, stats }) => stats.nlink > 1 && stats.isFile() && isRebuilt(path));
  const hard_links = groupBy(shared, ({ stats }) => String(stats.ino))
    .map(([, names]) => names.map(({ path }) => path))
    .filter((paths) => paths.length > 1 && paths.some((path) => stored.has(path)));
  const written = files
    .filter(({ path, stats }) => isRebuilt(path) && stats.mtimeMs !== start.files.get(path)?.stats.mtimeMs)
    .map(({ path, stats }): [string, number] => [path, stats.mtimeMs]);
  const times = { from: start.takenAt, to: Date.now(), files: written };
  if (copied.length + written.length + modes.length + removed_folders.length + hard_links.length > 0)
    writeLayout(trialDir, { workspace: paths.inside(dir), modes, removed_folders, hard_links, times });
}

function hasOddMode({ stats }: Entry): boolean {
  return (stats.mode & 0o7777) !== (stats.isDirectory() || stats.mode & 0o100 ? 0o755 : 0o644);
}

/** Copies new and changed files, in the order given, while there is room. Returns their paths. */
export function storeChanges(differences: Difference[], trialDir: string, redactor: Redactor): Set<string> {
  const stored = new Set<string>();
  const links: string[] = [];
  const isClean = createCleanTest(redactor);
  let room = LIMITS.storedBytes;
  for (const { path, after } of differences) {
    if (stored.size === LIMITS.storedFiles) break;
    if (!after || after.stats.size > room || redactor.text(path) !== path) continue;
    const content = after.content ?? readRegularFile(after.file, LIMITS.storedFileBytes);
    // The objects of a bare repository cannot be redacted.
    if (!content || (COMPRESSED_BY_GIT.test(path) && !isClean(path, content))) continue;
    const isLink = after.stats.isSymbolicLink();
    const file = trialPath(trialDir, "changes", path);
    try {
      writeContent(file, redactor.bytes(content), isLink || !(after.stats.mode & 0o100) ? 0o666 : 0o777);
    } catch (error) {
      if (errorCode(error) === "ENAMETOOLONG") continue;
      throw error;
    }
    if (isLink) links.push(path);
    room -= content.length;
    stored.add(path);
  }
  writePathList(trialDir, "changedLinks", links);
  return stored;
}

/** Does to a freshly prepared workspace what the agent did to its files, as far as that was stored. */
export async function restoreChanges(workspace: Workspace, trialDir: string, files: FileChange[]): Promise<void> {
  const links = new Set(readPathList(trialDir, "changedLinks"));
  const layout = readLayout(trialDir);
  const deleted = files.flatMap(({ path, change }) => (change === "deleted" ? path : []));
  for (const path of [...deleted, ...(layout?.removed_folders ?? [])]) {
    await removeTree(locateEntry(workspace, path));
    removeEmptyParents(workspace, locateEntry(workspace, path));
  }
  for (const { path } of files.filter(({ change, stored }) => stored && change !== "deleted")) {
    const from = confine(trialPath(trialDir, "changes"), path);
    const content = from && readRegularFile(from, Infinity);
    if (!from || !content)
      throw new Error(`the stored copy of "${path}" is missing from ${trialPath(trialDir, "changes")}`);
    const to = locateEntry(workspace, path);
    await removeTree(to);
    makeParents(to);
    if (!links.has(path)) copyFileSync(from, to);
    else
      symlinkSync(
        layout ? content.toString().replace(layout.workspace, () => workspace.paths.inside(workspace.dir)) : content,
        to,
      );
  }
  for (const path of readPathList(trialDir, "emptyFolders")) mkdirSync(locate(workspace, path), { recursive: true });
  for (const [first = "", ...others] of layout?.hard_links ?? []) {
    for (const path of others) {
      await removeTree(locateEntry(workspace, path));
      linkSync(locate(workspace, first), locateEntry(workspace, path));
    }
  }
}

/** Gives the files the ages that they had when the agent ended. A time from long before it began is a date, and stays. */
export function restoreTimes(workspace: Workspace, start: Snapshot, trialDir: string): void {
  const times = readLayout(trialDir)?.times;
  if (!times) return;
  const now = Date.now();
  const setTime = (path: string, ms: number): void =>
    void tryTo(() => lutimesSync(locateEntry(workspace, path), ms / 1000, ms / 1000));
  for (const { path, stats } of start.files.values()) {
    const isPrepared = stats.mtimeMs === workspace.prepared?.entries.get(path)?.stats.mtimeMs;
    if (!isPrepared && stats.mtimeMs > start.takenAt - RECENT_MS)
      setTime(path, stats.mtimeMs + (now - start.takenAt) - (times.to - times.from));
  }
  for (const [path, ms] of times.files) setTime(path, ms > times.from - RECENT_MS ? ms + (now - times.to) : ms);
}

/** Call it last: a folder may be closed to writing. */
export function restoreModes(workspace: Workspace, trialDir: string): void {
  const deepestFirst = readLayout(trialDir)?.modes.toSorted(([a], [b]) => b.length - a.length) ?? [];
  for (const [path, mode] of deepestFirst) {
    const file = locateEntry(workspace, path);
    // A folder is missing if none of its files was stored.
    if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() === false) chmodSync(file, mode);
  }
}

/** A folder that lost its last file and stayed is among the stored empty ones. */
function removeEmptyParents(workspace: Workspace, file: string): void {
  for (let folder = dirname(file); folder !== workspace.dir; folder = dirname(folder)) tryTo(() => rmdirSync(folder));
}
