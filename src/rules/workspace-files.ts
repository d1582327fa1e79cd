import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { confine } from "../files/confine.js";
import { tryTo } from "../files/try-to.js";
import type { Subject } from "./matcher.js";

export function isGlob(path: string): boolean {
  return /[*?[{(]/.test(path);
}

/** A path also matches as it is written, since names such as `[id].tsx` look like globs. */
export function globTest(glob: string): (path: string) => boolean {
  const plain = posix.normalize(glob).replace(/(.)\/$/, "$1");
  const matches = picomatch(plain, { dot: true, nonegate: true });
  return (path) => path === plain || matches(path);
}

export function isBelow(folder: string, path: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** The files, links and folders in the workspace that match. It follows no link, and enters `.git` only if told to. */
export function pathsMatching(glob: string, dir: string): string[] {
  const plain = posix.normalize(glob);
  const { base, isGlob: hasPattern } = picomatch.scan(plain, { nonegate: true });
  const start = hasPattern ? base : posix.dirname(plain);
  const levels = plain.includes("**") ? Infinity : plain.split("/").length;
  const matches = globTest(plain);
  const found: string[] = [];
  const folders = confine(dir, start) ? [start] : [];
  for (const folder of folders) {
    for (const entry of tryTo(() => readdirSync(join(dir, folder), { withFileTypes: true })) ?? []) {
      const path = posix.join(folder, entry.name);
      if (matches(path) && (entry.name !== ".git" || plain.includes(".git"))) found.push(path);
      if (entry.isDirectory() && entry.name !== ".git" && path.split("/").length < levels) folders.push(path);
    }
  }
  return found.sort();
}

/**
 * The paths that a file check looks at: the path itself if it exists or is not a glob, or else the glob's matches. A
 * glob skips what the runner installed, so that `**` does not count a skill's files as the agent's work.
 */
export function pathsMeant(path: string, { dir, installed, changes }: Subject): string[] {
  const file = confine(dir, path);
  if (!isGlob(path) || !file || existsSync(file)) return [path];
  const glob = posix.isAbsolute(path) ? posix.relative(dir, path) : posix.normalize(path);
  const changed = new Set(changes.map((change) => change.path));
  const isInstalled = (found: string): boolean =>
    installed.some(
      (placed) => (isBelow(placed, found) || isBelow(found, placed)) && !isBelow(placed.split("/")[0] ?? "", glob),
    );
  return pathsMatching(glob, dir).filter((found) => changed.has(found) || !isInstalled(found));
}
