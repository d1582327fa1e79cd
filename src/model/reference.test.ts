import { expect, test } from "vitest";
import { startDictator } from "./dictation.js";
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
  const dictator = await startDictator({
    call: ({ command }) => ({ name: command, input: {} }),
    output: (text) => text,
  });
  const [one, two] = [[shell("ls"), say("got {{result}}")], [say("two")]].map((steps) => dictator.open(steps, String));
  const ask = async ({ url }, body) => {
    const response = await fetch(`${url}/v1/chat/completions`, { method: "POST", body: JSON.stringify(body) });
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
  await dictator.close();
});
