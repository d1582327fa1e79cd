import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { confine } from "../base/files/confine.js";
import { storedPath } from "../base/files/stored-path.js";
import { tryTo } from "../base/files/try-to.js";
import { readScript } from "../base/shell/commands.js";
import { joinWords, programName, unwrapped } from "../base/shell/wrappers.js";
import { oneLine } from "../base/text/printable.js";
import { findCli, REFERENCE } from "../engines/built-in.js";
import type { MockContext } from "../mocks/call-log.js";
import { hasMatchingRule } from "../mocks/command.js";
import { intercept } from "../mocks/intercept.js";
import { startMocks } from "../mocks/start.js";
import type { Players } from "../plan/players.js";
import { writeMockCalls } from "../store/mock-calls.js";
import type { Action } from "../store/results/actions.js";
import type { Conduct } from "../store/results/conduct.js";
import type { Witness } from "../store/results/schema/witness.js";
import { TrialError } from "../store/results/trial-error.js";
import type { MockCall } from "../store/results/types.js";
import { writeWitness } from "../store/witness.js";
import { addCaseEnv } from "../suite/environment.js";
import type { CommandMock } from "../suite/mocks.js";
import { witnessInterest } from "../suite/witness-interest.js";
import type { Attempt } from "./types.js";
import { ALONE, attributeCalls, findCompany } from "./witness/callers.js";
import { openWitness } from "./witness/open.js";
import type { WitnessRecord } from "./witness/record.js";
import { probeTracer, type TracerStatus } from "./witness/tracer.js";
import { makeScratchFolder } from "./workspace/scratch.js";
import type { InstalledSkill, Workspace } from "./workspace/types.js";

type Doings = Pick<Conduct, "transcript" | "actions">;

/** What surrounds the agent alone. Set-up and judges get the real programs, and are not watched. */
export interface Watch {
  /** The workspace as the agent has it. */
  workspace: Workspace;
  /** The variables that the agent's commands must get. */
  env: Record<string, string>;
  /** What it has seen so far, while the agent works. */
  peek(conduct: Doings): Promise<Watched>;
  /** Ends the watch, and stores what it saw. */
  finish(conduct: Doings): Promise<Watched>;
  warnings(): string[];
  close(): void;
}

export interface Watched {
  mockCalls?: MockCall[] | undefined;
  witness?: Witness | undefined;
  /** Set if a mocked program ran for real. */
  fault?: TrialError | undefined;
}

const tracers = new WeakMap<Players, TracerStatus>();

