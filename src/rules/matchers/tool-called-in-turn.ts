import * as z from "zod";
import { AT_LEAST_ONCE, callShape, checkCalls, NEVER } from "../calls.js";
import { matcher, turnSchema } from "../matcher.js";
import { checkTurn } from "../turns.js";

const schema = z.strictObject({ turn: turnSchema, ...callShape });

export const toolCalledInTurn = matcher({
  schema,
  check: (spec, subject) => checkTurn(spec.turn, subject, () => checkCalls(spec, AT_LEAST_ONCE, subject, spec.turn)),
  facts: ({ turn, name, args = {} }) => ({ turns: [turn], tools: [name], arguments: Object.keys(args) }),
});

export const toolNotCalledInTurn = matcher({
  schema,
  check: (spec, subject) => checkTurn(spec.turn, subject, () => checkCalls(spec, NEVER, subject, spec.turn)),
  facts: ({ turn, name, args = {} }) => ({
    turns: [turn],
    tools: [name],
    arguments: Object.keys(args),
    forbidsOnly: true,
  }),
});
