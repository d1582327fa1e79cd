import { mkdirSync, realpathSync } from "node:fs";
import { homedir, tmpdir, userInfo } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { UsageError } from "../../errors/problems.js";
import { isWithin } from "../../files/confine.js";
import { findOnPath, isExecutable } from "../../files/programs.js";
import { tryTo } from "../../files/try-to.js";
import { TrialError } from "../../results/trial-error.js";
import { OPEN_NETWORK } from "../local.js";
import type { Runtime, RuntimeKind, Site } from "../types.js";
import { findBubblewrap, ISOLATION } from "./bubblewrap.js";
import { type Mount, mountArguments } from "./mounts.js";

/** Paths that lead into the hidden `/run`. Without them, DNS fails and NixOS has no programs. */
const SYSTEM_PATHS = ["/etc/resolv.conf", "/run/current-system"];

/** `environment.type: sandbox`: each command starts under bubblewrap. */
export const sandbox: RuntimeKind = {
  traits: { showsHome: false, confinesCommands: true },
  async check(environment) {
    await checkBubblewrap();
    if (environment.networkPolicy) await (await import("./closed-world.js")).checkClosedWorld(environment);
  },
  open,
};

async function checkBubblewrap(): Promise<void> {
  const probe = await execa(findBubblewrap(), [...ISOLATION, "/bin/sh", "-c", ":"], { reject: false });
  if (probe.failed) {
    throw new UsageError(
      `bubblewrap cannot make a sandbox here: ${probe.stderr || probe.shortMessage}\n` +
        "It needs user namespaces, which containers and Ubuntu's AppArmor rules often forbid. " +
        "See docs/limits-and-security.md.",
    );
  }
}

async function open(site: Site): Promise<Runtime> {
  const { environment, hostEnv, dir, holder, scratch } = site;
  const bubblewrap = findBubblewrap();
  // Not in `scratch`, where the agent could swap them for links that the next command would mount.
  const backing = site.temporary();
  const privateFolder = (path: string, name: string): Mount => {
    mkdirSync(join(backing, name));
    return { kind: "private", path, source: join(backing, name) };
  };
  const hidden = ["/run", tmpdir(), tryTo(() => userInfo().homedir), ...site.hidden];
  // Node's whole folder is shown, since npm and npx lie in it.
  const node = [dirname(process.execPath), ...installOf(process.execPath)];
  const base: Mount[] = [
    ...hidden.flatMap((path): Mount[] => (path ? [{ kind: "hidden", path }] : [])),
    privateFolder("/tmp", "tmp"),
    privateFolder(hostEnv.HOME ?? homedir(), "home"),
    ...[...SYSTEM_PATHS, ...node].map((path): Mount => ({ kind: "implied", path })),
    ...[...environment.expose, ...(holder ? [holder] : [])].map((path): Mount => ({ kind: "shown", path })),
    { kind: "attempt", path: dir },
    { kind: "attempt", path: scratch },
  ];
  const closed = environment.networkPolicy && (await (await import("./closed-world.js")).openClosedWorld(site));
  return {
    inherited: closed?.inherited ?? hostEnv,
    defaults: { TMPDIR: "/tmp", XDG_RUNTIME_DIR: undefined },
    overrides: closed ? [closed.network.override] : [],
    network: closed?.network ?? OPEN_NETWORK,
    wrap({ file, args, cwd, env }, { expose, outlivesRunner }) {
      const program = basename(file) === file ? findOnPath(file, env) : resolve(cwd, file);
      const programs = [program ?? [], expose.map(({ path }) => path).filter(isExecutable)]
        .flat()
        // The agent can write to these two folders, and could leave a link there to get any host path mounted.
        .filter((path) => !isWithin(dir, path) && !isWithin(scratch, path));
      const mounts: Mount[] = [
        ...base,
        ...(closed?.mounts ?? []),
        ...programs.flatMap(installOf).map((path): Mount => ({ kind: "implied", path })),
        ...expose.map(({ path, writable }): Mount => ({ kind: writable ? "writable" : "shown", path })),
      ];
      // Without this flag, the sandbox lasts while anything runs in it. The attempt's marker on its first process still
      // lets it be ended.
      const lifetime = outlivesRunner ? [] : ["--die-with-parent"];
      const flags = [...ISOLATION, ...lifetime, ...mountArguments(mounts), "--chdir", cwd];
      const launch = { file: bubblewrap, args: [...flags, "--", file, ...args], cwd, env };
      return closed ? closed.enter(launch) : launch;
    },
    requireStarted,
    close: async () => closed?.close(),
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

/** bubblewrap and nsenter report their own failures as if the command had exited with 1. */
function requireStarted({ exitCode, stderr }: { exitCode: number; stderr: string }): void {
  const message =
    exitCode === 1
      ? /^(?:bwrap|nsenter(?=: (?:cannot open \/proc|reassociate))): (.*)\n$/.exec(stderr)?.[1]
      : undefined;
  if (message === undefined) return;
  if (!message.startsWith("execvp ")) throw new TrialError("setup", `the sandbox did not start: ${message}`);
  const hint = "(in the sandbox; environment.expose shows it more of this machine)";
  throw Object.assign(new Error(`${message.slice("execvp ".length)} ${hint}`), {
    code: message.endsWith("Permission denied") ? "EACCES" : "ENOENT",
  });
}
