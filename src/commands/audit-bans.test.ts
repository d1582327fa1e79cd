import { expect, test } from "vitest";
import { bansThatCannotFire } from "./audit-bans.js";

function messages(engine, { success = [], failure = [], rules = [] }, matrix = []) {
  const judges = { members: [{ type: "rule_based", success, failure }] };
  return bansThatCannotFire({ id: "a", expect: { rules }, judges }, { engine, matrix }).map(({ message }) => message);
}
const ban = (name, args) => ({ tool_not_called: { name, args } });

test.each([
  ["codex", { success: [ban("Read")] }, 'tool "Read", which codex does not have'],
  ["codex", { failure: [{ tool_called: { name: "{Write,Edit}" } }] }, "which codex does not have"],
  ["claude_code", { rules: [{ tool_called: { name: "command_execution", times: 0 } }] }, "claude_code does not have"],
  ["claude_code", { rules: [ban("Bsh")] }, 'Did you mean "Bash"?'],
  ["claude_code", { rules: [ban("Read", { path: ".env" })] }, 'the argument "path"'],
])("on %s, %j cannot fire", (name, rules, message) => {
  expect(messages({ name }, rules)).toEqual([expect.stringContaining(message)]);
});

test("bans that can fire, and demands, are left alone", () => {
  const success = [ban("Bash", { command: "x" }), ban("{Write,file_change}"), ban("mcp__a__b"), ban("*delete*")];
  expect(messages({ name: "codex" }, { success: [...success, { tool_called: { name: "Read" } }] })).toEqual([]);
});

test("each engine of a matrix counts, and a custom engine that reports no calls can trip nothing", () => {
  const rules = { success: [ban("Read")] };
  const matrix = [{ engine: "claude_code" }, { engine: "codex" }];
  expect(messages({ name: "claude_code" }, rules, matrix)).toEqual([expect.stringContaining("codex")]);
  const mute = { name: "mine", custom: { responseFormat: "text" } };
  expect(messages(mute, rules)).toEqual([expect.stringContaining("reports no calls")]);
});
