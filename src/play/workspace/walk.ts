import { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errorCode } from "../../base/errors/problems.js";
import { joinBytes } from "../../base/files/stored-path.js";
import { tryTo } from "../../base/files/try-to.js";
import { LIMITS } from "./limits.js";
import type { Entry, Workspace } from "./types.js";

interface Visitor {
  enters?(folder: string): boolean;
  onGit?(path: string): void;
  /** Gets each folder that it did not list whole, with a last `/`. The top is the empty text. */
  onUnlisted?(folder: string): void;
}

/**
 * Everything in the workspace but `.git`, shallowest first, up to a limit. It follows no link and passes over what
 * it may not read. The calls are synchronous, which is several times faster, so it pauses for other trials.
 */
export async function* walk(
  { dir: root, prepared }: Pick<Workspace, "dir" | "prepared">,
  { enters = () => true, onGit, onUnlisted }: Visitor = {},
): AsyncGenerator<Entry> {
  const limit = LIMITS.walkedEntries + (prepared?.entries.size ?? 0);
  // Folders are opened by their bytes, since a name that is not UTF-8 has no text that would find it.
  const folders: [string, Buffer][] = tryTo(() => lstatSync(root))?.isDirectory() ? [["", Buffer.from(root)]] : [];
  let count = 0;
  for (const [folder, opened] of folders) {
    const orUnlisted = <T>(read: () => T): T | undefined => {
      try {
        return read();
      } catch (error) {
        if (errorCode(error) !== "ENOENT") onUnlisted?.(folder);
        return undefined;
      }
    };
    const parent = join(root, folder, sep);
    const names = count > limit ? [] : (orUnlisted(() => readdirSync(opened, "buffer").sort(Buffer.compare)) ?? []);
    for (const bytes of names) {
      const name = bytes.toString();
      const [path, exact] = [folder + name, joinBytes(opened, bytes)];
      if (name === ".git") onGit?.(path);
      const stats = name === ".git" ? undefined : orUnlisted(() => lstatSync(exact));
      if (!stats) continue;
      if (++count > limit) break;
      if (count % 200 === 0) await nextTurn();
      if (stats.isDirectory() && enters(path)) folders.push([`${path}/`, exact]);
      yield { path, file: parent + name, stats };
    }
    if (count > limit) onUnlisted?.(folder);
  }
}

/** The content of a regular file within the limit. It neither follows a last link nor waits on a FIFO. */
export function readRegularFile(file: string, maxBytes: number): Buffer | undefined {
  return tryTo(() => {
    const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const stats = fstatSync(descriptor);
      return stats.isFile() && stats.size <= maxBytes ? readFileSync(descriptor) : undefined;
    } finally {
      closeSync(descriptor);
    }
  });
}
