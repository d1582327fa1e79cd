import { mkdirSync, realpathSync } from "node:fs";
import { homedir, tmpdir, userInfo } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { UsageError } from "../errors/problems.js";
import { isWithin } from "../files/confine.js";
import { tryTo } from "../files/try-to.js";
import { TrialError } from "../results/trial-error.js";
import type { Folders } from "./folders.js";
import { type Mount, mountArguments } from "./mounts.js";
import { findOnPath, isExecutable } from "./shell.js";
import type { Exit, Launch, Program, WorkspaceOptions } from "./types.js";

const ISOLATION = [
  ..."--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc --cap-drop ALL".split(" "),
  // Root needs no capability to change the kernel's settings.
  ...(process.geteuid?.() === 0 ? ["--ro-bind", "/proc/sys", "/proc/sys"] : []),
];
/** Links into the private `/run`, without which names do not resolve and NixOS has no programs. */
const SYSTEM_PATHS = ["/etc/resolv.conf", "/run/current-system"];

interface Sandbox {
  env: Record<string, string | undefined>;
  wrap(launch: Launch, expose: NonNullable<Program["expose"]>, outlivesRunner: boolean): Launch;
}

export async function checkSandbox(): Promise<void> {
  const probe = await execa(findBubblewrap(), [...ISOLATION, "/bin/sh", "-c", ":"], { reject: false });
  if (probe.failed) {
    throw new UsageError(
      `bubblewrap cannot make a sandbox here: ${probe.stderr || probe.shortMessage}\n` +
        "It needs user namespaces, which containers and Ubuntu's AppArmor rules often forbid. " +
        "See docs/limits-and-security.md.",
    );
  }
}

function findBubblewrap(): string {
  const file = process.platform === "linux" ? findOnPath("bwrap", process.env) : undefined;
  if (file) return file;
  throw new UsageError(
    "The sandbox needs Linux and bubblewrap, and bwrap is not on PATH. " +
      'Install it with "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".',
  );
}

export function createSandbox(options: WorkspaceOptions, folders: Folders, scratch: string): Sandbox {
  const bubblewrap = findBubblewrap();
  // Not in `scratch`, where the agent could swap them for links that the next command would mount.
  const backing = folders.temporary();
  const privateFolder = (path: string, name: string): Mount => {
    mkdirSync(join(backing, name));
    return { kind: "private", path, source: join(backing, name) };
  };
  const hidden = ["/run", tmpdir(), tryTo(() => userInfo().homedir), ...options.hidden];
  // npm and npx lie beside Node.
  const node = [dirname(process.execPath), ...installOf(process.execPath)];
  const base: Mount[] = [
    ...hidden.flatMap((path): Mount[] => (path ? [{ kind: "hidden", path }] : [])),
    privateFolder("/tmp", "tmp"),
    privateFolder(options.hostEnv.HOME ?? homedir(), "home"),
    ...[...SYSTEM_PATHS, ...node].map((path): Mount => ({ kind: "implied", path })),
    ...[...options.environment.expose, ...(folders.holder ? [folders.holder] : [])].map(
      (path): Mount => ({ kind: "shown", path }),
    ),
    { kind: "own", path: folders.dir },
    { kind: "own", path: scratch },
  ];
  return {
    env: { TMPDIR: "/tmp", XDG_RUNTIME_DIR: undefined },
    wrap({ file, args, cwd, env }, expose, outlivesRunner) {
      const program = basename(file) === file ? findOnPath(file, env) : resolve(cwd, file);
      const programs = [program ?? [], expose.map(({ path }) => path).filter(isExecutable)]
        .flat()
        // There the agent could leave a link to whatever it wants shown.
        .filter((path) => !isWithin(folders.dir, path) && !isWithin(scratch, path));
      const mounts: Mount[] = [
        ...base,
        ...programs.flatMap(installOf).map((path): Mount => ({ kind: "implied", path })),
        ...expose.map(({ path, writable }): Mount => ({ kind: writable ? "writable" : "shown", path })),
      ];
      // Without the flag the namespace lasts while anything runs in it; its first process carries the marker.
      const lifetime = outlivesRunner ? [] : ["--die-with-parent"];
      const flags = [...ISOLATION, ...lifetime, ...mountArguments(mounts), "--chdir", cwd];
      return { file: bubblewrap, args: [...flags, "--", file, ...args], cwd, env };
    },
  };
}

/** A program and what it cannot start without: a shim's version manager, or the libraries of a venv or other prefix. */
function installOf(program: string): string[] {
  return [program, tryTo(() => realpathSync.native(program)) ?? program].flatMap((file) => {
    const [folder, prefix] = [basename(dirname(file)), dirname(dirname(file))];
    if (folder === "shims") return [file, prefix];
    return folder === "bin" ? [file, join(prefix, "lib"), join(prefix, "pyvenv.cfg")] : [file];
  });
}

/** bubblewrap reports its own failures as if the command had exited with 1. */
export function throwIfNotStarted({ exitCode, stderr }: Exit): void {
  const message = exitCode === 1 ? /^bwrap: (.*)\n$/.exec(stderr)?.[1] : undefined;
  if (message === undefined) return;
  if (!message.startsWith("execvp ")) throw new TrialError("setup", `the sandbox did not start: ${message}`);
  const hint = "(in the sandbox; environment.expose shows it more of this machine)";
  throw Object.assign(new Error(`${message.slice("execvp ".length)} ${hint}`), {
    code: message.endsWith("Permission denied") ? "EACCES" : "ENOENT",
  });
}
