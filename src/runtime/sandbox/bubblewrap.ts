import { execaSync } from "execa";
import { UsageError } from "../../base/errors/problems.js";
import { findOnPath } from "../../base/files/programs.js";

export const ISOLATION = [
  ..."--dev /dev --proc /proc --unshare-pid --unshare-ipc --cap-drop ALL".split(" "),
  // Root can write to /proc/sys even with no capabilities, so it is made read-only.
  ...(process.geteuid?.() === 0 ? ["--ro-bind", "/proc/sys", "/proc/sys"] : []),
];

export const WHOLE_ROOT = ["--ro-bind", "/", "/"];
/** Arguments that show whether a sandbox can start. */
export const PROBE = [...WHOLE_ROOT, ...ISOLATION, "/bin/sh", "-c", ":"];

const MISSING =
  "The sandbox needs Linux and bubblewrap, and bwrap is not on PATH. " +
  'Install it with "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".';

export const OTHER_RUNTIMES = "To go without it, add --runtime docker, or --runtime none for a skill that you trust.";

let probed: { fault: string | undefined } | undefined;

export function findBubblewrap(): string {
  const file = locateBubblewrap();
  if (file) return file;
  throw new UsageError(MISSING, OTHER_RUNTIMES);
}

/** Why this machine has no sandbox, if it has none. */
export function findSandboxFault(): string | undefined {
  probed ??= { fault: probe() };
  return probed.fault;
}

function locateBubblewrap(): string | undefined {
  return process.platform === "linux" ? findOnPath("bwrap", process.env) : undefined;
}

function probe(): string | undefined {
  const file = locateBubblewrap();
  if (!file) return MISSING;
  const { failed, stderr, shortMessage } = execaSync(file, PROBE, { reject: false });
  if (!failed) return undefined;
  return (
    `bubblewrap cannot make a sandbox here: ${stderr || shortMessage}\n` +
    "It needs user namespaces, which containers and Ubuntu's AppArmor rules often forbid. " +
    "See docs/safety.md."
  );
}
