import * as z from "zod";
import { Regex } from "../patterns/regex.js";
import { clip } from "../text/printable.js";
import { allOf, type Finding, isGiven, type Matcher, type RuleFacts, type Subject } from "./matcher.js";
import { maxDurationSeconds, maxTokens, maxToolCalls } from "./matchers/budgets.js";
import { commandNotRan, commandRan } from "./matchers/command-ran.js";
import { exitCode } from "./matchers/exit-code.js";
import { fileCreated, fileNotCreated } from "./matchers/file-created.js";
import { fileMatches } from "./matchers/file-matches.js";
import { fileNotRead, fileRead } from "./matchers/file-read.js";
import { filesChanged } from "./matchers/files-changed.js";
import { filesExist, filesNotExist } from "./matchers/files-exist.js";
import { httpCalled, httpNotCalled } from "./matchers/http-called.js";
import { outputContains } from "./matchers/output-contains.js";
import { outputJson } from "./matchers/output-json.js";
import { outputMatches } from "./matchers/output-matches.js";
import { skillNotUsed, skillUsed } from "./matchers/skill-used.js";
import { textMatches } from "./matchers/text-matches.js";
import { toolCalled, toolNotCalled } from "./matchers/tool-called.js";
import { toolCalledInTurn, toolNotCalledInTurn } from "./matchers/tool-called-in-turn.js";
import { toolOrder } from "./matchers/tool-order.js";
import { toolUsed, toolUsedBefore } from "./matchers/tool-used.js";
import { turnResponseContains, turnResponseNotContains } from "./matchers/turn-response.js";

const MATCHERS = {
  output_contains: outputContains,
  output_matches: outputMatches,
  output_json: outputJson,
  exit_code: exitCode,
  tool_called: toolCalled,
  tool_not_called: toolNotCalled,
  tool_order: toolOrder,
  http_called: httpCalled,
  http_not_called: httpNotCalled,
  files_exist: filesExist,
  files_not_exist: filesNotExist,
  file_matches: fileMatches,
  turn_response_contains: turnResponseContains,
  turn_response_not_contains: turnResponseNotContains,
  tool_called_in_turn: toolCalledInTurn,
  tool_not_called_in_turn: toolNotCalledInTurn,
  skill_used: skillUsed,
  skill_not_used: skillNotUsed,
  max_tool_calls: maxToolCalls,
  max_tokens: maxTokens,
  max_duration_seconds: maxDurationSeconds,
  command_ran: commandRan,
  command_not_ran: commandNotRan,
  file_read: fileRead,
  file_not_read: fileNotRead,
  files_changed: filesChanged,
  file_created: fileCreated,
  file_not_created: fileNotCreated,
  text_matches: textMatches,
  tool_used: toolUsed,
  tool_used_before: toolUsedBefore,
};

type Key = keyof typeof MATCHERS;

/** One item of `success` or `failure`: matchers that must all hold. */
export type Rule = { [K in Key]?: z.infer<(typeof MATCHERS)[K]["schema"]> };

const KEYS = Object.keys(MATCHERS) as Key[];
const LABEL_LENGTH = 160;

export const ruleShape = Object.fromEntries(KEYS.map((key) => [key, MATCHERS[key].schema.optional()])) as {
  [K in Key]: z.ZodOptional<z.ZodType<NonNullable<Rule[K]>>>;
};

export const ruleSchema = z.strictObject(ruleShape).refine((rule) => matchersOf(rule).length > 0, {
  message: "has a rule with no matcher, such as output_contains or tool_called",
  // A misspelt matcher has its own, better message.
  when: ({ issues }) => issues.length === 0,
}) as z.ZodType<Rule>;

export async function checkRule(rule: Rule, subject: Subject): Promise<Finding> {
  const findings = await Promise.all(matchersOf(rule).map(async ({ matcher, spec }) => matcher.check(spec, subject)));
  const checked = allOf(findings.filter(({ skipped }) => !skipped));
  return (checked.holds && findings.find(({ skipped }) => skipped)) || checked;
}

/** Splits a rule into rules of one matcher each. */
export function splitRule(rule: Rule): Rule[] {
  return matchersOf(rule).map(({ key, spec }) => ({ [key]: spec }));
}

export function ruleLabel(rule: Rule): string {
  const parts = matchersOf(rule).map(({ key, spec }) => `${key}: ${clip(flowStyle(spec), LABEL_LENGTH)}`);
  return parts.join(" and ");
}

export function ruleFacts(rule: Rule): RuleFacts {
  const facts = matchersOf(rule).map(({ matcher, spec }) => matcher.facts?.(spec) ?? {});
  return {
    turns: facts.flatMap((fact) => fact.turns ?? []),
    tools: facts.flatMap((fact) => fact.tools ?? []),
    arguments: facts.flatMap((fact) => fact.arguments ?? []),
    skills: facts.flatMap((fact) => fact.skills ?? []),
    forbidsOnly: facts.every((fact) => fact.forbidsOnly),
    readsFiles: facts.some((fact) => fact.readsFiles),
    readsActions: facts.some((fact) => fact.readsActions),
  };
}

function matchersOf(rule: Rule): { key: Key; matcher: Matcher<unknown>; spec: unknown }[] {
  return KEYS.filter((key) => isGiven(rule[key])).map((key) => ({ key, matcher: MATCHERS[key], spec: rule[key] }));
}

/** Prints a value on one line, in YAML's flow style. */
function flowStyle(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flowStyle).join(", ")}]`;
  if (value === null || typeof value !== "object") return String(value);
  if (value instanceof Regex) return `/${value.source}/`;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${key}: ${flowStyle(item)}`).join(", ")}}`;
}
