import { findCli } from "../engines/built-in.js";
import { TOOL_ARGUMENTS } from "../engines/tool-kinds.js";
import { isNamed } from "../rules/calls.js";
import { type Rule, ruleFacts, splitRule } from "../rules/index.js";
import type { RuleFacts } from "../rules/matcher.js";
import type { Case, Suite } from "../suite/types.js";
import { didYouMean } from "../text/nearest.js";
import type { AuditFinding } from "./audit-files.js";

const PORTABLE = "command_not_ran, file_not_read and files_changed work on every engine";

/** The rules that forbid a call which an engine of the suite cannot make, and so hold whatever the agent does. */
export function idleBans(testCase: Case, { engine, matrix }: Suite): AuditFinding[] {
  const engines = matrix.length > 0 ? matrix.map((entry) => entry.engine) : [engine.name];
  const reasons = bansOf(testCase).flatMap((ban) =>
    // Mocks and servers declare their own tools.
    ban.tools
      .filter((pattern) => !mayBeMcp(pattern))
      .flatMap((pattern) =>
        engines.flatMap((name) => {
          const isMute = name === engine.name && engine.custom?.responseFormat === "text";
          if (isMute) return `a rule forbids the tool "${pattern}", but the engine ${name} reports no calls`;
          return whyIdle(pattern, ban.arguments, name) ?? [];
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

function whyIdle(pattern: string, wanted: string[], engine: string): string | undefined {
  const cli = findCli(engine);
  if (!cli) return undefined;
  const names = [...Object.keys(cli.tools), "Bash"];
  const isMeant = isNamed(pattern);
  const meant = names.filter((name) => isMeant({ id: "", name, arguments: {} }));
  if (meant.length === 0) {
    return `a rule forbids the tool "${pattern}", which ${cli.name} does not have.${didYouMean(pattern, names) || ` ${PORTABLE}.`}`;
  }
  // On another engine, `Bash` has the arguments of that engine's shell.
  const isKnown = (name: string): boolean => Object.hasOwn(cli.tools, name) && Object.hasOwn(TOOL_ARGUMENTS, name);
  if (!meant.every(isKnown)) return undefined;
  const taken = meant.flatMap((name) => TOOL_ARGUMENTS[name] ?? []);
  const strange = wanted.find((name) => !taken.includes(name));
  return (
    strange &&
    `a rule forbids "${pattern}" with the argument "${strange}", but on ${cli.name} it has only ${taken.join(", ")}`
  );
}
