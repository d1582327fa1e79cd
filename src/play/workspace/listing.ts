import { lstatSync } from "node:fs";
import { join } from "node:path";
import { tryTo } from "../../base/files/try-to.js";
import { findBareRepositories } from "./repositories.js";
import type { Entry, Listing, Workspace } from "./types.js";
import { walk } from "./walk.js";

/** In an overlay, a folder that nothing was written to is listed from memory. */
export async function listWorkspace(workspace: Workspace): Promise<Listing> {
  const { dir, prepared, upperDir } = workspace;
  const [files, folders] = [new Map<string, Entry>(), new Map<string, Entry>()];
  const add = (entry: Entry): void => {
    if (entry.stats.isDirectory()) folders.set(entry.path, entry);
    else if (entry.stats.isFile() || entry.stats.isSymbolicLink()) files.set(entry.path, entry);
  };
  const untouched = new Set<string>();
  const enters = (folder: string): boolean => {
    if (!upperDir || tryTo(() => lstatSync(join(upperDir, folder), { throwIfNoEntry: false }) === undefined) !== true)
      return true;
    untouched.add(folder);
    return false;
  };
  const gits: string[] = [];
  const unlisted = new Set<string>();
  const visitor = {
    enters,
    onGit: (path: string) => gits.push(path),
    onUnlisted: (path: string) => unlisted.add(path),
  };
  for await (const entry of walk(workspace, visitor)) add(entry);
  for (const { path, stats } of untouched.size > 0 && prepared ? prepared.shared : []) {
    if (!untouched.has(findParent(path))) continue;
    if (path.endsWith("/.git")) {
      gits.push(path);
      continue;
    }
    if (stats.isDirectory()) untouched.add(path);
    add({ path, file: `${dir}/${path}`, stats });
  }
  // Sorted, so that the order does not depend on which folders came from memory.
  return {
    files,
    folders,
    unlisted,
    repositories: [...gits.sort(), ...findBareRepositories({ files, folders }).sort()],
  };
}

/** Of a listed path. Empty at the top. */
export function findParent(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** Whether a path that the listing lacks may be there all the same. */
export function mayBeUnlisted(path: string, listing: Listing): boolean {
  const parent = findParent(path);
  return listing.unlisted.has(parent && `${parent}/`) || (parent !== "" && mayBeUnlisted(parent, listing));
}

/** The deepest folder that holds all that these listings left out: `.` for the top. */
export function findUnlistedFolder(...listings: Listing[]): string | undefined {
  const [first, ...others] = listings.flatMap(({ unlisted }) => [...unlisted]);
  if (first === undefined) return undefined;
  let folder = first.slice(0, -1);
  while (folder && !others.every((other) => other.startsWith(`${folder}/`))) folder = findParent(folder);
  return folder || ".";
}
