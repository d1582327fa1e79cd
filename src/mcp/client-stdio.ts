import { once } from "node:events";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { execa } from "execa";
import { type Link, MAX_MESSAGE_BYTES, type OnLost, parseMessage } from "./client-link.js";
import type { CommandTarget } from "./client-target.js";

const STDERR_KEPT = 16_000;
const GRACE_MS = 500;

/** The SDK's own transport hides the exit code and the text of a bad line, and ends only the first process. */
export function stdioLink({ command, args = [], env, cwd }: CommandTarget, lost: OnLost): Link {
  if (cwd !== undefined && !existsSync(cwd)) throw new Error(`its working directory ${cwd} does not exist`);
  const grouped = process.platform !== "win32";
  const child = execa(command, args, { env, cwd, detached: grouped, buffer: false, reject: false });
  const signal = (name: NodeJS.Signals): void => {
    try {
      if (child.pid !== undefined) process.kill(grouped ? -child.pid : child.pid, name);
    } catch {
      // Already gone.
    }
  };
  const kill = (): void => signal("SIGKILL");
  process.once("exit", kill);

  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_KEPT);
  });
  const ended = once(child, "exit").then(
    async ([code, by]) => {
      kill();
      // Its last words may still be in the pipes.
      await within(child, GRACE_MS);
      lost(by ? `was ended by ${by}` : `exited with code ${code}`);
    },
    (error: NodeJS.ErrnoException) =>
      lost(`could not be started: ${error.code === "ENOENT" ? `"${command}" was not found` : error.message}`),
  );

  const transport: Transport = {
    async start() {
      let lineBytes = 0;
      child.stdout.on("data", (chunk: Buffer) => {
        lineBytes = chunk.includes("\n") ? 0 : lineBytes + chunk.length;
        if (lineBytes <= MAX_MESSAGE_BYTES) return;
        lost(`sent a message of more than ${MAX_MESSAGE_BYTES >> 20} MB`);
        child.stdout.pause();
      });
      createInterface({ input: child.stdout }).on("line", (line) => {
        if (line.trim() === "") return;
        const message = parseMessage(line);
        if (message) transport.onmessage?.(message);
        else lost(`printed a line on stdout that is not JSON-RPC (logs belong on stderr): ${line}`);
      });
    },
    async send(message) {
      child.stdin.write(`${JSON.stringify(message)}\n`);
    },
    async close() {
      signal("SIGTERM");
      await within(ended, GRACE_MS);
      kill();
      await ended;
      process.off("exit", kill);
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      transport.onclose?.();
    },
  };
  return {
    transport,
    stderr: () => stderr,
    async leave() {
      child.stdin.end();
      await within(ended, GRACE_MS);
    },
  };
}

function within(work: Promise<unknown>, ms: number): Promise<unknown> {
  return Promise.race([work, sleep(ms, undefined, { ref: false })]);
}
