import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, posix } from "node:path";
import picomatch from "picomatch";
import { readErrorMessage } from "../../base/errors/problems.js";
import { isToolCache } from "../../base/files/caches.js";
import { confine } from "../../base/files/confine.js";
import { formatList } from "../../base/text/printable.js";
import type { CheckOf } from "./checks.js";
import { byLikeness, quote } from "./excerpt.js";
import { type Finding, requireSeen, type Subject } from "./finding.js";
import { describeUnlisted, globTest, isBelow, pathsMeant } from "./workspace-files.js";

const MAX_FILE_MIB = 32;

/**
 * `problem` completes the sentence "<path> …". `missing` is true if no regular file is there, and false if it is
 * unreadable.
 */
type FileRead = { bytes: Buffer } | { problem: string; missing: boolean };

/** Reads a regular file inside `root`. An agent may have left a link to the outside, or a pipe that would block. */
export function readInside(root: string, path: string): FileRead {
  try {
    const file = confine(root, path);
    if (!file) return { problem: "leads outside its folder, and is not read", missing: false };
    if (!existsSync(file) && path.includes("\ufffd"))
      return { problem: "has a name that is not UTF-8", missing: false };
    if (!existsSync(file)) return { problem: `does not exist${neighbours(root, path)}`, missing: true };
    const stats = statSync(file);
    if (!stats.isFile()) return { problem: "is not a regular file", missing: true };
    if (stats.size > MAX_FILE_MIB * 2 ** 20) return { problem: `is larger than ${MAX_FILE_MIB} MiB`, missing: false };
    return { bytes: readFileSync(file) };
  } catch (error) {
    return { problem: `cannot be read: ${readErrorMessage(error)}`, missing: false };
  }
}

export function checkExistence({ path, wanted }: CheckOf<"exists">, subject: Subject): Finding {
  const expected = `${path} should ${wanted ? "" : "not "}exist`;
  if (!confine(subject.dir, path)) return { holds: undefined, expected, actual: `${path} leads outside the workspace` };
  const found = pathsMeant(path, subject);
  if (found.length === 0) return { holds: !wanted, expected, actual: noMatch(path, wanted, subject) };
  if (found[0]?.normalize() === path.normalize() && !existsSync(confine(subject.dir, found[0]) ?? ""))
    return {
      holds: !wanted,
      expected,
      actual: `${path} does not exist${wanted ? neighbours(subject.dir, path) : ""}`,
    };
  return { holds: wanted, expected, actual: `${formatList(found, 5)} ${found.length > 1 ? "exist" : "exists"}` };
}

export function createdFiles({ changes }: Subject): string[] {
  return changes.flatMap(({ path, change }) => (change === "added" ? path : []));
}

/** Only `*` and `?` are special in the glob. */
export function checkCreated({ glob, wanted }: CheckOf<"created">, subject: Subject): Finding {
  const matches = picomatch(posix.normalize(glob.normalize()).replace(/[[\]{}()|+@!]/g, "\\$&"), { dot: true });
  const created = createdFiles(subject);
  const found = created.filter((path) => matches(path.normalize()));
  const { unlistedFolder: unlisted } = subject;
  const { base } = picomatch.scan(posix.normalize(glob));
  if (
    found.length === 0 &&
    unlisted &&
    (unlisted === "." || !base || isBelow(base, unlisted) || isBelow(unlisted, base))
  )
    requireSeen(describeUnlisted(unlisted));
  return {
    holds: found.length > 0 === wanted,
    expected: `the agent should ${wanted ? "" : "not "}create ${glob}`,
    actual: `it created ${formatList(found.length > 0 ? found : created, 5) || "no file"}`,
  };
}

export function checkChanges({ only }: CheckOf<"changes">, { changes, unlistedFolder }: Subject): Finding {
  // A folder allows all that is in it. A glob that ends in `*` does not, or `*` would allow every file at any depth.
  const tests = only.flatMap((glob) => [glob, ...(/\*$/.test(glob) ? [] : [posix.join(glob, "**")])]).map(globTest);
  const isNamed = (path: string): boolean => tests.some((test) => test(path));
  const others = changes.filter(({ path }) => !isNamed(path) && !isToolCache(path));
  const allowsAllIn = (folder: string): boolean =>
    ["any", "any/file/at/all"].every((path) => isNamed(posix.join(folder, path)));
  if (others.length === 0 && unlistedFolder && !allowsAllIn(unlistedFolder))
    requireSeen(describeUnlisted(unlistedFolder));
  const reported = (others.length > 0 ? others : changes.filter(({ path }) => isNamed(path))).map(
    ({ path, change }) => `${path} was ${change}`,
  );
  return {
    holds: others.length === 0,
    expected: only.length > 0 ? `only ${only.join(", ")} should change` : "no file should change",
    actual: formatList(reported) || "no file changed",
  };
}

export function noMatch(glob: string, withNeighbours: boolean, { dir }: Subject): string {
  return `nothing matches ${glob}${withNeighbours ? neighbours(dir, glob) : ""}`;
}

/** For a message about a missing path: lists what the nearest existing parent folder holds. */
function neighbours(root: string, path: string): string {
  const parent = dirname(path);
  const folder = confine(root, parent);
  if (!folder || parent === path) return "";
  try {
    const names = byLikeness(readdirSync(folder), basename(path), String).map(quote);
    const place = parent === "." ? "the workspace" : `${parent}/`;
    return ` (${place} ${names.length > 0 ? `holds ${formatList(names, 5)}` : "is empty"})`;
  } catch {
    return neighbours(root, parent);
  }
}
