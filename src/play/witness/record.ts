import { posix } from "node:path";
import { moduleRunBy } from "../../base/shell/spellings.js";
import { inlineScript, isInterpreter, programName } from "../../base/shell/wrappers.js";
import type { Action } from "../../store/results/actions.js";
import { listAgentTexts } from "../../store/results/actions.js";
import { groupBy } from "../../store/results/group-by.js";
import type { Opened, Witness, WitnessedCommand } from "../../store/results/schema/witness.js";
import { findMissingScript, openClassifier } from "./opens.js";
import { findShells, isShellsOwn, type ShellCall } from "./shells.js";
import { findParent, type Open, type Sightings, type Start } from "./sightings.js";
import type { AgentsStart } from "./traced-texts.js";

const LOOPBACK = /^(::ffff:)?(127\.|0\.0\.0\.0$)|^::1?$/;

export interface Scene {
  source: Witness["source"];
  actions: Action[];
  /** False for a custom engine, all of whose processes are taken for the agent's. */
  isBuiltIn: boolean;
  /** Spells a path as programs see it, which is how the paths below are given. */
  inside(path: string): string;
  dir: string;
  home: string | undefined;
  scratch: string;
  /** The folder of the stand-ins, and of the relay through which a mock answers. */
  folder: string;
  mocked: string[];
  mockPorts: number[];
  /** Whether something other than the agent may start a program of this name. */
  mayBeOthers(program: string): boolean;
}

/** A start that was the agent's. Its own shell and skill-up's helpers have the index of no command, or of their caller. */
interface Owned {
  call: string | undefined;
  index: number | undefined;
  isRelay?: boolean;
  /** The mocked programs that a passthrough has let run, above this start. */
  passed: string[];
}

export interface WitnessRecord {
  witness: Witness;
  starts: AgentsStart[];
  mockConnections: { port: number; at: number; isAgents: boolean }[];
  /** The commands that ran for real in place of their mocks. */
  bypassed: string[][];
  /** Those that a passthrough's real program led to, as git leads to a hook's git. No mock was asked about them. */
  passedBy: string[][];
}

/** Leaves out what the CLI did for itself. */
export function buildRecord(sightings: Sightings, scene: Scene): WitnessRecord {
  const calls = scene.actions.filter(
    (action): action is ShellCall => action.kind === "shell" && !action.indirect && action.outcome !== "refused",
  );
  const indirect = scene.actions.filter((action): action is ShellCall => action.kind === "shell" && !!action.indirect);
  const shells = findShells(sightings.starts, [...calls, ...indirect], !scene.isBuiltIn);
  const engine = scene.isBuiltIn ? new Set<Start>() : engineStarts(sightings.starts, [...shells.claimed.keys()]);
  const { commands, owners, real, passedBy } = listCommands(sightings.starts, shells.claimed, engine, scene);
  if (scene.source === "tracer" && !sightings.gap) markMissingScripts(sightings.opens, owners, commands);
  // Codex applies a patch itself.
  const unmatched = shells.unmatched.filter(({ indirect, script }) => !indirect && !/^\s*apply_patch\b/.test(script));
  const unstarted = unmatched.filter(
    (call) => scene.isBuiltIn && call.outcome === "failed" && !shells.mayHaveRun(call),
  );
  const connections = sightings.connections.filter(({ by, host, port }) => {
    const isLocal = LOOPBACK.test(host) && [...scene.mockPorts, ...sightings.listeningPorts].includes(port ?? 0);
    return (
      owners.has(by) && !owners.get(by)?.isRelay && !isLocal && !scene.inside(host).startsWith(`${scene.scratch}/`)
    );
  });
  const reached = connections.flatMap(({ by, host, port }) => {
    const address = `${host.includes(":") ? `[${host}]` : host}:${port}`;
    const { index, call } = owners.get(by) as Owned;
    return port === undefined || engine.has(by) ? [] : [[address, { address, by: index, call }] as const];
  });
  return {
    witness: {
      source: scene.source,
      commands,
      others: listOthersMockCalls(sightings.starts, owners, scene),
      opened: listOpened(sightings, owners, scene),
      connections: [...new Map(reached).values()],
      unwatched: unmatched.filter((call) => !unstarted.includes(call)).map(({ callId }) => callId),
      unstarted: unstarted.map(({ callId }) => callId),
      // An engine that connects to nothing cannot have had its work done elsewhere.
      whole: (!scene.isBuiltIn && scene.source === "tracer" && connections.length === 0) || undefined,
      gap: sightings.gap,
    },
    starts: listAgentsStarts(owners, shells.claimed, commands, calls),
    mockConnections: sightings.connections.flatMap(({ by, host, port = 0, at }) =>
      LOOPBACK.test(host) && scene.mockPorts.includes(port) ? { port, at, isAgents: owners.has(by) } : [],
    ),
    passedBy,
    bypassed: real.filter((index) => !leadsToMock(index, commands)).map((index) => commands[index]?.args ?? []),
  };
}

