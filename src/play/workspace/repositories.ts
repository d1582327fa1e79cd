import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { tryTo } from "../../base/files/try-to.js";
import { MIB } from "./limits.js";
import type { Listing } from "./types.js";
import { readRegularFile } from "./walk.js";

/** An entry of git's index has 24 bytes of times, and after its mode 12 of owner and size. Its name starts at 62. */
const ENTRY = { mode: 24, owner: 28, id: 40, flags: 60, name: 62 };
const EXTENDED_FLAGS = 0x4000;

export function findBareRepositories({ files, folders }: Pick<Listing, "files" | "folders">): string[] {
  return [...folders.keys()].filter(
    (path) => files.has(`${path}/HEAD`) && folders.has(`${path}/objects`) && folders.has(`${path}/refs`),
  );
}

/** A text that differs once anything was done to the repositories. It runs no git, since the agent controls their config. */
export function stampRepositories(workspaceDir: string, roots: string[]): string {
  return JSON.stringify(roots.flatMap((root) => stampEntry(join(workspaceDir, root))));
}

function stampEntry(path: string): unknown[] {
  const stats = tryTo(() => lstatSync(path));
  if (stats?.isDirectory())
    return (tryTo(() => readdirSync(path).sort()) ?? []).flatMap((name) => stampEntry(join(path, name)));
  // `git status` rewrites the times in the index, which changes nothing that a judge could see.
  const staged = path.endsWith(join(".git", "index")) ? tryTo(() => listStaged(path)) : undefined;
  return [path, staged ?? [stats?.size, stats?.mode, stats?.mtimeMs]];
}

function listStaged(file: string): string[] | undefined {
  const index = readRegularFile(file, 64 * MIB);
  if (!index || index.readUInt32BE(4) > 3) return undefined;
  const staged: string[] = [];
  for (let at = 12; staged.length < index.readUInt32BE(8); ) {
    const end = index.indexOf(0, at + ENTRY.name + (index.readUInt16BE(at + ENTRY.flags) & EXTENDED_FLAGS ? 2 : 0));
    if (end < 0) return undefined;
    staged.push(index.toString("hex", at + ENTRY.mode, at + ENTRY.owner) + index.toString("hex", at + ENTRY.id, end));
    at += (end - at + 8) & ~7;
  }
  return staged;
}
