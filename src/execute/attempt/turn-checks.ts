import { guarded, Unfinished } from "../../guard/guarded.js";
import { parseJsonReply } from "../../json/reply.js";
import { asText } from "../../json/values.js";
import { compileRegex, type Regex } from "../../patterns/regex.js";
import { TrialError } from "../../results/trial-error.js";
import type { Assertion, TurnResult } from "../../results/types.js";
import { assertionOf } from "../../rules/assertion.js";
import { queryJson } from "../../rules/json.js";
import type { Finding } from "../../rules/matcher.js";
import { checkContains, isQuickSearch } from "../../rules/text.js";
import { createRedactor, type Redactor } from "../../secrets/redactor.js";
import type { Capture, PostCondition } from "../../suite/types.js";
import { TURN_VARIABLE } from "../../suite/variables.js";

export function fillVariables(text: string, variables: Map<string, string>, turn: number): string {
  return text.replace(TURN_VARIABLE, (_, name: string) => {
    const value = variables.get(name);
    if (value !== undefined) return value;
    throw new TrialError("setup", `turn ${turn} uses {{${name}}}, which no earlier turn captured`);
  });
}

interface ReplyCheck {
  condition: PostCondition;
  reply: string;
  secrets: string[];
}

function checkReply({ condition: { all, any, none }, reply, secrets }: ReplyCheck): Finding {
  const shown = createRedactor(secrets).text(reply);
  return checkContains({ name: "the reply", content: reply, shown }, { all, any, not: none });
}

const checkReplyGuarded = guarded("post-condition", checkReply);

const findValue = guarded("capture", ({ spec, reply }: { spec: Capture; reply: string }) =>
  "pattern" in spec ? byPattern(spec.pattern, reply) : byPath(spec.jsonpath, reply),
);

/** The failed assertion, if the reply does not meet the condition. */
export async function checkPostCondition(
  condition: PostCondition,
  turn: TurnResult,
  { redactor, signal }: { redactor: Redactor; signal: AbortSignal },
): Promise<Assertion | undefined> {
  const name = `post_condition of turn ${turn.turn_number}`;
  const check = { condition, reply: turn.response, secrets: redactor.secrets };
  const finding = isQuickSearch([condition.all, condition.any, condition.none].flat(), turn.response)
    ? checkReply(check)
    : await checkReplyGuarded(check, { what: `the ${name}`, signal }).catch((error) => endTurn(turn, error));
  return finding.holds ? undefined : assertionOf(name, finding);
}

/** With nothing to capture the case cannot go on, and the turn is marked so. */
export async function capture(spec: Capture, turn: TurnResult, signal: AbortSignal): Promise<string> {
  const guard = { what: `the capture of ${spec.variable} in turn ${turn.turn_number}`, signal };
  const value = await findValue({ spec, reply: turn.response }, guard).catch((error) => endTurn(turn, error));
  if (value) return value;
  const how = "pattern" in spec ? `/${spec.pattern.source}/` : `${spec.jsonpath}, which needs a JSON reply,`;
  const reason = `cannot capture ${spec.variable}: ${how} finds nothing in the reply of turn ${turn.turn_number}`;
  return endTurn(turn, new TrialError("setup", reason));
}

function endTurn(turn: TurnResult, error: Error): never {
  Object.assign(turn, { status: "error", reason: error.message });
  throw error instanceof Unfinished ? new TrialError("setup", error.message) : error;
}

function byPattern({ source }: Regex, reply: string): string | undefined {
  const compiled = compileRegex(source);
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
