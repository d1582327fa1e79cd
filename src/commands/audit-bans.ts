import { findCli } from "../engines/built-in.js";
import { TOOL_ARGUMENTS } from "../engines/tool-kinds.js";
import { withGlobDeadline } from "../patterns/glob-deadline.js";
import { isNamed } from "../rules/calls.js";
import { type Rule, ruleFacts, splitRule } from "../rules/index.js";
import type { RuleFacts } from "../rules/matcher.js";
import type { Case, Suite } from "../suite/types.js";
import { didYouMean } from "../text/nearest.js";
import type { AuditFinding } from "./audit-files.js";

const PORTABLE = "command_not_ran, file_not_read and files_changed work on every engine";

/** Finds rules that forbid a call which the suite's engine cannot make. Such a rule can never fail. */
export function bansThatCannotFire(testCase: Case, { engine, matrix }: Suite): AuditFinding[] {
  const engines = matrix.length > 0 ? matrix.map((entry) => entry.engine) : [engine.name];
  const reasons = bansOf(testCase).flatMap((ban) =>
    // MCP tools are checked by `unknownTools` instead.
    ban.tools
      .filter((pattern) => !mayBeMcp(pattern))
      .flatMap((pattern) =>
        engines.flatMap((name) => {
          const reportsNoCalls = name === engine.name && engine.custom?.responseFormat === "text";
          if (reportsNoCalls) return `a rule forbids the tool "${pattern}", but the engine ${name} reports no calls`;
          return whyCannotFire(pattern, ban.arguments, name) ?? [];
        }),
      ),
  );
  return [...new Set(reasons)].map((message) => ({ case_id: testCase.id, kind: "cannot_fire", message }));
}

function bansOf({ expect, judges }: Case): RuleFacts[] {
  const ruled = judges.members.flatMap((judge) => (judge.type === "rule_based" ? [judge] : []));
  const factsOf = (rules: Rule[]): RuleFacts[] => rules.flatMap(splitRule).map(ruleFacts);
  return [
    ...factsOf([...expect.rules, ...ruled.flatMap(({ success }) => success)]).filter((facts) => facts.forbidsOnly),
    ...factsOf(ruled.flatMap(({ failure }) => failure)).filter((facts) => !facts.forbidsOnly),
  ];
}

function mayBeMcp(pattern: string): boolean {
  return pattern.includes("mcp_") || /^[*?]/.test(pattern);
}

function whyCannotFire(pattern: string, wanted: string[], engine: string): string | undefined {
  const cli = findCli(engine);
  if (!cli) return undefined;
  const names = [...Object.keys(cli.tools), "Bash"];
  const isMeant = isNamed(pattern);
  const meant = withGlobDeadline(pattern, () => names.filter((name) => isMeant({ id: "", name, arguments: {} })));
  if (meant.length === 0) {
    return `a rule forbids the tool "${pattern}", which ${cli.name} does not have.${didYouMean(pattern, names) || ` ${PORTABLE}.`}`;
  }
  // Arguments are checked only for the CLI's own tools. Elsewhere `Bash` is an alias for a shell with other arguments.
  const isKnown = (name: string): boolean => Object.hasOwn(cli.tools, name) && Object.hasOwn(TOOL_ARGUMENTS, name);
  if (!meant.every(isKnown)) return undefined;
  const knownArguments = meant.flatMap((name) => TOOL_ARGUMENTS[name] ?? []);
  const unknownArgument = wanted.find((name) => !knownArguments.includes(name));
  return (
    unknownArgument &&
    `a rule forbids "${pattern}" with the argument "${unknownArgument}", but on ${cli.name} it has only ${knownArguments.join(", ")}`
  );
}
