import * as z from "zod";
import { regexSchema } from "../../patterns/regex.js";
import { checkFile, pathSchema } from "../files.js";
import { allOf, matcher, needsOneOf } from "../matcher.js";
import { checkMatches } from "../text.js";

const regexes = z.array(regexSchema).optional();

const file = z
  .strictObject({ path: pathSchema, pattern: regexSchema.optional(), all: regexes, any: regexes, not: regexes })
  .refine(...needsOneOf("pattern", "all", "any", "not"));

export const fileMatches = matcher({
  schema: z.array(file).min(1),
  check: (files, subject) =>
    allOf(
      files.map(({ path, pattern, all = [], any, not }) =>
        checkFile(path, subject, (text) => checkMatches(text, { all: pattern ? [pattern, ...all] : all, any, not })),
      ),
    ),
  facts: () => ({ readsFiles: true }),
});
