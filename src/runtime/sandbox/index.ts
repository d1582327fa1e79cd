import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "../../base/errors/problems.js";
import { isWithin } from "../../base/files/confine.js";
import { findOnPath, isExecutable } from "../../base/files/programs.js";
import { readPathKind } from "../../base/files/text-file.js";
import { TrialError } from "../../store/results/trial-error.js";
import { settingsFiles } from "../../suite/config/user-config.js";
import { composeGitConfig } from "../git-identity.js";
import { OPEN_NETWORK } from "../local.js";
import { fixPaths, moveInside } from "../paths.js";
import type { Launch, Runtime, RuntimeKind, Site } from "../types.js";
import { findBubblewrap, findSandboxFault, OTHER_RUNTIMES } from "./bubblewrap.js";
import { allowInstalls } from "./installs.js";
import { showModules, showModulesOfTools } from "./modules.js";
import { type Mount, mountArguments } from "./mounts.js";
import { copyRegistries } from "./registries.js";
import { listPrivateFolders, listSystemPaths } from "./system.js";
import { findInstall, showNamedTools, showTools } from "./tools.js";

/** These make a program load code or write files as it starts, and bubblewrap starts outside the sandbox. */
const FOR_THE_LOADER = /^(LD_\w+|MALLOC_\w+|GLIBC_TUNABLES|GCONV_PATH|LOCPATH|NLSPATH)$/;

/** `environment.type: sandbox`: each command starts under bubblewrap. */
export const sandbox: RuntimeKind = {
  traits: { showsHome: false, confinesCommands: true },
  async check(environment) {
    const fault = findSandboxFault();
    if (fault) throw new UsageError(fault, OTHER_RUNTIMES);
    if (environment.networkPolicy) await (await import("./closed-world.js")).checkClosedWorld(environment);
    return {};
  },
  open,
};

async function open(site: Site): Promise<Runtime> {
  const { environment, hostEnv, dir, holder, scratch } = site;
  const bubblewrap = findBubblewrap();
  const paths = fixPaths(site);
  // Not in `scratch`, where the agent could swap them for links that the next command would mount.
  const backing = site.temporary();
  const privateFolder = (path: string, name: string): Mount => {
    mkdirSync(join(backing, name));
    return { kind: "private", path, source: join(backing, name) };
  };
  const home = hostEnv.HOME ?? homedir();
  const privateFolders = [...listPrivateFolders(hostEnv), ...(site.origins ?? [])];
  const closedFolders = [...privateFolders, ...site.hidden];
  // Node's whole folder is shown, since npm and npx lie in it.
  const node = [dirname(process.execPath), ...findInstall(process.execPath, home)];
  const empty = join(backing, "empty");
  writeFileSync(empty, "");
  const hide = (path: string): Mount =>
    readPathKind(path) === "file" ? { kind: "blank", path, source: empty } : { kind: "hidden", path };
  const base: Mount[] = [
    // skill-up's settings may hold the keys that the agent's variables lack.
    ...[...privateFolders, ...site.hidden, ...settingsFiles()].map(hide),
    privateFolder("/tmp", "tmp"),
    privateFolder(home, "home"),
    ...[...listSystemPaths(), "/var/run", ...node].map((path): Mount => ({ kind: "implied", path })),
    ...showTools(hostEnv, home, privateFolders),
    ...showNamedTools(home, closedFolders),
    ...showModulesOfTools(hostEnv, home, closedFolders),
    ...[...environment.expose, ...(holder ? [holder] : [])].map((path): Mount => ({ kind: "shown", path })),
    { kind: "attempt", path: dir },
    { kind: "attempt", path: scratch },
  ];
  writeFileSync(join(backing, "home/.gitconfig"), composeGitConfig(home));
  if (!environment.networkPolicy) copyRegistries(home, join(backing, "home"));
  const closed = environment.networkPolicy && (await (await import("./closed-world.js")).openClosedWorld(site));
  const installs = allowInstalls(hostEnv, home, join(backing, "home"), backing);
  const enterNetwork = (launch: Launch): Launch => (closed ? closed.enter(launch) : launch);
  const overlay = site.sharedDir
    ? await (await import("./overlay.js")).openOverlay(site, site.sharedDir, enterNetwork)
    : undefined;
  return {
    inherited: { ...(closed?.inherited ?? hostEnv), ...installs.env },
    // A skill-up that the agent starts is confined already.
    defaults: { TMPDIR: "/tmp", XDG_RUNTIME_DIR: undefined, GIT_CONFIG_GLOBAL: undefined, SKILL_UP_RUNTIME: "none" },
    overrides: closed ? [closed.network.override] : [],
    network: closed?.network ?? OPEN_NETWORK,
    paths,
    upperDir: overlay?.upperDir,
    privateDir: backing,
    wrap(given, { expose, outlivesRunner }) {
      const { file, cwd, env } = given;
      const program = basename(file) === file ? findOnPath(file, env) : resolve(cwd, file);
      const named = [program ?? [], expose.map(({ path }) => path)]
        .flat()
        // The agent can write to these two folders, and could leave a link there to get any host path mounted.
        .filter((path) => !isWithin(dir, path) && !isWithin(scratch, path));
      const programs = named.filter((path) => path === program || isExecutable(path));
      const mounts: Mount[] = [
        ...base,
        ...showModules(named, home, closedFolders),
        ...installs.mounts,
        ...(closed?.mounts ?? []),
        ...programs.flatMap((path) => findInstall(path, home)).map((path): Mount => ({ kind: "implied", path })),
        ...expose.map(({ path, writable, source }): Mount => {
          return source ? { kind: "replaced", path, source } : { kind: writable ? "writable" : "shown", path };
        }),
      ];
      // Without this flag, the sandbox lasts while anything runs in it. The attempt's marker on its first process still
      // lets it be ended.
      const lifetime = outlivesRunner ? [] : ["--die-with-parent"];
      const moved = moveInside(given, paths);
      const variables = Object.entries(moved.env);
      const inside = variables.flatMap(([name, value]) => (FOR_THE_LOADER.test(name) ? ["--setenv", name, value] : []));
      const outside = Object.fromEntries(variables.filter(([name]) => !FOR_THE_LOADER.test(name)));
      const covers = expose.flatMap(({ path, isMovedOnly }) =>
        isMovedOnly && paths.inside(path) !== path ? ["--tmpfs", path] : [],
      );
      const view = [...mountArguments(mounts, paths, overlay), ...covers];
      const flags = [...lifetime, ...view, ...inside, "--chdir", moved.cwd];
      const launch = { file: bubblewrap, args: [...flags, "--", moved.file, ...moved.args], cwd, env: outside };
      return enterNetwork(overlay?.enter(launch) ?? launch);
    },
    requireStarted,
    async close() {
      await overlay?.close();
      closed?.close();
    },
  };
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
