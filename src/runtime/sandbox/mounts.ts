import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { isWithin } from "../../base/files/confine.js";
import { tryTo } from "../../base/files/try-to.js";
import type { Paths } from "../types.js";
import { ISOLATION, WHOLE_ROOT } from "./bubblewrap.js";
import type { Overlay } from "./overlay.js";

/** One rule for what a sandbox sees at a host path. The deepest rule wins. */
export interface Mount {
  kind: keyof typeof KINDS;
  path: string;
  /** The host path that is mounted in place of a `private` folder, or a `blank` or `replaced` file. */
  source?: string;
}

/** At the same path the later kind wins. So what is only `implied` never uncovers a whole hidden folder. */
const KINDS = {
  implied: { flag: "--ro-bind", showsHost: true },
  hidden: { flag: "--tmpfs", showsHost: false },
  blank: { flag: "--ro-bind", showsHost: false },
  private: { flag: "--bind", showsHost: false },
  shown: { flag: "--ro-bind", showsHost: true },
  writable: { flag: "--bind", showsHost: true },
  replaced: { flag: "--ro-bind", showsHost: false },
  attempt: { flag: "--bind", showsHost: true },
};
const RANK = Object.keys(KINDS);
/** What the first mounts of every sandbox give. */
const KERNEL: Mount[] = ["/dev", "/proc"].map((path) => ({ kind: "shown", path }));
/** Programs expect `/var/tmp`. A write outside the mounts must fail, or it would be lost when its command ends. */
const SEAL = ["--dir", "/var/tmp", "--remount-ro", "/"];

/** bubblewrap's arguments, over an empty root unless `/` is `shown`. Paths that do not exist are left out. */
export function mountArguments(given: Mount[], { inside }: Paths, overlay?: Overlay): string[] {
  const mounts = overlay ? given.map((mount) => ({ ...mount, path: overlay.findSource(mount.path) })) : given;
  const listTargets = (path: string): string[] => [...new Set([path, inside(path)])];
  // The agent controls what is in these, links included, so nothing there may decide what is shown. Nor is a file of theirs blanked.
  const agentFolders = mounts.filter(({ kind }) => kind === "attempt");
  const wanted = mounts.filter(
    ({ kind, path }) =>
      kind === "attempt" ||
      !(KINDS[kind].showsHost || kind === "blank") ||
      !agentFolders.some((folder) => isWithin(folder.path, path)),
  );
  const byPath = new Map<string, Mount>();
  for (const mount of wanted.toSorted((a, b) => RANK.indexOf(a.kind) - RANK.indexOf(b.kind))) {
    const path = tryTo(() => realpathSync.native(mount.path));
    if (path !== undefined && (path !== "/" || mount.kind === "shown")) byPath.set(path, { ...mount, path });
  }
  const showsAll = byPath.delete("/");
  const start: Mount[] = showsAll ? [] : [{ kind: "hidden", path: "/" }, ...KERNEL];
  const applied = [...start];
  for (const mount of [...byPath.values()].sort((a, b) => a.path.length - b.path.length)) {
    const readOnly = mount.kind === "implied" || mount.kind === "shown";
    const isCovered = findCover(mount.path, applied) !== undefined;
    if (mount.kind === "blank" ? !isCovered : !readOnly || isCovered) applied.push(mount);
  }
  const links = new Set(wanted.flatMap(({ kind, path }) => (kind === "blank" ? [] : linksOnTheWay(path))));
  return [
    ...(showsAll ? WHOLE_ROOT : []),
    ...ISOLATION,
    ...applied
      .slice(start.length)
      .flatMap(({ kind, path, source }) =>
        listTargets(overlay?.findTarget(path) ?? path).flatMap((target) => [
          KINDS[kind].flag,
          ...(kind === "hidden" ? [] : [source ?? path]),
          target,
        ]),
      ),
    ...[...links].filter((link) => isMissing(link, applied)).flatMap((link) => ["--symlink", readlinkSync(link), link]),
    ...(showsAll ? [] : SEAL),
  ];
}

/** The mount that hides the host's `path`, if one does. */
function findCover(path: string, applied: Mount[]): Mount | undefined {
  const deepest = applied.findLast((mount) => mount.path === "/" || `${path}/`.startsWith(`${mount.path}/`));
  return deepest && !KINDS[deepest.kind].showsHost ? deepest : undefined;
}

/** Whether the sandbox lacks this link. A private folder keeps the links that were made for an earlier command. */
function isMissing(link: string, applied: Mount[]): boolean {
  const cover = findCover(link, applied);
  const { path = "", source } = cover ?? {};
  return cover !== undefined && !(source && tryTo(() => lstatSync(join(source, relative(path, link)))));
}

/** Version managers reach a program through links in the home folder, which the sandbox must have too. */
function linksOnTheWay(path: string, depth = 0): string[] {
  const real = tryTo(() => realpathSync.native(path));
  if (real === undefined || real === path || depth > 40) return [];
  const parent = realpathSync.native(dirname(path));
  const here = join(parent, relative(dirname(path), path));
  const target = tryTo(() => readlinkSync(here));
  const onward = target === undefined ? [] : [here, ...linksOnTheWay(resolve(parent, target), depth + 1)];
  return [...linksOnTheWay(dirname(path), depth + 1), ...onward];
}
