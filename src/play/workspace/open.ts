import { randomBytes } from "node:crypto";
import { basename, delimiter, resolve } from "node:path";
import { aliasFolder } from "../../base/files/confine.js";
import { requireRuntime } from "../../runtime/index.js";
import { HOST_PROGRAMS } from "../../runtime/local.js";
import { hideProxyLogins } from "../../runtime/network/proxy-login.js";
import type { Launch, Variables } from "../../runtime/types.js";
import { SKILL_DIR_VARIABLE } from "../../suite/variables.js";
import { createFolders, reclaim, stopUpwardSearch } from "./folders.js";
import { removePlaced } from "./place.js";
import { ATTEMPT_VARIABLE, createSweep, RESIDENT_VARIABLE } from "./process/marked.js";
import { runProcess } from "./process/run.js";
import { RUNNER_ID } from "./process/watchdog.js";
import type { Placed, Program, Workspace, WorkspaceOptions } from "./types.js";
import { layVariables, type Override, withFirstOnPath, withholdSecrets } from "./variables.js";

/** A git hook sets these, and they would point an agent's git at the user's repository. */
const NO_OUTER_REPOSITORY = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export async function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  const folders = createFolders(options);
  const { dir, holder } = folders;
  const scratch = folders.temporary();
  const attempt = RUNNER_ID + randomBytes(12).toString("hex");
  const kind = requireRuntime(options.environment);
  const { prepared } = options;
  // An overlay ends with the attempt, so a workspace that is kept must be a copy.
  const sharedDir = prepared?.shared.length && !options.keep ? prepared.sharedDir : undefined;
  const site = { ...options, dir, holder, scratch, temporary: folders.temporary, sharedDir };
  const runtime = await kind.open(site).catch(async (error: unknown) => {
    await folders.remove();
    throw error;
  });
  const proxies = await hideProxyLogins(
    pickUnasked(runtime.inherited, options),
    runtime.network,
    options.hostEnv,
  ).catch(async (error: unknown) => {
    await runtime.close();
    await folders.remove();
    throw error;
  });
  const unalias = aliasFolder(dir, runtime.paths.inside(dir));
  const first = options.environment.path.map((folder) => resolve(dir, folder));
  const { passEnv } = options.environment;
  let given = {
    host: withFirstOnPath({ ...withholdSecrets(runtime.inherited, options.hostEnv, passEnv), ...proxies.env }, first),
    suite: withFirstOnPath(options.environment.env, first),
  };
  const defaults = {
    ...NO_OUTER_REPOSITORY,
    ...(holder && {
      GIT_CEILING_DIRECTORIES: [holder, options.hostEnv.GIT_CEILING_DIRECTORIES].filter(Boolean).join(delimiter),
    }),
    ...runtime.defaults,
    [SKILL_DIR_VARIABLE]: options.skillPath && resolve(dir, options.skillPath),
  };
  const marks: Override = {
    env: { SKILL_UP_VARIANT: options.variant, [ATTEMPT_VARIABLE]: attempt },
    reason: "skill-up tells its trials apart by it",
  };
  let common = layVariables(given, defaults, [...runtime.overrides, marks]);
  const warnings = new Set(common.warnings);
  for (const name of passEnv.filter((listed) => !(listed in common.env)))
    warnings.add(`environment.pass_env lists ${name}, which is not set`);

  /** Resident programs, and commands that have not ended. A command is swept when it ends. */
  const unswept = new Set<Program>();
  const launch = (program: Program, resident: boolean): Launch => {
    const { file, args, cwd = dir, overrides = [] } = program;
    unswept.add(program);
    const laid = layVariables(given, defaults, [
      marks,
      { env: { PWD: cwd }, reason: "it names the folder in which a command starts" },
      { env: program.env ?? {}, reason: `${basename(file)} is given a value of its own` },
      ...overrides,
      ...runtime.overrides,
      { ...marks, env: { [ATTEMPT_VARIABLE]: attempt, [RESIDENT_VARIABLE]: resident ? attempt : undefined } },
    ]);
    for (const warning of laid.warnings) warnings.add(warning);
    const outlivesRunner = resident || program.outlivesRunner === true;
    return runtime.wrap(
      { file, args, cwd, env: laid.env },
      { expose: program.expose ?? [], outlivesRunner, resident, terminal: program.terminal },
    );
  };
  const sweep = createSweep(attempt);
  const deferred: (() => Promise<void>)[] = [];
  const supervisor = { redactor: options.redactor, sweep, defer: (end: () => Promise<void>) => deferred.push(end) };
  const placed: Placed[] = [];
  let closing: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    for (const end of deferred) await end();
    if (unswept.size > 0) await sweep("attempt");
    proxies.close();
    await runtime.close();
    unalias();
    if (holder === undefined) await removePlaced(placed);
    await folders.remove(options.isLarge || sharedDir !== undefined);
  };

  return {
    dir,
    scratch,
    get env() {
      return common.env;
    },
    addVariables(added) {
      const before = { given, common };
      const suite = Object.entries(given.suite).filter(([name]) => !(name in added));
      given = { host: { ...given.host, ...added }, suite: Object.fromEntries(suite) };
      common = layVariables(given, defaults, [...runtime.overrides, marks]);
      return () => {
        ({ given, common } = before);
      };
    },
    warnings,
    namedEnv: { ...options.hostEnv, ...common.env },
    runtime: kind.traits,
    network: runtime.network,
    paths: runtime.paths,
    programs: runtime.programs ?? HOST_PROGRAMS,
    redactor: options.redactor,
    existing: holder === undefined,
    prepared,
    upperDir: runtime.upperDir,
    privateDir: runtime.privateDir,
    placed,
    stopUpwardSearch: () => stopUpwardSearch(folders),
    async exec(command) {
      try {
        const exit = await runProcess(launch(command, command.resident ?? false), command, supervisor);
        if (!command.resident) unswept.delete(command);
        runtime.requireStarted(exit);
        return exit;
      } finally {
        if (!closing) reclaim(folders);
      }
    },
    resident: (program) => launch(program, true),
    close: () => (closing ??= close()),
  };
}

/**
 * The user's variables that programs inherit though the suite did not ask for them. A closed network has none: a
 * forwarder to the user's proxy would be a way out of it.
 */
function pickUnasked(inherited: Variables, { environment, hostEnv }: WorkspaceOptions): Variables {
  if (environment.networkPolicy) return {};
  return Object.fromEntries(
    Object.entries(inherited).filter(
      ([name, value]) => value === hostEnv[name] && !environment.passEnv.includes(name) && !(name in environment.env),
    ),
  );
}