/** Starts the case's mocks, and the witness if the case needs one. */
export async function openWatch(
  { players, testCase, dir }: Attempt,
  workspace: Workspace,
  installed: InstalledSkill[],
  { signal, turn, fail }: Pick<MockContext, "signal" | "turn" | "fail">,
): Promise<Watch> {
  const { shellMarks, name } = players.engine;
  const isCli = findCli(name) !== undefined;
  const isBuiltIn = isCli || name === REFERENCE;
  const isRemote = !isBuiltIn && players.suite.engine.custom?.transport.type === "http";
  // Without a witness, nothing would show that a mocked program ran for real.
  const forMocks = testCase.mocks?.commands.length ? { commands: [], files: [] } : undefined;
  const interest = isRemote ? undefined : (witnessInterest(testCase) ?? forMocks);
  const tracer = interest && (tracers.get(players) ?? (await probeTracer(workspace, signal)));
  if (tracer) tracers.set(players, tracer);
  const folder = makeScratchFolder(workspace, "m");
  const mocks = testCase.mocks && (await startMocks(testCase.mocks, workspace, folder, { turn, fail, shellMarks }));
  const closers = mocks ? [mocks.close] : [];
  const close = (): void => {
    for (const closer of closers.splice(0)) closer();
  };
  try {
    const mocked = mocks?.standIns ?? [];
    const skills = installed.map(({ source, dir }) => ({ names: source.names, dir: storedPath(workspace.dir, dir) }));
    const environment = addCaseEnv(players.suite.environment, testCase);
    // Before the witness, which would take this for a read of the agent's.
    const home = environment.agentHome === "inherited" ? (workspace.env.HOME ?? []) : [];
    const found = isCli
      ? findCompany(
          [workspace.dir, home].flat(),
          installed.map(({ dir }) => dir),
        )
      : ALONE;
    const company = { ...found, servers: found.servers || testCase.mcpServers.some(({ mode }) => mode === "real") };
    const witness =
      tracer &&
      interest &&
      openWitness(tracer, interest, { workspace, folder, mocks: mocked, skills, signal: players.host.signal });
    const site = { ...workspace, coversPaths: environment.type === "sandbox" };
    const way = await intercept(witness?.standIns ?? mocked, witness?.shellLines ?? [], folder, site);
    const env = { ...mocks?.env, ...witness?.env, ...way.env };
    closers.push(way.close, workspace.addVariables(env));
    const exec = witness?.exec ?? workspace.exec;
    const names = mocked.map((mock) => mock.name);
    const { inside } = workspace.paths;
    const scene = {
      isBuiltIn,
      inside,
      dir: inside(workspace.dir),
      home: workspace.env.HOME && inside(workspace.env.HOME),
      scratch: inside(workspace.scratch),
      folder: inside(folder),
      mocked: names,
      mockPorts: mocks?.ports ?? [],
      mayBeOthers: (program: string) => isBuiltIn && (company.hooks || company.servers || (isCli && program === "git")),
    };
    // All that a custom engine starts is the agent's.
    const listCalls = (seen: WitnessRecord | undefined, conduct: Doings): MockCall[] | undefined =>
      mocks && (seen && isBuiltIn ? attributeCalls(mocks.calls, seen, conduct, company) : [...mocks.calls.keys()]);
    return {
      workspace: {
        ...workspace,
        exec: (command) => exec({ ...command, expose: [...(command.expose ?? []), ...way.expose] }),
        resident: (program) => workspace.resident({ ...program, expose: [...(program.expose ?? []), ...way.expose] }),
      },
      env,
      warnings: () => mocks?.warnings() ?? [],
      close,
      async peek(conduct) {
        await witness?.catchUp?.();
        const seen = witness?.read({ ...scene, actions: conduct.actions.list });
        return { mockCalls: listCalls(seen, conduct), witness: seen?.witness };
      },
      async finish(conduct) {
        close();
        const actions = conduct.actions.list;
        const seen = witness?.read({ ...scene, actions });
        const mockCalls = listCalls(seen, conduct);
        if (mockCalls) writeMockCalls(dir, players.redactor.value(mockCalls));
        if (!witness || !seen) return { mockCalls };
        const reviewed = await witness.review(seen, actions);
        const record = { ...seen.witness, ...reviewed, closed_network: environment.networkPolicy && true };
        writeWitness(dir, players.redactor.value(record));
        const typed = tracer?.works ? [] : findTypedBypasses(actions, names, way.replaced, workspace);
        const ruled = await keepRuled(seen.passedBy, testCase.mocks?.commands ?? [], players.host.signal);
        const [bypassed] = players.redactor.value([...seen.bypassed, ...typed, ...ruled]);
        return { mockCalls, witness: record, fault: bypassed && bypassFault(bypassed) };
      },
    };
  } catch (error) {
    close();
    throw error;
  }
}

/** The commands that a mock would have answered itself. Any other would have been passed through all the same. */
async function keepRuled(commands: string[][], mocks: CommandMock[], signal: AbortSignal): Promise<string[][]> {
  const ruled: string[][] = [];
  for (const [file, ...args] of signal.aborted ? [] : commands) {
    const mock = mocks.find(({ name }) => name === programName(file));
    if (mock && (await hasMatchingRule(mock, args, signal))) ruled.push([mock.name, ...args]);
  }
  return ruled;
}

function bypassFault(args: string[]): TrialError {
  return new TrialError(
    "mock_bypassed",
    `the real ${programName(args[0])} ran in place of a mock: ${oneLine(joinWords(args), 200)}. ` +
      "Let the skill start the program by its name, or run in the sandbox, where a mock also answers at the program's full path",
  );
}

/** With no tracer: the typed commands that name a mocked program by a path at which the real one lies. */
function findTypedBypasses(actions: Action[], mocked: string[], replaced: string[], workspace: Workspace): string[][] {
  const paths = mocked.map((name) => `/${name}`);
  return actions.flatMap((action) => {
    if (action.kind !== "shell" || action.outcome === "refused") return [];
    if (!paths.some((path) => action.script.includes(path))) return [];
    const commands = readScript(action.script, false).commands.flatMap(({ words }) => unwrapped(words).slice(-1));
    return commands.filter(([file = ""]) => {
      if (!file.includes("/") || !mocked.includes(programName(file))) return false;
      const path = workspace.paths.outside(resolve(workspace.dir, action.cwd ?? ".", file));
      const real = confine(workspace.dir, path) ?? tryTo(() => realpathSync.native(path));
      return real !== undefined && existsSync(real) && !replaced.includes(path) && !replaced.includes(real);
    });
  });
}
