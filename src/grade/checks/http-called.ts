import type { Values } from "../../base/json/values.js";
import { differingKeys } from "../../base/patterns/value.js";
import { plural } from "../../base/text/printable.js";
import type { HttpCall } from "../../store/results/types.js";
import { whyRequestsAreUnseen } from "./blind-spots.js";
import { describeRange } from "./calls.js";
import type { CheckOf } from "./checks.js";
import { quote } from "./excerpt.js";
import { type Finding, requireSeen, type Subject, Undecided } from "./finding.js";
import { adaptToForm, requestPattern } from "./http-request.js";

const UNKNOWN_CALLER =
  "a request matches, but nothing shows whether the agent made it, or a hook or an MCP server on its own. Match only what the agent sends";

export function checkRequests({ mock, request, times }: CheckOf<"request">, subject: Subject): Finding {
  const { conduct, redactor } = subject;
  if (!conduct.mockCalls) throw new Undecided("the case mocks no API");
  const pattern = requestPattern(request);
  const calls = conduct.mockCalls.filter(
    (call): call is HttpCall => call.kind === "http" && call.mock === (mock ?? call.mock) && call.caller !== "other",
  );
  const compared = calls
    .map((call) => ({ call, keys: differingKeys(adaptToForm(pattern, call), call, "partial") }))
    .sort((a, b) => a.keys.length - b.keys.length);
  const matching = compared.filter(({ keys }) => keys.length === 0);
  const hits = matching.filter(({ call }) => !call.caller).length;
  const mayChange =
    (hits < times.min && matching.length >= times.min) || (hits <= times.max && matching.length > times.max);
  if (mayChange) throw new Undecided(UNKNOWN_CALLER);
  if (times.max < Infinity && hits <= times.max) requireSeen(whyRequestsAreUnseen(subject));
  const describe = (): string => {
    if (!compared[0]) return "no request was made";
    const { keys } = compared[0];
    const call: HttpCall & Values = redactor.value(compared[0].call);
    const line = `${call.method} ${call.path}`;
    if (matching.length > 0) return `${plural(matching.length, "call")}: ${line}`;
    // Headers may hold credentials that the redactor does not know.
    const details = keys
      .filter((key) => key !== "method" && key !== "path")
      .map((key) => (key === "headers" ? " with other headers" : ` with ${key} ${quote(call[key] ?? null)}`));
    return `${plural(calls.length, "other request")}; the nearest is ${line}${details.join(",")}`;
  };
  return {
    holds: hits >= times.min && hits <= times.max,
    expected: `${describeRange(times, "call")} to ${mock ?? "a mocked API"} with ${quote(pattern)}`,
    actual: describe(),
  };
}
