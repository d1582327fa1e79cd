import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
  symlinkSync,
} from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { shortPath, UsageError } from "../../errors/problems.js";
import { isWithin } from "../../files/confine.js";
import { tryTo } from "../../files/try-to.js";
import { LIMITS } from "../../workspace/limits.js";
import { digestFile, digestValue } from "../digest.js";
import { copyGitState } from "./git-state.js";

/** A file or folder that a run depends on, as it was when the run was planned. */
export interface Input {
  /** What trials use: the copy, or the original where it cannot be copied. */
  path: string;
  /** A digest of names, contents, modes, links and git state. */
  digest: string;
  /** A digest of names and contents only, for format 1. */
  contentDigest: string;
  /** Set for what a judge reads: a digest that is the same in every checkout, for recordings and calibrations. */
  portableDigest?: string;
  /** Whether it has links, git state or files that a script names, which `contentDigest` does not cover. */
  beyondContent: boolean;
  /** The mtime and ctime of each file whose mode or name changed after it was last written. */
  touches: { written: number; touched: number }[];
  /** The original, and what its links lead to. */
  sources: string[];
}

type Digests = Pick<Input, "digest" | "contentDigest">;

export function portableDigestOf({ portableDigest, digest }: Input): string {
  return portableDigest ?? digest;
}

export function newInput(source: string, path: string): Input {
  return { path, digest: "absent", contentDigest: "absent", beyondContent: false, touches: [], sources: [source] };
}

/**
 * Copies a file or a folder. A link that stays within the folder remains one, and is made relative. Any other is
 * replaced by what it leads to, so that nothing in the copy leads back to the original.
 */
export function copyInput(source: string, to: string): Input {
  const input = newInput(source, to);
  const top = tryTo(() => realpathSync.native(source));
  if (top === undefined) return input;
  if (top !== source) input.sources.push(top);
  let entries = 0;

  const copy = (from: string, to: string, trees: string[]): Digests | undefined => {
    if (++entries > LIMITS.walkedEntries)
      throw new UsageError(`${shortPath(source)} holds more than the limit of ${LIMITS.walkedEntries} files.`);
    const stats = lstatSync(from);
    if (stats.isFile()) return copyFile(from, to, stats, input);
    if (stats.isSymbolicLink()) return copyLink(from, to, trees);
    if (!stats.isDirectory()) return undefined;
    mkdirSync(to, { recursive: true });
    const names = readdirSync(from).sort();
    const children = names.flatMap((name) => {
      const digests = name === ".git" ? undefined : copy(join(from, name), join(to, name), trees);
      return digests ? [{ name, ...digests }] : [];
    });
    const git = names.includes(".git") ? copyGitState(from, to) : undefined;
    input.beyondContent ||= git !== undefined;
    return {
      digest: digestValue([children.map(({ name, digest }) => [name, digest]), git]),
      contentDigest: digestValue(children.map(({ name, contentDigest }) => [name, contentDigest])),
    };
  };

  /** `trees` holds the folder being copied, then the target of each link that was followed to get here. */
  const copyLink = (from: string, to: string, trees: string[]): Digests | undefined => {
    input.beyondContent = true;
    const written = readlinkSync(from);
    const tree = trees.at(-1) as string;
    const real = tryTo(() => realpathSync.native(from));
    const stats = real === undefined ? undefined : statSync(real);
    const contentDigest = real && stats?.isFile() ? digestFile(real) : stats?.isDirectory() ? written : "absent";
    if (real && (stats?.isFile() || stats?.isDirectory()) && !isWithin(tree, real)) {
      if (trees.some((above) => isWithin(real, above)))
        throw new UsageError(`${shortPath(from)} is a link to a folder that holds it, so it cannot be copied.`);
      input.sources.push(real);
      return { digest: copy(real, to, [...trees, real])?.digest ?? "", contentDigest };
    }
    const direct = resolve(dirname(from), written);
    const inside = [direct, real].find((path) => path !== undefined && isWithin(tree, path));
    const asWritten = !inside || (inside === direct && !isAbsolute(written) && staysWithin(tree, from, written));
    const target = asWritten ? written : relative(dirname(from), inside) || ".";
    symlinkSync(target, to);
    return { digest: digestValue({ target }), contentDigest };
  };

  mkdirSync(dirname(to), { recursive: true });
  return { ...input, ...copy(top, to, [top]), beyondContent: input.beyondContent };
}

/**
 * Whether no step of a link's target leaves the tree. `../repo/file` leads back in, but not in a copy with another
 * name.
 */
function staysWithin(tree: string, link: string, target: string): boolean {
  const parts = target.split(/[\\/]/);
  return parts.every((_, index) => isWithin(tree, resolve(dirname(link), ...parts.slice(0, index + 1))));
}

/** Digests the copy and not the original, so that the digest matches the copy even if the original is being edited. */
export function copyFile(from: string, to: string, stats: Stats, { touches }: Input): Digests {
  copyFileSync(from, to, constants.COPYFILE_FICLONE);
  if (stats.ctimeMs > stats.mtimeMs) touches.push({ written: stats.mtimeMs, touched: stats.ctimeMs });
  const contentDigest = digestFile(to);
  // The owner's bits alone, since the others follow each machine's umask.
  return { digest: `${contentDigest}:${(stats.mode & 0o700).toString(8)}`, contentDigest };
}
