import { UsageError } from "../../errors/problems.js";
import { findOnPath } from "../../files/programs.js";

export const ISOLATION = [
  ..."--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc --cap-drop ALL".split(" "),
  // Root can write to /proc/sys even with no capabilities, so it is made read-only.
  ...(process.geteuid?.() === 0 ? ["--ro-bind", "/proc/sys", "/proc/sys"] : []),
];

export function findBubblewrap(): string {
  const file = process.platform === "linux" ? findOnPath("bwrap", process.env) : undefined;
  if (file) return file;
  throw new UsageError(
    "The sandbox needs Linux and bubblewrap, and bwrap is not on PATH. " +
      'Install it with "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".',
  );
}
