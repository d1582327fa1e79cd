import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { writeTree } from "../../../e2e/support/cli.js";
import type { TurnState } from "../description.js";
import { findRetry, noteSwitch } from "./session-log.js";

const logOf = (...records: object[]): string[] => [
  join(writeTree({ "s1.jsonl": records.map((record) => JSON.stringify(record)).join("\n") }), "s1.jsonl"),
];
const request = (name: string, more: object, prompt_id = "s1########0"): object => ({
  type: "system",
  systemPayload: { uiEvent: { "event.name": `qwen-code.${name}`, prompt_id, ...more } },
});
const LIMITED = { status_code: 429, error_message: "429 slow down" };
const turn = { sessionId: "s1" } as TurnState;

test.each([
  ["a failure", [request("api_error", LIMITED)], "rate_limit"],
  ["a failure and a reply", [request("api_error", LIMITED), request("api_response", {})], undefined],
  ["a failure in an earlier turn", [request("api_error", LIMITED), { type: "user" }], undefined],
  ["a failure on the side", [request("api_error", LIMITED, "side-query")], undefined],
  ["a request that was ended", [request("api_error", { error_message: "Request was aborted." })], undefined],
])("whether Qwen Code is retrying, after %s", async (_, records, kind) => {
  expect((await findRetry(logOf(...records), turn))?.kind).toBe(kind);
});

test.each([
  ["other-1", 1],
  ["big-2-2026-01-01", 0],
])("a reply from %s is %i switch", async (model, times) => {
  const emit = vi.fn();
  await noteSwitch(logOf(request("api_response", { model }), { type: "assistant", model: "big-2" }), { ...turn, emit });
  expect(emit).toHaveBeenCalledTimes(times);
});
