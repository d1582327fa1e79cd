import * as z from "zod";
import { matcher, needsOneOf, textSchema } from "../matcher.js";
import { answerOf, checkContains, forbidsOnly } from "../text.js";

const texts = z.array(textSchema).optional();

export const outputContains = matcher({
  schema: z
    .strictObject({ all: texts, any: texts, not: texts, ignore_case: z.boolean().optional() })
    .refine(...needsOneOf("all", "any", "not")),
  check: (spec, subject) => checkContains(answerOf(subject), spec, spec.ignore_case),
  facts: (spec) => ({ forbidsOnly: forbidsOnly(spec) }),
});
