import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join, posix, relative } from "node:path";
import { watchAccess } from "../../base/files/access-times.js";
import { listNames } from "../../base/files/folder.js";
import { tryTo } from "../../base/files/try-to.js";
import { type Leftover, type Outside, writeOutside } from "../../store/workspace-state.js";
import { locateEntry, makeParents, removeTree } from "./place.js";
import type { Workspace } from "./types.js";

const MAX_LEFTOVERS = 10_000;
/** Where the sandbox mounts an attempt's own folders, and caches that a judge's tools do as well without. */
const UNLISTED =
  /^tmp\/(su-[\da-f]{10}-|skill-up-|(node-compile-cache|jest_\w+|(tsx|tsx-cache|v8-compile-cache)-\d+)$)|^home\/\.(npm|cache\/(pip|uv|go-build|matplotlib|fontconfig))\//;

/** What is in the attempt's own home and `/tmp`. Nothing if it shares those with the machine or an image. */
export function listOutside({ privateDir }: Workspace): Map<string, Stats> | undefined {
  if (privateDir === undefined) return undefined;
  const entries = new Map<string, Stats>();
  const folders = ["home", "tmp"];
  for (const folder of folders) {
    for (const path of listNames(join(privateDir, folder)).map((name) => `${folder}/${name}`)) {
      const stats = UNLISTED.test(path) ? undefined : tryTo(() => lstatSync(join(privateDir, path)));
      if (stats) entries.set(path, stats);
      if (stats?.isDirectory()) folders.push(path);
    }
  }
  return entries;
}

/** Stores what the agent changed there, but no content, since a home is where logins are kept. */
export function storeOutside(workspace: Workspace, start: Map<string, Stats> | undefined, trialDir: string): void {
  const end = start && listOutside(workspace);
  if (!start || !end) return;
  const stamp = (stats?: Stats): unknown => (stats?.isDirectory() ? stats.mode : `${stats?.ino}:${stats?.ctimeMs}`);
  const describe = (path: string, stats: Stats): Leftover => {
    const mode = stats.mode & 0o777;
    if (stats.isDirectory()) return { path, kind: "folder", mode };
    const target = tryTo(() => readlinkSync(join(workspace.privateDir ?? "", path)));
    return target === undefined ? { path, kind: "file", mode, bytes: stats.size } : { path, kind: "link", target };
  };
  const left = [
    ...[...start.keys()].flatMap((path): Leftover[] =>
      end.has(path) || (start.has(posix.dirname(path)) && !end.get(posix.dirname(path))?.isDirectory())
        ? []
        : [{ path, kind: "deleted" }],
    ),
    ...[...end].flatMap(([path, stats]) => (stamp(stats) === stamp(start.get(path)) ? [] : describe(path, stats))),
  ];
  const text = JSON.stringify(left);
  const whole = left.length <= MAX_LEFTOVERS && workspace.redactor.text(text) === text;
  writeOutside(trialDir, { whole, left: whole ? left : [] });
}

/**
 * Puts back each name, mode and size, so that a judge which only looks finds what it would have found. Returns a function
 * that names a file whose content may have been read since.
 */
export async function restoreOutside(dir: string, { left }: Outside): Promise<() => string | undefined> {
  // A label comes with a checkout, so no path may leave its folder, or take that folder's place.
  const locate = (path: string): string => {
    const [folder = "", ...below] = path.split("/");
    return locateEntry({ dir: join(dir, folder) }, below.join("/"));
  };
  const modes: [path: string, mode: number][] = [];
  for (const entry of left) {
    const to = locate(entry.path);
    if (entry.kind !== "folder" || !tryTo(() => lstatSync(to).isDirectory())) await removeTree(to);
    if (entry.kind === "deleted") continue;
    makeParents(to);
    if (entry.kind === "link") symlinkSync(entry.target, to);
    else if (entry.kind === "folder") mkdirSync(to, { recursive: true });
    else {
      // Some programs do not read a file that is all one hole.
      writeFileSync(to, "?");
      truncateSync(to, entry.bytes);
    }
    if (entry.kind !== "link") modes.unshift([entry.path, entry.mode]);
  }
  const hollow = listHollow({ left }).map((path) => relative(dir, locate(path)));
  const listRead = hollow.length > 0 ? watchAccess(dir, hollow) : undefined;
  // Last, since a folder may be closed to writing.
  for (const [path, mode] of modes) {
    const file = locate(path);
    if (tryTo(() => lstatSync(file).isSymbolicLink()) === false) chmodSync(file, mode);
  }
  return () => (listRead?.() ?? hollow)[0]?.replace(/^home/, "~").replace(/^tmp/, "/tmp");
}

/** The files that are put back without their content. */
export function listHollow({ left }: Pick<Outside, "left">): string[] {
  return left.flatMap((entry) => (entry.kind === "file" && entry.bytes > 0 ? entry.path : []));
}