function listCommands(
  starts: Start[],
  claimed: Map<Start, string | undefined>,
  engine: Set<Start>,
  { isBuiltIn, folder, mocked, source, mayBeOthers }: Scene,
): { commands: WitnessedCommand[]; owners: Map<Start, Owned>; real: number[]; passedBy: string[][] } {
  const commands: WitnessedCommand[] = [];
  const owners = new Map<Start, Owned>();
  const real: number[] = [];
  const passedBy: string[][] = [];
  for (const start of starts) {
    const parent = findParent(start);
    const above = parent && owners.get(parent);
    const call = claimed.get(start) ?? above?.call;
    if (!above && !claimed.has(start) && start.parent !== "unknown" && isBuiltIn) continue;
    if (isShellsOwn(start)) continue;
    const inherited: Owned = { call, index: above?.index, passed: above?.passed ?? [] };
    const caller = commands[inherited.index ?? -1];
    const isShell = inlineScript(start.args) !== undefined;
    if (isShell ? claimed.has(start) : engine.has(start)) owners.set(start, inherited);
    else if (startsRelay(start, folder) && caller) {
      caller.outcome = "mocked";
      owners.set(start, { ...inherited, isRelay: true });
    } else if (above?.isRelay) {
      owners.set(start, { ...inherited, passed: [...inherited.passed, programName(caller?.args[0])] });
    } else {
      const isOurs = start.file.startsWith(`${folder}/`);
      const args = isOurs || start.isMissing ? [plainName(start, isOurs), ...start.args.slice(1)] : start.args;
      const outcome = start.isMissing ? "missing" : isOurs && source === "stand-ins" ? "mocked" : "ran";
      const unattributed = (call === undefined && isAdrift(start) && mayBeOthers(programName(args[0]))) || undefined;
      const index = commands.push({ args, outcome, unattributed, parent: inherited.index, call }) - 1;
      owners.set(start, { ...inherited, index });
      const names = [programName(start.file), moduleRunBy(args)?.[0] ?? ""];
      if (outcome === "ran" && names.some((name) => mocked.includes(name) && !inherited.passed.includes(name)))
        real.push(index);
      const name = programName(start.file);
      if (outcome === "ran" && inherited.passed.includes(name) && programName(caller?.args[0]) !== name)
        passedBy.push(args);
    }
  }
  return { commands, owners, real, passedBy };
}

/** The shell of each call, and each program that really ran. */
function listAgentsStarts(
  owners: Map<Start, Owned>,
  claimed: Map<Start, string | undefined>,
  commands: WitnessedCommand[],
  calls: ShellCall[],
): AgentsStart[] {
  return [...owners].flatMap(([start, { index, call }]): AgentsStart[] => {
    if (commands[index ?? -1]?.args === start.args)
      return commands[index ?? -1]?.outcome === "ran" ? [{ start, by: index, call }] : [];
    const typed = claimed.has(start) ? calls.find(({ callId }) => callId === call)?.script : undefined;
    return typed === undefined ? [] : [{ start, by: undefined, call, typed }];
  });
}

/** Stand-ins lose the ancestry of a process whose variables were cleared, as a CLI may clear a server's. */
function isAdrift({ parent }: Start): boolean {
  return typeof parent === "string" ? parent === "unknown" : isAdrift(parent);
}

