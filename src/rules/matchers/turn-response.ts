import * as z from "zod";
import { matcher, needsOneOf, textSchema, turnSchema } from "../matcher.js";
import { checkContains } from "../text.js";
import { checkTurn } from "../turns.js";

const texts = z.array(textSchema);

export const turnResponseContains = matcher({
  schema: z
    .strictObject({ turn: turnSchema, contains_all: texts.optional(), contains_any: texts.optional() })
    .refine(...needsOneOf("contains_all", "contains_any")),
  check: ({ turn, contains_all: all, contains_any: any }, subject) =>
    checkTurn(turn, subject, (reply) => checkContains(reply, { all, any })),
  facts: ({ turn }) => ({ turns: [turn] }),
});

export const turnResponseNotContains = matcher({
  schema: z.strictObject({ turn: turnSchema, not_contains: texts.min(1) }),
  check: ({ turn, not_contains: not }, subject) => checkTurn(turn, subject, (reply) => checkContains(reply, { not })),
  facts: ({ turn }) => ({ turns: [turn], forbidsOnly: true }),
});
