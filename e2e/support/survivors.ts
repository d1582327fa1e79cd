import { randomInt } from "node:crypto";
import { execaSync } from "execa";

/** A `sleep` of about ten minutes that no other test has, and a way to list the copies that still run. */
export function markedSleep() {
  const command = `sleep 600.${randomInt(1e8, 1e9)}`;
  const running = () =>
    execaSync("ps", ["-A", "-o", "args="])
      .stdout.split("\n")
      .filter((line) => line.trim() === command);
  /** A shell command that ends once `count` copies run. */
  const untilRunning = (count) =>
    `until test $(ps -A -o args= | grep -cxF '${command}') -ge ${count}; do sleep 0.05; done`;
  return { command, running, untilRunning };
}
