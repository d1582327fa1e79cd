import { chmodSync, lstatSync, mkdirSync, readdirSync, rmdirSync } from "node:fs";
import { rmdir, unlink } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { execa } from "execa";
import { confine, isRealPath, isWithin } from "../../base/files/confine.js";
import { tryTo } from "../../base/files/try-to.js";
import { TrialError } from "../../store/results/trial-error.js";
import type { Placed, Workspace } from "./types.js";

/** The real place of a path that the runner is about to write. */
export function locate(workspace: Pick<Workspace, "dir">, path: string): string {
  const real = confine(workspace.dir, path);
  if (real === undefined) throw new TrialError("setup", `"${path}" leads outside the workspace`);
  return real;
}

/** The same, but the last name is not resolved: where it is a link, the link is meant. */
export function locateEntry(workspace: Pick<Workspace, "dir">, path: string): string {
  const name = basename(path);
  if (name === ".." || name === "." || name === "") throw new Error(`"${path}" is not the path of a file`);
  return join(locate(workspace, dirname(path)), name);
}

/** Makes a file's folders, and returns those that are new, outermost first. */
export function makeParents(file: string): Placed[] {
  const outermost = mkdirSync(dirname(file), { recursive: true });
  const made: Placed[] = [];
  for (let path = dirname(file); outermost && isWithin(outermost, path); path = dirname(path)) {
    made.unshift({ path, kind: "parent" });
  }
  return made;
}

/** Takes each away once, so that what someone puts at the same path later stays. */
export async function removePlaced(placed: Placed[]): Promise<void> {
  for (const { path, kind } of placed.splice(0).reverse()) {
    // The agent may have swapped a folder on the way for a link.
    if (!isRealPath(dirname(path))) continue;
    if (kind === "parent") tryTo(() => rmdirSync(path));
    else await removeTree(path);
  }
}

/** Unlike `fs.rm` it opens up read-only folders (Go's module cache has them). It follows no link, and never throws. */
export async function removeTree(path: string | Buffer): Promise<void> {
  const stats = tryTo(() => lstatSync(path, { throwIfNoEntry: false }));
  if (!stats) return;
  // Only removing waits for the disk, so only that is asynchronous.
  if (!stats.isDirectory()) return unlink(path).catch(() => {});
  if ((stats.mode & 0o700) !== 0o700) tryTo(() => chmodSync(path, 0o700));
  // As bytes, since a name need not be UTF-8.
  const names = tryTo(() => readdirSync(path, "buffer")) ?? [];
  for (const name of names) await removeTree(Buffer.concat([Buffer.from(path), Buffer.from(sep), name]));
  await rmdir(path).catch(() => {});
}

/** For thousands of files `rm` is many times faster. It leaves read-only folders, and Windows has none. */
export async function removeLargeTree(...paths: string[]): Promise<void> {
  await execa("rm", ["-rf", "--", ...paths], { reject: false, stdio: "ignore" });
  for (const path of paths) await removeTree(path);
}
