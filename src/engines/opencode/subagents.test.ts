import { expect, test } from "vitest";
import { Transcriber } from "../../transcript/transcriber.js";
import { openCodeReader } from "./events.js";
import { subagentReader } from "./subagents.js";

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
  const addSubagents = subagentReader(context);
  const takeTurn = async (callId, sessions) => {
    log.beginTurn(["Go."]);
    const turn = { emit: (event) => log.add(event), text: "" };
    [
      { type: "tool_use", part: tool(callId, "task", { sessionId: "child" }) },
      { type: "text", part: { text: "Done." } },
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
