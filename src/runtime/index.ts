import { UsageError } from "../errors/problems.js";
import type { Environment } from "../suite/types.js";
import { local } from "./local.js";
import { sandbox } from "./sandbox/index.js";
import type { RuntimeKind, RuntimeTraits } from "./types.js";

const RUNTIMES: Partial<Record<Environment["type"], RuntimeKind>> = { none: local, sandbox };

export function runtimeOf({ type }: Environment): RuntimeKind {
  const kind = RUNTIMES[type];
  if (kind) return kind;
  throw new UsageError(
    `environment.type "${type}" is not supported. Use --runtime sandbox (bubblewrap, on Linux), ` +
      "or --runtime none to run a skill that you trust on this machine.",
  );
}

/**
 * Throws if this machine cannot provide the environment. There is never a fallback to `none`, or to an open network.
 */
export async function checkEnvironment(environment: Environment): Promise<void> {
  await runtimeOf(environment).check(environment);
}

/** An unsupported type gets the traits of `none`, so that `doctor` can still examine the engine. */
export function traitsOf({ type }: Environment): RuntimeTraits {
  return (RUNTIMES[type] ?? local).traits;
}
