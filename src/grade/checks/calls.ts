import picomatch from "picomatch";
import { differingKeys } from "../../base/patterns/value.js";
import { isSlip } from "../../base/text/nearest.js";
import { formatList, plural } from "../../base/text/printable.js";
import { countCalls, findGap, type ToolCall, toolCalls } from "../../store/results/transcript.js";
import type { CheckOf, Range } from "./checks.js";
import { byLikeness, quote } from "./excerpt.js";
import { type Finding, requireSeen, type Subject, Undecided } from "./finding.js";

type WantedCall = CheckOf<"calls">;

/**
 * For another CLI's shell tool, `asBash` is the same call in Claude Code's form, so that a rule on `Bash` matches it.
 */
type Call = ToolCall & { asBash?: ToolCall };

/** The tool calls of the agent and its subagents, in one turn or in all. */
function listCalls({ conduct }: Subject, turn?: number): Call[] {
  const scripts = new Map(
    conduct.actions.list.flatMap((action) =>
      action.kind === "shell" && !action.indirect ? [[`${action.tool} ${action.callId}`, action.script] as const] : [],
    ),
  );
  return toolCalls(conduct.transcript)
    .filter((entry) => turn === undefined || entry.turn === turn)
    .map(({ tool_call: call }) => {
      const command = call.name === "Bash" ? undefined : scripts.get(`${call.name} ${call.id}`);
      if (command === undefined) return call;
      return { ...call, asBash: { ...call, name: "Bash", arguments: { ...call.arguments, command } } };
    });
}

/** Call it when one more call could change the finding. */
export function requireAllCalls({ conduct }: Subject, turn?: number): void {
  requireSeen(findGap(conduct.transcript, turn));
}

/**
 * Throws if a tool that skill-up does not know may have done the work of one of these. Only a CLI's built-in tools and
 * `Bash` can be replaced so: an MCP tool or a custom engine's own tool is always called by its name.
 */
export function requireKnownTools({ conduct: { engine, actions } }: Subject, names: string[]): void {
  const builtIn = ["Bash", ...(engine?.tools ?? [])].map((name) => ({ id: "", name, arguments: {} }));
  if (actions.blindSpot && names.some((name) => builtIn.some(isNamed(name)))) throw new Undecided(actions.blindSpot);
}

/**
 * Throws if a custom engine called no tool of one of these names, but one whose name is a slip away or has a server's
 * prefix. A ban on a misspelt name would pass, and only the suite's list can tell that from two tools with names alike.
 */
function requireSpelling(subject: Subject, names: string[]): void {
  const listed = subject.conduct.engine?.customTools;
  if (!listed) return;
  const calls = listCalls(subject);
  const isTwin = (name: string, called: string): boolean =>
    called.startsWith("mcp__")
      ? called.endsWith(`__${name}`) && !listed.includes(name)
      : isSlip(name, called) && !(listed.includes(name) && listed.includes(called));
  for (const name of names.filter((wanted) => !calls.some(isNamed(wanted)))) {
    const twin = calls.find((call) => isTwin(name, call.name));
    if (!twin) continue;
    const remedy = "Correct the name, or if both exist, list the engine's tools in engine.custom.tools";
    throw new Undecided(`the check names the tool "${name}", and the agent called "${twin.name}". ${remedy}`);
  }
}

/** Throws if a custom engine's call would match, were the name of an argument spelt as the call spells it. */
function requireArgumentSpelling({ args = {} }: WantedCall, calls: ToolCall[], { conduct }: Subject): void {
  for (const call of conduct.engine?.customTools ? calls : []) {
    const given = Object.keys(call.arguments);
    const respell = (key: string): string =>
      given.includes(key) ? key : (given.find((other) => isSlip(key, other)) ?? key);
    const misspelt = Object.keys(args).find((key) => respell(key) !== key);
    const meant = Object.fromEntries(Object.entries(args).map(([key, value]) => [respell(key), value]));
    if (misspelt && differingKeys(meant, call.arguments, "whole").length === 0)
      throw new Undecided(
        `the check names the argument "${misspelt}", and the call to ${call.name} has "${respell(misspelt)}". Correct the name`,
      );
  }
}

export function isNamed(glob: string): (call: Call) => boolean {
  const matches = picomatch(asReported(glob), { bash: true, dot: true, nonegate: true });
  return (call) => matches(asReported(call.name)) || (call.asBash !== undefined && matches(call.asBash.name));
}

/** Normalises an MCP tool's name. Most CLIs report `issues.delete` as `issues_delete`, and a rule must match both. */
export function asReported(name: string): string {
  return name.startsWith("mcp__") ? name.replace(/[.:/]/g, "_") : name;
}

