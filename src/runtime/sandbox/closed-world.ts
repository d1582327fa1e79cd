import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { readErrorMessage, UsageError } from "../../base/errors/problems.js";
import { findOnPath } from "../../base/files/programs.js";
import { TrialError } from "../../store/results/trial-error.js";
import { settingsFiles } from "../../suite/config/user-config.js";
import type { Environment } from "../../suite/types.js";
import { type ClosedNetwork, closeNetwork, parseRules, resolverFiles, SERVICE_ADDRESS } from "../network/closed.js";
import { type Namespace, openNamespace } from "../network/namespace.js";
import type { Launch, Site, Variables } from "../types.js";
import { findBubblewrap, PROBE } from "./bubblewrap.js";
import type { Mount } from "./mounts.js";

/** The only variables that programs inherit from the runner. docs/reference/runtimes.md lists them. */
const INHERITED = /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_[A-Z]+|SKILL_UP_BASH)$/;

/**
 * What `network_policy` adds to a sandbox. `@anthropic-ai/sandbox-runtime` (0.0.78) does not fit trials that run side by
 * side: a process has one policy, each command gets a new network without set-up's servers, Node 20's `fetch` ignores
 * its proxy, and it allows all Unix sockets or none.
 */
interface ClosedWorld {
  inherited: Variables;
  network: ClosedNetwork;
  mounts: Mount[];
  /** Moves a launch of bubblewrap into the attempt's network. */
  enter(launch: Launch): Launch;
  close(): void;
}

/** Checks that network_policy can be enforced here, by starting a command in a namespace as a trial would. */
export async function checkClosedWorld(environment: Environment): Promise<void> {
  parseRules(environment);
  let namespace: Namespace | undefined;
  try {
    const bubblewrap = findBubblewrap();
    namespace = await openNamespace(bubblewrap);
    (await namespace.bind(SERVICE_ADDRESS, 53, async (query) => query)).close();
    const args = [...namespace.nsenterArgs(), bubblewrap, ...PROBE];
    const probe = await execa(findNsenter(), args, { reject: false });
    if (probe.failed) throw new Error(probe.stderr || probe.shortMessage);
  } catch (error) {
    throw new UsageError(
      `environment.network_policy cannot be enforced here: ${readErrorMessage(error)}`,
      "Add --runtime docker, or see docs/safety.md.",
    );
  } finally {
    namespace?.close();
  }
}

export async function openClosedWorld({ environment, hostEnv, scratch, temporary }: Site): Promise<ClosedWorld> {
  const folder = temporary();
  const replaced = (path: string, text: string, index: number): Mount => {
    const source = join(folder, String(index));
    writeFileSync(source, text);
    return { kind: "replaced", path, source };
  };
  const files = Object.entries({
    ...resolverFiles(hostname()),
    // skill-up's settings files are blanked, because they may hold keys.
    ...Object.fromEntries(settingsFiles().map((path) => [path, ""])),
  });
  const mounts = files.map(([path, text], index) => replaced(path, text, index));
  const nsenter = findNsenter();
  const namespace = await openNamespace(findBubblewrap());
  const network = await closeNetwork(namespace, {
    rules: parseRules(environment),
    hostEnv,
    folder: scratch,
  }).catch((error: unknown) => {
    namespace.close();
    throw error;
  });
  return {
    inherited: Object.fromEntries(Object.entries(hostEnv).filter(([name]) => INHERITED.test(name))),
    network,
    mounts,
    enter(launch) {
      try {
        return { ...launch, file: nsenter, args: [...namespace.nsenterArgs(), "--", launch.file, ...launch.args] };
      } catch (error) {
        throw new TrialError("setup", `the sandbox did not start: ${readErrorMessage(error)}`);
      }
    },
    close() {
      network.close();
      namespace.close();
    },
  };
}

function findNsenter(): string {
  const file = findOnPath("nsenter", process.env);
  if (file) return file;
  throw new Error("nsenter is not on PATH. It is in the package util-linux.");
}
