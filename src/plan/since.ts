import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { PROJECT_CONFIG } from "../config/user-config.js";
import { shortPath, UsageError } from "../errors/problems.js";
import { isWithin } from "../files/confine.js";
import { storedPath } from "../files/stored-path.js";
import { tryTo } from "../files/try-to.js";
import { isInRunFolder } from "../store/recognise.js";
import { ancestors } from "../suite/skill.js";
import type { FrozenCell } from "./freeze/cell.js";
import { findCommit, git, missingRef } from "./git.js";

type Env = Record<string, string>;

interface Difference {
  /** The files that differ from the ref in the working tree, new ones included. */
  changed: string[];
  existed: Set<string>;
}

/** For `--since`: gives the function that says whether any input of a cell differs from the ref. It asks git alone. */
export function differsSince(ref: string, env: Env): (cell: FrozenCell) => Promise<boolean> {
  // An unset variable in CI must not pass for "nothing changed".
  if (ref.trim() === "") throw new UsageError("--since needs a git ref, and got an empty value.");
  const repositories = new Map<string, Difference>();
  return async ({ inputs, topDir }) => {
    const { root, file, ownPaths } = inputs.original;
    const top = await git(root, ["rev-parse", "--show-toplevel"], env);
    if (top === undefined) throw await missingRef("--since", ref, root, env);
    const { changed, existed } = repositories.get(top) ?? (await differenceIn(top, ref, env));
    repositories.set(top, { changed, existed });
    const named = [root, ...ownPaths.definitions, ...ownPaths.named, ...inputs.sources(), resolve(PROJECT_CONFIG)];
    const paths = new Set(named.flatMap(realPlaces));
    // A changed link or submodule is one path to git, and may hold an input.
    const holders = new Set([...paths].flatMap(ancestors));
    const results = realPlaces(topDir).filter((dir) => ![...paths].some((path) => isWithin(dir, path)));
    const isInput = (path: string): boolean =>
      (holders.has(path) || ancestors(path).some((each) => paths.has(each))) &&
      !results.some((dir) => isWithin(dir, path)) &&
      !isInRunFolder(path);
    // Git says nothing of a suite that it ignores.
    return !realPlaces(file).some((path) => existed.has(storedPath(top, path))) || changed.some(isInput);
  };
}

async function differenceIn(top: string, ref: string, env: Env): Promise<Difference> {
  const commit = await findCommit(top, ref, env);
  if (commit === undefined) throw await missingRef("--since", ref, top, env);
  const list = async (...args: string[]): Promise<string[]> => {
    const listed = await git(top, args, env);
    if (listed === undefined) throw new UsageError(`--since ${ref}: git ${args[0]} failed in ${shortPath(top)}.`);
    return listed.split("\0").filter(Boolean);
  };
  const edited = await list("diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none", commit, "--");
  const added = await list("ls-files", "-z", "--others", "--exclude-standard");
  return {
    changed: [...edited, ...added].map((path) => resolve(top, path)),
    existed: new Set(await list("ls-tree", "-r", "-z", "--name-only", commit)),
  };
}

/** As git names it, and where it leads if it is a link. */
function realPlaces(path: string): string[] {
  const real = (each: string): string => tryTo(() => realpathSync.native(each)) ?? each;
  return [path, join(real(dirname(path)), basename(path)), real(path)];
}
