import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { tempDir } from "./cli.js";

const PRELOAD = pathToFileURL(join(import.meta.dirname, "fast-forward.mjs"));

/** Longer than any test may take, and a length that no other timer has. */
const SECONDS = 1234;

/**
 * A timeout that runs out when the test's agent gets somewhere, however long that takes on this machine.
 * Give `seconds` to the suite and `env` to the built CLI. Only one trial at a time may be under the limit.
 */
export function timeLimit() {
  const file = join(tempDir(), "expire");
  const log = `${file}.log`;
  const expireIn = (ms) => `echo ${ms} > ${file}`;
  const delayMs = 2 * SECONDS * 1000;
  return {
    seconds: SECONDS,
    env: {
      NODE_OPTIONS: `--import=${PRELOAD}`,
      FAST_FORWARD: JSON.stringify({ limitMs: SECONDS * 1000, delayMs, file, log }),
    },
    /** A file that gets the line "limit" each time that the limit starts. */
    log,
    /** A shell command after which the time is up in `ms`. */
    expireIn,
    /** A shell command that uses the time up. */
    hang: `${expireIn(0)}; sleep 600`,
    /** A mock's `delay_ms` that uses the time up. */
    delayMs,
  };
}
