import { expect, test, vi } from "vitest";
import { Scheduler } from "./scheduler.js";

vi.mock("./deadline.js", async (original) => ({ ...(await original()), backoff: () => 0 }));

const attempt = (error_kind, limit = {}) => ({
  outcome: { error_kind, error: "no", input_tokens: 0, output_tokens: 0 },
  fault: error_kind && { kind: error_kind, limit },
});

test("a rate limit that never lifts stops the run, and one that lifts does not", () => {
  const scheduler = new Scheduler(4, {}, () => {});
  for (const kind of ["rate_limit", "rate_limit", "rate_limit", undefined, "rate_limit", "rate_limit"])
    scheduler.account(attempt(kind));
  expect(scheduler.stopReason).toBeUndefined();
  for (const kind of ["rate_limit", "rate_limit", "rate_limit"]) scheduler.account(attempt(kind));
  expect(scheduler.stopReason.kind).toBe("rate_limit");
});

test("a used-up quota stops the run at once, with its reset time", async () => {
  const scheduler = new Scheduler(1, {}, () => {});
  scheduler.account(attempt("rate_limit", { quota: true, resets: "at 5pm" }));
  expect(scheduler.stopReason).toEqual({ kind: "quota", message: expect.stringContaining("resets at 5pm") });
  expect(await scheduler.inSlot(async () => "ran")).toBeUndefined();
});
