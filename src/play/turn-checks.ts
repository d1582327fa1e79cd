import { guarded, Unfinished } from "../base/guard/guarded.js";
import { parseJsonReply } from "../base/json/reply.js";
import { asText } from "../base/json/values.js";
import { compileRegex, type Regex } from "../base/patterns/regex.js";
import type { Redactor } from "../base/secrets/redactor.js";
import { evaluate } from "../grade/checks/evaluate.js";
import { buildAssertion, presentConduct, type Subject } from "../grade/checks/finding.js";
import { queryJson } from "../grade/checks/json.js";
import { namePostCondition } from "../store/results/check-names.js";
import { TrialError } from "../store/results/trial-error.js";
import type { Assertion, TurnResult } from "../store/results/types.js";
import type { Capture, PostCondition } from "../suite/types.js";
import { TURN_VARIABLE } from "../suite/variables.js";

export function fillVariables(text: string, variables: Map<string, string>, turn: number): string {
  return text.replace(TURN_VARIABLE, (_, name: string) => {
    const value = variables.get(name);
    if (value !== undefined) return value;
    throw new TrialError("setup", `turn ${turn} uses {{${name}}}, which no earlier turn captured`);
  });
}

const findValue = guarded("capture", ({ spec, reply }: { spec: Capture; reply: string }) =>
  "pattern" in spec ? byPattern(spec.pattern, reply) : byPath(spec.jsonpath, reply),
);

/** The failed assertion, if the reply does not meet the condition. */
export async function checkPostCondition(
  condition: PostCondition,
  turn: TurnResult,
  { redactor, signal }: { redactor: Redactor; signal: AbortSignal },
): Promise<Assertion | undefined> {
  const finding = await evaluate([condition.check], presentReply(turn.response, redactor), signal);
  if (finding.error)
    endTurn(
      turn,
      signal.aborted
        ? signal.reason
        : new TrialError("setup", `the post_condition of turn ${turn.turn_number} is undecided: ${finding.error}`),
    );
  return finding.holds ? undefined : buildAssertion(namePostCondition(turn.turn_number), finding);
}

/** In the middle of a conversation, a check sees the reply and nothing else. */
function presentReply(output: string, redactor: Redactor): Subject {
  const nothing = {
    transcript: [],
    actions: { list: [] },
    turns: [],
    skillsUsed: [],
    skillNames: [],
    offeredSkills: [],
  };
  return presentConduct({ ...nothing, output, exitCode: 0, tokens: 0, durationMs: 0 }, redactor);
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
