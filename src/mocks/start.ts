import { setMaxListeners } from "node:events";
import type { Network, Programs, Variables } from "../runtime/types.js";
import { TrialError } from "../store/results/trial-error.js";
import type { MockCall } from "../store/results/types.js";
import type { HttpMock, Mocks } from "../suite/mocks.js";
import { type Arrival, callRecorder, type MockContext } from "./call-log.js";
import { commandResponder } from "./command.js";
import { relayedStandIns } from "./command-files.js";
import { httpResponder } from "./http.js";
import type { StandIn } from "./intercept.js";
import { listenForCommands, listenForRequests } from "./listeners.js";

const MAX_WARNINGS = 20;

/** One attempt's mocked commands and APIs. */
interface LiveMocks {
  /** The variables that lead to the mocked APIs. */
  env: Record<string, string>;
  standIns: StandIn[];
  /** Where the mocked APIs listen, on loopback. */
  ports: number[];
  /** In order. */
  calls: Map<MockCall, Arrival>;
  warnings(): string[];
  close(): void;
}

/** What the mocks need of a workspace. */
interface MockSite {
  env: Record<string, string>;
  namedEnv: Variables;
  network: Network;
  programs: Programs;
}

/** Starts the mocks. The files of mocked commands go in `folder`. */
export async function startMocks(
  { commands, http }: Mocks,
  workspace: MockSite,
  folder: string,
  { turn, fail, shellMarks }: Pick<MockContext, "turn" | "fail" | "shellMarks">,
): Promise<LiveMocks> {
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const calls = new Map<MockCall, Arrival>();
  const warnings = new Set<string>();
  const warn = (message: string): void => {
    warnings.add(warnings.size < MAX_WARNINGS ? message : "the mocks have more warnings; see outputs/mock-calls.json");
  };
  const context = { record: callRecorder(calls, fail), turn, warn, fail, shellMarks, signal: closing.signal };
  const originalEnv = workspace.env;
  const env: Record<string, string> = http.length > 0 ? withoutProxy(originalEnv) : {};
  const ports: number[] = [];
  const standIns: StandIn[] = [];
  try {
    for (const mock of http) {
      const url = await listenForRequests(httpResponder(mock, resolveUpstream(mock, workspace), context), context);
      closing.signal.addEventListener("abort", await workspace.network.admit(url));
      ports.push(Number(new URL(url).port));
      if (mock.env) env[mock.env] = url;
      if (!mock.host) continue;
      const standIn = await workspace.network.standIn(mock.host, url, originalEnv);
      closing.signal.addEventListener("abort", standIn.close);
      Object.assign(env, standIn.env);
    }
    if (commands.length > 0) {
      const responders = new Map(commands.map((mock) => [mock.name, commandResponder(mock, context)]));
      const socket = await workspace.network.admitSocket(await listenForCommands(responders, folder, context));
      closing.signal.addEventListener("abort", socket.release);
      const { node } = workspace.programs;
      standIns.push(...relayedStandIns(commands, { folder, node, socket: socket.path }));
    }
  } catch (error) {
    closing.abort();
    throw error;
  }
  return { env, standIns, ports, calls, warnings: () => [...warnings], close: () => closing.abort() };
}

/** Where a passthrough goes. The runner sends it from outside the sandbox, so the policy is checked here. */
function resolveUpstream(mock: HttpMock, { namedEnv, network }: MockSite): string | undefined {
  if (!mock.passthrough) return undefined;
  const refusal = (fault: string): TrialError =>
    new TrialError("setup", `the mocked API "${mock.name}" has passthrough: true, but ${fault}`);
  const url = mock.host ? `https://${mock.host}` : (namedEnv[mock.env ?? ""] ?? "");
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw refusal(`nowhere to pass to. Set ${mock.env} to the real API's address in environment.env`);
  if (!network.allows(url))
    throw refusal(`network_policy refuses ${new URL(url).host}. Add it to environment.allowed_egress`);
  return url;
}

/** A proxy cannot reach this machine's loopback. Programs differ in the spelling that they read. */
function withoutProxy({ NO_PROXY, no_proxy }: Record<string, string>): Record<string, string> {
  const extended = (hosts: string | undefined): string =>
    hosts === "*" ? hosts : [hosts, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: extended(NO_PROXY ?? no_proxy), no_proxy: extended(no_proxy ?? NO_PROXY) };
}
