import { copyFileSync, mkdirSync, rmdirSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode } from "../errors/problems.js";
import { confine } from "../files/confine.js";
import { tryTo } from "../files/try-to.js";
import type { FileChange } from "../results/types.js";
import type { Redactor } from "../secrets/redactor.js";
import { readPathList, writePathList } from "../store/path-lists.js";
import { trialPath } from "../store/paths.js";
import { writeContent } from "../store/write.js";
import { LIMITS } from "./limits.js";
import { locate, makeParents, removeTree } from "./place.js";
import type { Difference, Workspace } from "./types.js";
import { readRegularFile } from "./walk.js";

/** No stored file would bring these back. */
export function storeEmptyFolders(paths: string[], trialDir: string, redactor: Redactor): void {
  const kept = paths.filter((path) => redactor.text(path) === path).slice(0, LIMITS.storedFiles);
  writePathList(trialDir, "emptyFolders", kept);
}

/** Copies new and changed files, in the order given, while there is room. Returns their paths. */
export function storeChanges(differences: Difference[], trialDir: string, redactor: Redactor): Set<string> {
  const stored = new Set<string>();
  const links: string[] = [];
  let room = LIMITS.storedBytes;
  for (const { path, after } of differences) {
    if (stored.size === LIMITS.storedFiles) break;
    if (!after || after.stats.size > room || redactor.text(path) !== path) continue;
    const content = after.content ?? readRegularFile(after.file, LIMITS.storedFileBytes);
    if (!content) continue;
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

/** Does to a freshly prepared workspace what the agent did, as far as that was stored. */
export async function restoreChanges(workspace: Workspace, trialDir: string, files: FileChange[]): Promise<void> {
  const links = new Set(readPathList(trialDir, "changedLinks"));
  for (const { path } of files.filter(({ change }) => change === "deleted")) {
    await removeTree(placeOf(workspace, path));
    removeEmptyParents(workspace, placeOf(workspace, path));
  }
  for (const { path } of files.filter(({ change, stored }) => stored && change !== "deleted")) {
    const from = confine(trialPath(trialDir, "changes"), path);
    const content = from && readRegularFile(from, Infinity);
    if (!from || !content)
      throw new Error(`the stored copy of "${path}" is missing from ${trialPath(trialDir, "changes")}`);
    const to = placeOf(workspace, path);
    await removeTree(to);
    makeParents(to);
    if (links.has(path)) symlinkSync(content, to);
    else copyFileSync(from, to);
  }
  for (const path of readPathList(trialDir, "emptyFolders")) mkdirSync(locate(workspace, path), { recursive: true });
}

/** The last name is not resolved: where it is a link, the link is what changed. */
function placeOf(workspace: Workspace, path: string): string {
  const name = basename(path);
  if (name === ".." || name === "." || name === "") throw new Error(`"${path}" is not the path of a file`);
  return join(locate(workspace, dirname(path)), name);
}

/** A folder that lost its last file and stayed is among the stored empty ones. */
function removeEmptyParents(workspace: Workspace, file: string): void {
  for (let folder = dirname(file); folder !== workspace.dir; folder = dirname(folder)) tryTo(() => rmdirSync(folder));
}