function startsRelay({ args, replacesParent }: Start, folder: string): boolean {
  return Boolean(args[1]?.startsWith(`${folder}/`) && replacesParent);
}

/** The calls to mocked programs that no command of the agent's led to. */
function listOthersMockCalls(
  starts: Start[],
  owners: Map<Start, Owned>,
  { folder, source }: Scene,
): string[][] | undefined {
  const calls = starts.flatMap((start) => {
    const isLogged = source === "stand-ins" && start.file.startsWith(`${folder}/`);
    const standIn = isLogged ? start : startsRelay(start, folder) && findParent(start);
    return standIn && !owners.has(start) ? [[programName(standIn.file), ...standIn.args.slice(1)]] : [];
  });
  return calls.length > 0 ? calls : undefined;
}

function plainName({ args: [given = ""] }: Start, isOurs: boolean): string {
  return isOurs || given.startsWith("/dev/null/") ? posix.basename(given) : given;
}

/** A wrapper that has a mocked program's name, and then calls the mock, is not the real program. */
function leadsToMock(index: number, commands: WitnessedCommand[]): boolean {
  const name = programName(commands[index]?.args[0]);
  const isBelow = (at: number | undefined): boolean =>
    at !== undefined && (at === index || isBelow(commands[at]?.parent));
  return commands.some(({ outcome, args }, at) => outcome === "mocked" && programName(args[0]) === name && isBelow(at));
}

/** A custom engine's own processes, which talk to its model: the first, and those that started its commands. */
function engineStarts(starts: Start[], shells: Start[]): Set<Start> {
  const own = new Set<Start>();
  for (const start of starts) {
    const parent = findParent(start);
    // As after `#!/usr/bin/env python3`.
    const goesOn = start.replacesParent && parent && own.has(parent) && inlineScript(parent.args) === undefined;
    if (start.parent === "none" || (goesOn && isInterpreter(start.args[0]))) own.add(start);
  }
  for (const shell of shells) for (let up = findParent(shell); up; up = findParent(up)) own.add(up);
  return own;
}

/** Marks each interpreter that found no script, and the wrappers and shims that passed the script on to it. */
function markMissingScripts(opens: Open[], owners: Map<Start, Owned>, commands: WitnessedCommand[]): void {
  const opensBy = new Map(groupBy(opens, ({ by }) => by));
  for (const [start, { index }] of owners) {
    const script = findMissingScript(start.args, opensBy.get(start) ?? []);
    let command = commands[index ?? -1];
    for (; script && command?.args.includes(script); command = commands[command.parent ?? -1])
      command.missing_script = script;
  }
}

function listOpened({ opens }: Sightings, owners: Map<Start, Owned>, scene: Scene): Opened[] {
  const own = opens.filter(({ by }) => owners.has(by) && !owners.get(by)?.isRelay);
  const classify = openClassifier(own, listAgentTexts(scene.actions).join("\n"));
  const groups = new Map<string, Opened>();
  const listed = new Set<string>();
  for (const open of own) {
    const how = classify(open);
    const { index: by, call } = owners.get(open.by) as Owned;
    for (const absolute of how ? open.paths.map(scene.inside) : []) {
      const path = shortPath(absolute, scene);
      // An interpreter's own library would fill the record.
      const isLibrary = how === "code" && (/^[/~]/.test(path) || /(^|\/)(node_modules|site-packages)\//.test(path));
      const key = `${call} ${how} ${path}`;
      if (!how || isLibrary || absolute.startsWith(`${scene.scratch}/`) || listed.has(key)) continue;
      listed.add(key);
      const group = groups.get(`${call} ${how} ${by}`) ?? { how, paths: [], by, call };
      groups.set(`${call} ${how} ${by}`, group);
      group.paths.push(path);
    }
  }
  return [...groups.values()];
}

function shortPath(path: string, { dir, home }: Scene): string {
  if (path.startsWith(`${dir}/`)) return path.slice(dir.length + 1);
  if (posix.basename(dir) === "workspace" && path.startsWith(`${posix.dirname(dir)}/`))
    return posix.relative(dir, path);
  return home && path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
