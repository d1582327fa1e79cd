import * as z from "zod";
import { type Regex, regexSchema } from "../../patterns/regex.js";
import { rangeOf, timesSchema } from "../calls.js";
import { checkCommands } from "../commands.js";
import { allOf, matcher } from "../matcher.js";

type Wanted<Times> = { regex: Regex; times?: Times | undefined };
type Written<Times> = Regex | Wanted<Times> | (Regex | Wanted<Times>)[];

/** Accepts one command or a list, because a key can appear only once in `expect`. */
function commandsSchema<Times>(times: z.ZodType<Times>): z.ZodType<Written<Times>> {
  const command = z.union([regexSchema, z.strictObject({ regex: regexSchema, times: times.optional() })]);
  return z.union([...command.options, z.array(command)]);
}

function asList<Times>(written: Written<Times>): Wanted<Times>[] {
  return [written].flat().map((entry) => ("regex" in entry ? entry : { regex: entry }));
}

export const commandRan = matcher({
  schema: commandsSchema(timesSchema),
  check: (spec, subject) =>
    allOf(asList(spec).map(({ regex, times }) => checkCommands(regex, rangeOf(times), subject))),
  facts: (spec) => ({ readsActions: true, forbidsOnly: asList(spec).every(({ times }) => rangeOf(times).min === 0) }),
});

export const commandNotRan = matcher({
  schema: commandsSchema(z.number().int().min(1).describe("It did not run this often, or more often.")),
  check: (spec, subject) =>
    allOf(asList(spec).map(({ regex, times = 1 }) => checkCommands(regex, { min: 0, max: times - 1 }, subject))),
  facts: () => ({ readsActions: true, forbidsOnly: true }),
});
