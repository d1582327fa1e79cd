// Loaded into the built CLI ahead of its own code, to move its clock on to the end of one time limit. See time-limit.ts.
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";

/** Long enough for the terminal's live area to draw a frame: timers fire in order, also when they are late. */
const STALL_MS = 300;

const { limitMs, delayMs, file, log } = JSON.parse(process.env.FAST_FORWARD);
// Agents and servers keep the real clock.
delete process.env.NODE_OPTIONS;
delete process.env.FAST_FORWARD;

const real = { now: Date.now, setTimeout, sleep: timers.setTimeout };
// The clock starts early, so that it agrees with the times in an agent's own logs once the limit has passed.
let skippedMs = -limitMs;
Date.now = () => real.now() + skippedMs;

/** How soon the time is to be up. Empty until something has said. */
const requestedMs = () => readFileSync(file, { encoding: "utf8", flag: "a+" });

globalThis.setTimeout = (callback, ms, ...args) => {
  if (ms !== limitMs) return real.setTimeout(callback, ms, ...args);
  appendFileSync(log, "limit\n");
  let due;
  // An interval, which the caller's clearTimeout ends as well.
  const poll = setInterval(() => {
    const requested = requestedMs();
    if (!requested) return;
    due ??= real.now() + Number(requested);
    if (real.now() < due) return;
    clearInterval(poll);
    rmSync(file);
    skippedMs += ms;
    callback(...args);
  }, 10);
  return poll;
};

timers.setTimeout = (ms, ...args) => {
  if (ms === delayMs) writeFileSync(file, String(STALL_MS));
  return real.sleep(ms, ...args);
};
syncBuiltinESMExports();
