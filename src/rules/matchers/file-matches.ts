import * as z from "zod";
import { regexSchema } from "../../patterns/regex.js";
import { checkFileText } from "../file-text.js";
import { pathSchema } from "../files.js";
import { allOf, matcher, needsOneOf } from "../matcher.js";
import { checkMatches } from "../text.js";

const regexes = z.array(regexSchema).optional();

const file = z
  .strictObject({ path: pathSchema, pattern: regexSchema.optional(), all: regexes, any: regexes, not: regexes })
  .refine(...needsOneOf("pattern", "all", "any", "not"));

export const fileMatches = matcher({
  schema: z.array(file).min(1),
  check: async (files, subject) => {
    const findings = files.map(({ path, pattern, all = [], any, not }) =>
      checkFileText(path, { all: pattern ? [pattern, ...all] : all, any, not }, checkMatches, subject),
    );
    return allOf(await Promise.all(findings));
  },
  facts: () => ({ readsFiles: true }),
});
