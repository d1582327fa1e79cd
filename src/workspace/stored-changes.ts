import { copyFileSync, existsSync, mkdirSync, rmdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { confine } from "../files/confine.js";
import { tryTo } from "../files/try-to.js";
import type { FileChange } from "../results/types.js";
import type { Redactor } from "../secrets/redactor.js";
import { readStoredFile } from "../store/stored-file.js";
import { LIMITS } from "./limits.js";
import { locate, makeParents, removeTree } from "./place.js";
import type { Difference, Workspace } from "./types.js";
import { readRegularFile } from "./walk.js";

const FOLDER = "outputs/changes";
/** Lists the stored files that are a link's target. Real links would let a reader of the run folder out of it. */
const LINKS = "outputs/changed-links.json";
const EMPTY_FOLDERS = "outputs/empty-folders.json";
const pathListSchema = z.array(z.string());

/** No stored file would bring these back. */
export function storeEmptyFolders(paths: string[], trialDir: string, redactor: Redactor): void {
  const kept = paths.filter((path) => redactor.text(path) === path).slice(0, LIMITS.storedFiles);
  if (kept.length === 0) return;
  makeParents(join(trialDir, EMPTY_FOLDERS));
  writeFileSync(join(trialDir, EMPTY_FOLDERS), JSON.stringify(kept));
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
    const file = join(trialDir, FOLDER, path);
    try {
      makeParents(file);
      writeFileSync(file, redactor.bytes(content), { mode: isLink || !(after.stats.mode & 0o100) ? 0o666 : 0o777 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENAMETOOLONG") continue;
      throw error;
    }
    if (isLink) links.push(path);
    room -= content.length;
    stored.add(path);
  }
  if (links.length > 0) writeFileSync(join(trialDir, LINKS), JSON.stringify(links));
  return stored;
}

/** Does to a freshly prepared workspace what the agent did, as far as that was stored. */
export async function restoreChanges(workspace: Workspace, trialDir: string, files: FileChange[]): Promise<void> {
  const links = new Set(readList(join(trialDir, LINKS)));
  for (const { path } of files.filter(({ change }) => change === "deleted")) {
    await removeTree(placeOf(workspace, path));
    removeEmptyParents(workspace, placeOf(workspace, path));
  }
  for (const { path } of files.filter(({ change, stored }) => stored && change !== "deleted")) {
    const from = confine(join(trialDir, FOLDER), path);
    const content = from && readRegularFile(from, Infinity);
    if (!from || !content) throw new Error(`the stored copy of "${path}" is missing from ${join(trialDir, FOLDER)}`);
    const to = placeOf(workspace, path);
    await removeTree(to);
    makeParents(to);
    if (links.has(path)) symlinkSync(content, to);
    else copyFileSync(from, to);
  }
  for (const path of readList(join(trialDir, EMPTY_FOLDERS))) mkdirSync(locate(workspace, path), { recursive: true });
}

function readList(file: string): string[] {
  return existsSync(file) ? readStoredFile(file, pathListSchema, "list of paths") : [];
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
