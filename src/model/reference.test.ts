import { expect, test } from "vitest";
import { dictate } from "./dictation.js";
import { startGateway } from "./gateway/gateway.js";
import { fillResult, stepsByTurn } from "./reference.js";

const say = (text) => ({ type: "say", text });
const shell = (command) => ({ type: "shell", command });

test("a say ends a turn, and steps after the last one are a turn too", () => {
  expect(stepsByTurn([shell("a"), say("b"), say("c"), shell("d")])).toEqual([
    [shell("a"), say("b")],
    [say("c")],
    [shell("d")],
  ]);
});

test("the previous output goes in as it is, at any depth", () => {
  expect(fillResult(say("<{{ result }}>"), "$& {{result}}\n")).toEqual(say("<$& {{result}}>"));
  expect(fillResult({ type: "call", args: { a: ["{{result}}", 1] } }, '"x"').args).toEqual({ a: ['"x"', 1] });
});

test("each session hears its own script, whatever side requests come between", async () => {
  const dialect = { call: ({ command }) => ({ name: command, input: {} }), output: (text) => text };
  const open = async (steps) => {
    const dictation = dictate(steps, dialect, String);
    return { ...dictation, ...(await startGateway(dictation)) };
  };
  const [one, two] = [await open([shell("ls"), say("got {{result}}")]), await open([say("two")])];
  const ask = async ({ url, token }, body) => {
    const request = { method: "POST", headers: { "x-api-key": token }, body: JSON.stringify(body) };
    const response = await fetch(`${url}/v1/chat/completions`, request);
    return (await response.json()).choices[0].message;
  };
  const tools = [{}];
  expect([one.nextTurn(), two.nextTurn()]).toEqual([true, true]);
  await ask(one, { messages: [] });
  const [call] = (await ask(one, { tools })).tool_calls;
  await ask(one, { tools });
  expect((await ask(two, { tools })).content).toBe("two");
  const messages = [{ role: "tool", tool_call_id: call.id, content: "a.txt" }];
  expect((await ask(one, { tools, messages })).content).toBe("got a.txt");
  expect(one.nextTurn()).toBe(false);
  await Promise.all([one.close(), two.close()]);
});
