import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { errorCode } from "../../base/errors/problems.js";
import { confine } from "../../base/files/confine.js";
import { joinBytes } from "../../base/files/stored-path.js";
import { tryTo } from "../../base/files/try-to.js";
import { requireSeen, type Subject } from "./finding.js";

export function isGlob(path: string): boolean {
  return /[*?[{(]/.test(path);
}

/** A path also matches as it is written, since names such as `[id].tsx` look like globs. */
export function globTest(glob: string): (path: string) => boolean {
  const plain = posix.normalize(glob.normalize()).replace(/(.)\/$/, "$1");
  const matches = picomatch(plain, { dot: true, nonegate: true });
  return (path) => path.normalize() === plain || matches(path.normalize());
}

export function isBelow(folder: string, path: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** The path as the disk has it, where an accent in a name may be saved as one character or as two. */
export function findSpelling(path: string, dir: string): string {
  const steps: string[] = [];
  for (const step of path.split("/")) {
    const folder = /\P{ASCII}/u.test(step) ? confine(dir, steps.join("/") || ".") : undefined;
    const names = (folder && tryTo(() => readdirSync(folder))) || [];
    steps.push(names.includes(step) ? step : (names.find((name) => name.normalize() === step.normalize()) ?? step));
  }
  return steps.join("/");
}

/** The files, links and folders in the workspace that match. It follows no link, and enters `.git` only if told to. */
export function pathsMatching(glob: string, dir: string, onUnlisted?: (folder: string) => void): string[] {
  const plain = posix.normalize(glob);
  const { base, isGlob: hasPattern } = picomatch.scan(plain, { nonegate: true });
  const start = findSpelling(hasPattern ? base : posix.dirname(plain), dir);
  const levels = plain.includes("**") ? Infinity : plain.split("/").length;
  const matches = globTest(plain);
  const found: string[] = [];
  const folders: [string, Buffer][] = confine(dir, start) ? [[start, Buffer.from(join(dir, start))]] : [];
  for (const [folder, opened] of folders) {
    try {
      for (const entry of readdirSync(opened, { withFileTypes: true, encoding: "buffer" })) {
        const [name, path] = [entry.name.toString(), posix.join(folder, entry.name.toString())];
        if (matches(path) && (name !== ".git" || plain.includes(".git"))) found.push(path);
        if (entry.isDirectory() && name !== ".git" && path.split("/").length < levels)
          folders.push([path, joinBytes(opened, entry.name)]);
      }
    } catch (error) {
      if (!["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "")) onUnlisted?.(folder || ".");
    }
  }
  return found.sort();
}

/**
 * The paths that a file check looks at: the path itself if it exists or is not a glob, or else the glob's matches. A
 * glob skips what the runner installed, so that `**` counts neither a skill's files nor a prepared package's as the
 * agent's work.
 */
export function pathsMeant(path: string, { dir, installed, packages = [], changes }: Subject): string[] {
  const spelt = findSpelling(path, dir);
  const file = confine(dir, spelt);
  if (!isGlob(path) || !file || existsSync(file)) return [spelt];
  const glob = posix.isAbsolute(path) ? posix.relative(dir, path) : posix.normalize(path);
  const changed = new Set(changes.map((change) => change.path));
  const unnamed = packages.filter((folder) => !glob.split("/").includes(posix.basename(folder)));
  const isInstalled = (found: string): boolean =>
    unnamed.some((folder) => found.startsWith(`${folder}/`)) ||
    installed.some(
      (placed) => (isBelow(placed, found) || isBelow(found, placed)) && !isBelow(placed.split("/")[0] ?? "", glob),
    );
  const matching = pathsMatching(glob, dir, (folder) => requireSeen(describeUnlisted(folder)));
  return matching.filter((found) => changed.has(found) || !isInstalled(found));
}

export function describeUnlisted(folder: string): string {
  const place = folder === "." ? "the workspace" : `${folder}/`;
  return `not all of ${place} could be listed, since it has too many entries or a closed folder. Name the files to check`;
}
