import { expect, test } from "vitest";
import { Transcriber } from "../../transcript/transcriber.js";
import { openCodeReader } from "./events.js";
import { turnReteller } from "./retell.js";

const context = { mcp: [] };
const tool = (id, name, metadata) => ({ id, type: "tool", tool: name, callID: id, state: { input: {}, metadata } });
const step = (id, input) => ({ id, type: "step-finish", tokens: { input } });
const exported = (...parts) =>
  JSON.stringify({
    messages: [
      { info: { role: "user" }, parts: [{ id: "prompt", type: "text", text: "Help." }] },
      { info: { role: "assistant" }, parts },
    ],
  });

test("subagents' calls and tokens are added under the call that started them, once however often they resume", async () => {
  const log = new Transcriber();
  const addSubagents = turnReteller(context);
  const takeTurn = async (callId, sessions) => {
    log.beginTurn(["Go."]);
    const turn = { emit: (event) => log.add(event), text: "" };
    [
      { type: "tool_use", part: tool(callId, "task", { sessionId: "child" }) },
      { type: "text", part: { id: "m", text: "Done." } },
      { type: "step_finish", part: step("own", 1) },
    ].forEach(openCodeReader(turn, context));
    await addSubagents(turn, async ([, session]) => sessions[session]);
    return log.endTurn(turn.text);
  };
  const first = [tool("b", "task", { sessionId: "grandchild" }), step("s1", 10)];
  await takeTurn("a", { child: exported(...first), grandchild: exported(tool("c", "bash"), step("s2", 100)) });
  const answer = await takeTurn("d", { child: exported(...first, tool("e", "read"), step("s3", 1000)) });

  const calls = log.transcript.flatMap((one) => (one.tool_call ? [[one.tool_call.id, one.parent_call_id]] : []));
  expect(calls).toEqual([
    ["a", undefined],
    ["b", "a"],
    ["c", "b"],
    ["d", undefined],
    ["e", "d"],
  ]);
  expect(log.usage.input_tokens).toBe(1112);
  expect(answer).toBe("Done.");
});

test("calls are in the order in which the model made them, and a late one does not cut the answer", async () => {
  const log = new Transcriber();
  log.beginTurn(["Go."]);
  const turn = { emit: (event) => log.add(event), text: "" };
  [
    { type: "step_start", part: { id: "1" } },
    { type: "tool_use", part: tool("3", "bash") },
    { type: "step_start", part: { id: "4" } },
    { type: "text", part: { id: "5", text: "One, " } },
    { type: "tool_use", part: tool("2", "read") },
    { type: "step_start", part: { id: "6" } },
    { type: "text", part: { id: "7", text: "two." } },
  ].forEach(openCodeReader(turn, context));
  await turnReteller(context)(turn);
  expect(log.endTurn(turn.text)).toBe("One, two.");
  expect(log.transcript.flatMap((entry) => entry.tool_call?.name ?? [])).toEqual(["read", "bash"]);
});
