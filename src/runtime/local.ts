import { UsageError } from "../errors/problems.js";
import { TrialError } from "../results/trial-error.js";
import type { Network, RuntimeKind } from "./types.js";

/** The machine's own network, where the runner's servers and every host are in reach. */
export const OPEN_NETWORK: Network = {
  admit: async () => () => {},
  async standIn(host) {
    throw new TrialError("setup", `a mock can take the place of ${host} only under environment.network_policy`);
  },
  allows: () => true,
  refused: () => [],
  warnings: () => [],
};

/** `environment.type: none`: programs start as they are, on this machine. */
export const local: RuntimeKind = {
  traits: { showsHome: true, confinesCommands: false },
  async check({ networkPolicy }) {
    if (networkPolicy === undefined) return;
    throw new UsageError(
      `environment.network_policy "${networkPolicy}" cannot be enforced under "none", where the network stays open. ` +
        "Use --runtime sandbox (bubblewrap, on Linux), or remove the key.",
    );
  },
  open: async ({ hostEnv }) => ({
    inherited: hostEnv,
    defaults: {},
    overrides: [],
    network: OPEN_NETWORK,
    wrap: (launch) => launch,
    requireStarted() {},
    close: async () => {},
  }),
};
