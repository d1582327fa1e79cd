import { expect, test } from "vitest";
import { codexWatcher } from "./codex/validity.js";
import { claudeWatcher } from "./stream-json/validity.js";

function watch(watcher, events) {
  const emitted = [];
  const turn = { emit: (event) => emitted.push(event), totals: { input_tokens: 50 } };
  events.forEach(watcher(turn, { skills: [] }, "Hello"));
  return { emitted, failure: turn.failure, retrying: turn.retrying };
}

const init = { type: "system", subtype: "init", model: "big-2[1m]" };
const answer = (model, more) => ({ type: "assistant", message: { model }, ...more });

test("Claude Code's switch of model is told once, and a subagent's own model is none", () => {
  const events = [
    init,
    answer("big-2"),
    answer("small-1", { parent_tool_use_id: "1" }),
    answer("big-1"),
    answer("big-1"),
  ];
  expect(watch(claudeWatcher, events).emitted).toMatchObject([{ type: "model_switch", model: "big-1" }]);
});

test("Codex's switch of model is told", () => {
  const item = { type: "error", message: "model rerouted: big-2 -> big-1 (HighRiskCyberActivity)" };
  expect(watch(codexWatcher, [{ type: "item.completed", item }]).emitted).toEqual([
    { type: "model_switch", model: "big-1", warning: "the model big-1 answered in place of big-2" },
  ]);
});

test("a turn of Codex with no item and no new token asked no model", () => {
  const failure = (input_tokens) => watch(codexWatcher, [{ type: "turn.completed", usage: { input_tokens } }]).failure;
  expect([failure(50)?.message, failure(90)]).toEqual([expect.stringContaining("no model was asked"), undefined]);
});

test.each([
  [claudeWatcher, { type: "system", subtype: "api_retry", error_status: 529, error: "overloaded" }, answer("big-2")],
  [
    codexWatcher,
    { type: "error", message: "Reconnecting... 1/5 (Rate limit reached. Please try again in 40s.)" },
    { type: "item.started", item: { type: "command_execution" } },
  ],
])("a request is being retried until a model answers (%#)", (watcher, retry, reply) => {
  expect(watch(watcher, [retry]).retrying.kind).toBe("rate_limit");
  expect(watch(watcher, [retry, reply]).retrying).toBeUndefined();
});
