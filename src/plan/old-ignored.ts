import { chmodSync, copyFileSync, existsSync, lstatSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isToolCache } from "../base/files/caches.js";
import { isWithin } from "../base/files/confine.js";
import { storedPath } from "../base/files/stored-path.js";
import { tryTo } from "../base/files/try-to.js";
import { ancestors, findCheckout } from "../suite/skill.js";
import type { FrozenSkill } from "./freeze/freezer.js";
import { git } from "./git.js";

const DESKTOP_LITTER = /(^|\/)(\.DS_Store|Thumbs\.db|desktop\.ini)$/;

/**
 * Gives the skill at `old`, within `checkout`, what git does not keep of the one at `today`: its ignored files, those of
 * its submodules, and modes. Returns the files that both now share, and that an edit could have changed.
 */
export async function lendIgnored(
  today: string,
  frozen: FrozenSkill,
  old: string,
  checkout: string,
): Promise<string[]> {
  const [root, scratch] = [today, checkout].map((path) => realpathSync.native(path)) as [string, string];
  const top = findCheckout(root) ?? root;
  const sources = new Map(frozen.files.map((file) => [file, realpathSync.native(join(root, file))]));
  const from = [...sources.values()].every((path) => isWithin(root, path)) ? root : top;
  const listed = await git(from, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const known = new Set(listed?.split("\0"));
  const lent: string[] = [];
  for (const [file, source] of sources) {
    const to = join(old, file);
    const isIgnored = isWithin(top, source) && !known.has(storedPath(from, source));
    const nearest = ancestors(to).find((path) => tryTo(() => lstatSync(path))) ?? to;
    // Nothing is written through a link, which the commit could point anywhere.
    const real = tryTo(() => realpathSync.native(nearest));
    const isOwn = real !== undefined && isWithin(scratch, real);
    const isCopied = isIgnored && isOwn && !existsSync(to) && statSync(real).isDirectory();
    if (isCopied) {
      mkdirSync(dirname(to), { recursive: true });
      copyFileSync(join(frozen.path, file), to);
    } else if (isOwn && nearest === to) matchMode(source, real);
    if (isCopied || (isIgnored && tryTo(() => realpathSync.native(to)) === source)) lent.push(file);
  }
  return lent.filter((file) => !isToolCache(file) && !DESKTOP_LITTER.test(file));
}

/** Git keeps only whether a file is executable, so the rest of its mode is today's. */
export function matchMode(today: string, old: string): void {
  const [now, was] = [today, old].map((path) => lstatSync(path));
  if (now?.isFile() && was?.isFile()) chmodSync(old, (now.mode & 0o666) | (was.mode & 0o111));
}