export function checkCalls(wanted: WantedCall, subject: Subject): Finding {
  const { times, turn } = wanted;
  const calls = listCalls(subject, turn);
  const isWanted = isNamed(wanted.name);
  const named = calls.filter(isWanted).map(({ asBash, ...call }) => {
    const fits = isWanted(call) && differingArguments(wanted, call).length === 0;
    return !fits && asBash && isWanted(asBash) ? { ...asBash, name: call.name } : call;
  });
  const hits = named.filter((call) => differingArguments(wanted, call).length === 0);
  const settled = hits.length > times.max || (hits.length >= times.min && times.max === Infinity);
  if (!settled) {
    requireAllCalls(subject, turn);
    requireSpelling(subject, [wanted.name]);
    requireArgumentSpelling(wanted, named, subject);
    requireKnownTools(subject, [wanted.name]);
  }
  const withArguments = wanted.args ? ` with ${quote(wanted.args)}` : "";
  const inTurn = turn === undefined ? "" : ` in turn ${turn}`;
  const nearest = hits.length === 0 && named.length > 0 ? findNearest(wanted, named) : undefined;
  const describe = (): string => {
    const [hit] = hits;
    if (hit) return `${plural(hits.length, "call")}: ${hit.name} ${quote(subject.redactor.value(hit.arguments))}`;
    if (nearest)
      return `${plural(named.length, "call")} with other arguments; the nearest has ${listDifferences(wanted, nearest, subject)}`;
    const elsewhere = toolCalls(subject.conduct.transcript).find((entry) => isWanted(entry.tool_call));
    if (elsewhere) return `no call to ${wanted.name}${inTurn}; it was called in turn ${elsewhere.turn}`;
    return nearestNames(wanted.name, calls);
  };
  return {
    holds: hits.length >= times.min && hits.length <= times.max,
    expected: `${describeRange(times, "call")} to ${wanted.name}${withArguments}${inTurn}`,
    actual: describe(),
    call: (hits[0] ?? nearest)?.id,
  };
}

export function checkOrder({ names }: CheckOf<"order">, subject: Subject): Finding {
  const calls = listCalls(subject);
  const expected = `calls in the order ${names.join(", ")}`;
  const tests = names.map(isNamed);
  const listed = calls.filter((call) => tests.some((test) => test(call)));
  const reached = listed.reduce((next, call) => (tests[next]?.(call) ? next + 1 : next), 0);
  const order = `the order was ${formatList(
    listed.map((call) => call.name),
    12,
  )}`;
  const missing = names[reached];
  if (missing === undefined) return { holds: true, expected, actual: order };
  requireAllCalls(subject);
  requireSpelling(subject, names);
  requireKnownTools(subject, names);
  if (!calls.some(isNamed(missing))) return { holds: false, expected, actual: nearestNames(missing, calls) };
  return { holds: false, expected, actual: `no ${missing} after ${names[reached - 1]}; ${order}` };
}

export function checkBudget({ unit, limit }: CheckOf<"budget">, subject: Subject): Finding {
  const { tokens, durationMs } = subject.conduct;
  const used = unit === "tool call" ? countCalls(listCalls(subject)) : unit === "token" ? tokens : durationMs / 1000;
  if (unit === "tool call" && used <= limit) requireAllCalls(subject);
  // An engine that counts no tokens reports 0, and the reference engine really uses none.
  if (unit === "token" && used === 0 && subject.conduct.engine?.name !== "reference")
    throw new Undecided("the engine reported no tokens. Have it report them, or remove max_tokens");
  return { holds: used <= limit, expected: `at most ${plural(limit, unit)}`, actual: plural(used, unit) };
}

function nearestNames(name: string, calls: ToolCall[]): string {
  if (calls.length === 0) return "no tool was called";
  const names = byLikeness([...new Set(calls.map((call) => call.name))], name.replaceAll("*", ""), String);
  return `no call to ${name}; the agent called ${formatList(names)}`;
}

function differingArguments({ args = {} }: WantedCall, call: ToolCall): string[] {
  return differingKeys(args, call.arguments, "whole");
}

function findNearest(wanted: WantedCall, calls: ToolCall[]): ToolCall {
  const listed = (args: ToolCall["arguments"] = {}): string =>
    quote(Object.keys(wanted.args ?? {}).map((key) => args[key]));
  return byLikeness(calls, listed(wanted.args), (call) => listed(call.arguments)).reduce((best, call) =>
    differingArguments(wanted, call).length < differingArguments(wanted, best).length ? call : best,
  );
}

function listDifferences(wanted: WantedCall, nearest: ToolCall, { redactor }: Subject): string {
  const differences = differingArguments(wanted, nearest).map((key) =>
    Object.hasOwn(nearest.arguments, key) ? `${key}: ${quote(redactor.value(nearest.arguments[key]))}` : `no ${key}`,
  );
  return differences.join(", ");
}

export function describeRange({ min, max }: Range, noun: string): string {
  if (max === 0) return `no ${noun}`;
  if (min === max) return `exactly ${plural(min, noun)}`;
  if (max === Infinity) return min === 1 ? `a ${noun}` : `at least ${plural(min, noun)}`;
  return min === 0 ? `at most ${plural(max, noun)}` : `${min} to ${max} ${noun}s`;
}
