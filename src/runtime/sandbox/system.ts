import { readFileSync, realpathSync } from "node:fs";
import { homedir, tmpdir, userInfo } from "node:os";
import { isAbsolute, join } from "node:path";
import { listNames } from "../../base/files/folder.js";
import { tryTo } from "../../base/files/try-to.js";
import type { Variables } from "../types.js";

const below = (folder: string, names: string): string[] => names.split(/\s+/).map((name) => join(folder, name));

/** The rest of `/var` has services' data and sockets, and CI servers' checkouts. Each entry costs every command a mount. */
const SYSTEM = [
  ...below("/", "usr etc bin sbin lib lib32 lib64 libx32 opt sys nix gnu snap home/linuxbrew/.linuxbrew"),
  "/var/cache/fontconfig",
  ...below(
    "/var/lib",
    `alternatives apt aspell ca-certificates dictionaries-common dpkg flatpak gems ghc ghostscript ispell libreoffice
    mecab pacman php/modules rpm snapd/snap sss/mc sss/pipes texmf`,
  ),
  // On some systems these lead elsewhere. Without them DNS or TLS fails, and NixOS has no programs.
  ...["/usr/local", "/run/current-system", ...below("/etc", "resolv.conf hosts localtime machine-id ssl/certs")],
];
/** Each sandbox has its own. */
const KERNEL = ["/dev", "/proc"];
const LIBRARY_LISTS = "/etc/ld.so.conf.d";

let found: { paths: string[]; places: string[] } | undefined;

/** What every sandbox shows of this machine. */
export function listSystemPaths(): string[] {
  return findSystem().paths;
}

/** Whether a path is the system's, as it is written. The private folders that lie there are hidden all the same. */
export function isSystemPath(path: string): boolean {
  return findSystem().places.some((place) => path === place || path.startsWith(`${place}/`));
}

/** The host's folders that a sandbox replaces with empty ones, wherever they lie. */
export function listPrivateFolders(hostEnv: Variables): string[] {
  return ["/run", "/tmp", tmpdir(), hostEnv.HOME ?? homedir(), tryTo(() => userInfo().homedir) ?? []].flat();
}

function findSystem(): NonNullable<typeof found> {
  if (found) return found;
  const libraries = listNames(LIBRARY_LISTS)
    .flatMap((name) => tryTo(() => readFileSync(join(LIBRARY_LISTS, name), "utf8").split(/\s*\n/)) ?? [])
    .filter((line) => isAbsolute(line));
  const present = [...SYSTEM, ...libraries].flatMap((path) => {
    const real = tryTo(() => realpathSync.native(path));
    return real ? [{ path, real }] : [];
  });
  const places = new Set([...KERNEL, ...present.flatMap(({ path, real }) => [path, real])]);
  found = { paths: present.map(({ path }) => path), places: [...places] };
  return found;
}
