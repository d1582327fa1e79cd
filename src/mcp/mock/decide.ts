import { guarded } from "../../guard/guarded.js";
import type { Values } from "../../json/values.js";
import type { Answer, Behaviour, Reply } from "../../suite/fixture-answers.js";
import { chooseAnswer, nearestRule, type Uses } from "./rules.js";
import { brokenTemplate, render } from "./template.js";

interface Call {
  behaviour: Behaviour;
  params: Values;
  /** `undefined` in a fixture that keeps no state. */
  state: Values | undefined;
  uses: Uses;
  /** Whether a response that is one whole template keeps the type of its value. */
  typedResponse: boolean;
}

export interface Decided {
  /** With its templates filled. */
  answer: Answer;
  /** The counts after this call. */
  uses: Uses;
  /** Text in the answer that was meant as a template and is none. */
  broken: string | undefined;
}

/** What a mock answers to one call, or how near its rules came. The caller applies `set` and keeps the counts. */
export const decide = guarded("mock-answer", (call: Call): Decided | { nearest: string } => {
  const { behaviour, params, state = {}, uses } = call;
  const chosen = chooseAnswer(behaviour, params, state, uses);
  if (!chosen) return { nearest: nearestRule(behaviour, params, state, uses) };
  if (chosen.literal) return { answer: chosen, uses, broken: undefined };
  const set = render(chosen.set, { params, state: call.state }, true) as Values;
  const fill = (value: unknown, keepTypes = false): unknown =>
    render(value, { params, state: call.state && { ...state, ...set } }, keepTypes);
  const structured = fill(chosen.structured, true) as Values | undefined;
  const reply = fillReply(chosen.reply, fill, call.typedResponse);
  const broken = brokenTemplate([chosen.reply, chosen.set, chosen.structured]);
  return { answer: { ...chosen, set, structured, reply }, uses, broken };
});

function fillReply(reply: Reply, fill: (value: unknown, keepTypes?: boolean) => unknown, typed: boolean): Reply {
  switch (reply.type) {
    case "value":
      return { ...reply, value: fill(reply.value, typed) };
    case "blocks":
      return { ...reply, blocks: fill(reply.blocks) as Values[] };
    case "error":
      return { ...reply, message: fill(reply.message) as string, data: fill(reply.data) };
    default:
      return reply;
  }
}
