import { parseJsonReply } from "../../json/reply.js";
import { asText } from "../../json/values.js";
import type { Regex } from "../../patterns/regex.js";
import { TrialError } from "../../results/trial-error.js";
import type { Assertion, TurnResult } from "../../results/types.js";
import { assertionOf } from "../../rules/assertion.js";
import { queryJson } from "../../rules/json.js";
import { checkContains } from "../../rules/text.js";
import type { Redactor } from "../../secrets/redactor.js";
import type { Capture, PostCondition } from "../../suite/types.js";
import { TURN_VARIABLE } from "../../suite/variables.js";

export function fillVariables(text: string, variables: Map<string, string>, turn: number): string {
  return text.replace(TURN_VARIABLE, (_, name: string) => {
    const value = variables.get(name);
    if (value !== undefined) return value;
    throw new TrialError("setup", `turn ${turn} uses {{${name}}}, which no earlier turn captured`);
  });
}

/** The failed assertion, if the reply does not meet the condition. */
export function checkPostCondition(
  { all, any, none }: PostCondition,
  { turn_number, response }: TurnResult,
  redactor: Redactor,
): Assertion | undefined {
  const reply = { name: "the reply", content: response, shown: redactor.text(response) };
  const finding = checkContains(reply, { all, any, not: none });
  return finding.holds ? undefined : assertionOf(`post_condition of turn ${turn_number}`, finding);
}

/** With nothing to capture the case cannot go on, and the turn is marked so. */
export function capture(spec: Capture, turn: TurnResult): string {
  const value = "pattern" in spec ? byPattern(spec.pattern, turn.response) : byPath(spec.jsonpath, turn.response);
  if (value) return value;
  const how = "pattern" in spec ? `/${spec.pattern.source}/` : `${spec.jsonpath}, which needs a JSON reply,`;
  const reason = `cannot capture ${spec.variable}: ${how} finds nothing in the reply of turn ${turn.turn_number}`;
  Object.assign(turn, { status: "error", reason });
  throw new TrialError("setup", reason);
}

function byPattern({ compiled }: Regex, reply: string): string | undefined {
  const match = compiled.matcher(reply);
  if (!match.find()) return undefined;
  const named = compiled.namedGroups();
  const unnamed = Array.from({ length: compiled.groupCount() }, (_, index) => index + 1).find(
    (group) => !Object.values(named).includes(group),
  );
  return match.group(named.value ?? unnamed ?? 0) ?? undefined;
}

function byPath(path: string, reply: string): string | undefined {
  const json = parseJsonReply(reply);
  const [value] = "value" in json ? queryJson(json.value, path) : [];
  if (value === undefined || value === null) return undefined;
  return asText(value);
}
