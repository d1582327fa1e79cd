import { readErrorMessage } from "../base/errors/problems.js";
import { findBannedServer, findBansOnRealServers, findDeadBans, type ToolLists } from "../grade/dead-bans.js";
import { commandFor } from "../grade/interpreter.js";
import type { McpConnection } from "../mcp/types.js";
import type { Players } from "../plan/players.js";
import { HOST_PROGRAMS } from "../runtime/local.js";
import { TrialError } from "../store/results/trial-error.js";
import type { Outcome } from "../store/results/types.js";
import { NOT_PLAYED } from "../store/results/usage.js";
import { listSuiteSteps } from "../suite/prepare.js";
import type { Case } from "../suite/types.js";
import type { Workspace } from "./workspace/types.js";

/** The ERROR of a case whose checks could not decide a trial on this engine, so that none is paid for. */
export function refuseUndecidable(players: Players, testCase: Case, engine: string): Outcome | undefined {
  const bans = findDeadBans(testCase, players.suite, engine).map((reason) => `a ban cannot fire: ${reason}`);
  const reasons = [...bans, ...findMissingInterpreters(players, testCase)];
  if (reasons.length === 0) return undefined;
  const error_kind = bans.length > 0 ? "setup" : "judge";
  return { ...NOT_PLAYED, status: "ERROR", error_kind, error: players.redactor.text(reasons.join("\n")) };
}

/** Throws if a ban names a tool that no real server lists. Only for such a ban are the servers asked. */
export async function requireBannedTools(
  { players: { suite, engine }, testCase }: { players: Players; testCase: Case },
  workspace: Workspace,
  connections: McpConnection[],
  signal: AbortSignal,
): Promise<void> {
  if (findBansOnRealServers(testCase, suite, engine.name).length === 0) return;
  const { describeServer } = await import("../mcp/attempt-client.js");
  const lists: ToolLists = new Map();
  for (const server of connections) {
    if (testCase.mcpServers.some(({ name, mode }) => name === server.name && mode === "real"))
      lists.set(server.name, (await describeServer(workspace, server, signal)).tools);
  }
  const reasons = findDeadBans(testCase, suite, engine.name, lists).map((reason) => `a ban cannot fire: ${reason}`);
  if (reasons.length > 0) throw new TrialError("setup", reasons.join("\n"));
}

export function describeUnconnected(server: string): string {
  return `the engine never connected to the MCP server "${server}"`;
}

/** Throws if a ban is on a server whose tools the agent was never shown, since it would hold for any agent. */
export function requireBannedServers(testCase: Case, unconnected: string[]): void {
  const server = findBannedServer(testCase, unconnected);
  if (server === undefined) return;
  const remedy = "Have the engine list the tools of each server in SKILL_UP_MCP_CONFIG when it starts";
  throw new TrialError(
    "mcp_unavailable",
    `${describeUnconnected(server)}, so a ban on its tools cannot fire. ${remedy}`,
  );
}

function findMissingInterpreters({ suite: { environment }, host }: Players, testCase: Case): string[] {
  const isOnHost = environment.type === "none" || environment.type === "sandbox";
  const mayBeAdded =
    [listSuiteSteps(environment), testCase.setupSteps, environment.path].some((list) => list.length > 0) ||
    "PATH" in { ...environment.env, ...testCase.env };
  if (!isOnHost || mayBeAdded) return [];
  const env = Object.fromEntries(Object.entries(host.env).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return testCase.judges.members.flatMap((judge) => {
    try {
      if (judge.type === "script") commandFor(judge.script, { env, programs: HOST_PROGRAMS });
      return [];
    } catch (error) {
      return readErrorMessage(error);
    }
  });
}
