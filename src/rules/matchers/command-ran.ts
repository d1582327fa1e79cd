import * as z from "zod";
import { type Regex, regexSchema } from "../../patterns/regex.js";
import { rangeOf, timesSchema } from "../calls.js";
import { checkCommands } from "../commands.js";
import { allOf, matcher } from "../matcher.js";

type Wanted<Times> = { regex: Regex; times?: Times | undefined };
type Written<Times> = Regex | Wanted<Times> | (Regex | Wanted<Times>)[];

/** Accepts one command or a list, because a key can appear only once in `expect`. */
function commandsSchema<Times>(times: z.ZodType<Times>): z.ZodType<Written<Times>> {
  const one = z.union([regexSchema, z.strictObject({ regex: regexSchema, times: times.optional() })]);
  return z.union([...one.options, z.array(one)]);
}

function listed<Times>(written: Written<Times>): Wanted<Times>[] {
  return [written].flat().map((each) => ("regex" in each ? each : { regex: each }));
}

export const commandRan = matcher({
  schema: commandsSchema(timesSchema),
  check: (spec, subject) =>
    allOf(listed(spec).map(({ regex, times }) => checkCommands(regex, rangeOf(times), subject))),
  facts: (spec) => ({ readsActions: true, forbidsOnly: listed(spec).every(({ times }) => rangeOf(times).min === 0) }),
});

export const commandNotRan = matcher({
  schema: commandsSchema(z.number().int().min(1).describe("It did not run this often, or more often.")),
  check: (spec, subject) =>
    allOf(listed(spec).map(({ regex, times = 1 }) => checkCommands(regex, { min: 0, max: times - 1 }, subject))),
  facts: () => ({ readsActions: true, forbidsOnly: true }),
});
