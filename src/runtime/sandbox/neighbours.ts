import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "../../base/files/confine.js";
import { listNames } from "../../base/files/folder.js";
import { tryTo } from "../../base/files/try-to.js";
import { findSuiteRoots } from "../../suite/find.js";
import { ancestors } from "../../suite/skill.js";
import type { Variables } from "../types.js";
import { isSystemPath, listPrivateFolders } from "./system.js";
import { listToolFolders } from "./tools.js";

/** Many projects share these, and they are too large to search. */
const SHARED = /^\/(opt|etc|snap|(nix|gnu)(\/store)?|var(\/lib|\/opt)?|usr(\/local)?(\/(src|share|lib|lib64))?)?$/;

const known = new Map<string, string[]>();

/** The other suites and their results, where the skill at `root` lies in a folder that a sandbox shows. */
export function listNeighbours(root: string, env: Variables): string[] {
  const neighbours = known.get(root) ?? findNeighbours(real(root), env);
  known.set(root, neighbours);
  return neighbours;
}

function findNeighbours(root: string, env: Variables): string[] {
  const isShown = isSystemPath(root) && !listPrivateFolders(env).some((folder) => isWithin(real(folder), root));
  const above = ancestors(dirname(root)).filter((folder) => !SHARED.test(folder));
  const tools = listToolFolders(env).map(real);
  const top = above.findLast((folder) => isShown || tools.includes(folder));
  const beside = isShown ? listNames(dirname(root)).map((name) => join(dirname(root), name)) : [];
  return (top ? findSuiteRoots(top) : beside.filter((folder) => findSuiteRoots(folder, 2).includes(folder)))
    .filter((other) => other !== root)
    .flatMap((other) => [join(other, "evals"), `${other}-workspace`]);
}

function real(path: string): string {
  return tryTo(() => realpathSync.native(path)) ?? path;
}
