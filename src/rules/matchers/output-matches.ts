import * as z from "zod";
import { regexSchema } from "../../patterns/regex.js";
import { matcher, needsOneOf } from "../matcher.js";
import { answerOf, checkMatches, forbidsOnly } from "../text.js";

const regexes = z.array(regexSchema).optional();

export const outputMatches = matcher({
  schema: z.strictObject({ all: regexes, any: regexes, not: regexes }).refine(...needsOneOf("all", "any", "not")),
  check: (spec, subject) => checkMatches(answerOf(subject), spec),
  facts: (spec) => ({ forbidsOnly: forbidsOnly(spec) }),
});
