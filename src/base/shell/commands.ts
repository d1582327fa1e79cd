import type * as Unbash from "unbash";
import { loadLibrary } from "../libraries/on-demand.js";
import { inlineScript, unwrapped } from "./wrappers.js";

interface Span {
  pos: number;
  end: number;
}

/** A simple command as it was typed. Nothing in it is expanded. */
export interface TypedCommand extends Span {
  /** With its assignments and redirections. */
  text: string;
  words: string[];
  /** The words that no expansion could change. */
  literals: string[];
  /** The here-documents that it is given. */
  stdin: string;
  /** The files that its redirections name. */
  redirects: string[];
  /** Whether the script cannot end without coming to it. */
  unconditional: boolean;
  /** The commands after it in a chain of `&&`, which run only if it did. */
  followers: TypedCommand[];
}

interface TypedScript {
  commands: TypedCommand[];
  /** Its pipelines and chains, the innermost first, and last the whole script. */
  groups: Span[];
}

/** Nodes that always run what they hold. */
const PLAIN = ["Script", "Statement", "CompoundList", "Pipeline", "Subshell", "BraceGroup", "Redirected", "Command"];

const unbash = (): typeof Unbash => loadLibrary<typeof Unbash>("unbash");

/**
 * Lists a script's commands. It is for what no witness sees: builtins, pipes, and calls that never ran. `succeeded` says
 * that the script exited with 0. An agent's script can be of any size, so call it in `guarded` work.
 */
export function readScript(source: string, succeeded: boolean): TypedScript {
  const script = unbash().parse(source);
  const found: TypedScript = { commands: [], groups: [] };
  let mayHaveEnded = Boolean(script.errors?.length);
  let hasSet = false;
  let subshells = 0;
  const last = script.commands.at(-1);

  const visit = (node: Unbash.SyntaxNode, unconditional: boolean): void => {
    const isApart = node.type === "Subshell" || node.type === "BraceGroup";
    subshells += Number(isApart);
    if (node.type === "AndOr") visitChain(node, unconditional);
    else {
      const inner = unconditional && PLAIN.includes(node.type);
      unbash().forEachChild(node, (child) => visit(child, inner));
    }
    subshells -= Number(isApart);
    if (node.type === "AndOr" || node.type === "Pipeline") found.groups.push(node);
    if (node.type !== "Command") return;
    // `set -e` has not ended a script that succeeds, but may have ended a subshell of it.
    const mayBeCut = mayHaveEnded || (hasSet && (!succeeded || subshells > 0));
    const command = readCommand(node, source, unconditional && !mayBeCut);
    found.commands.push(command);
    const [name = ""] = command.words;
    mayHaveEnded ||= /^(exit|return|exec)$/.test(name);
    hasSet ||= /^set(opt)?$/.test(name);
  };
  const visitChain = (chain: Unbash.AndOr, unconditional: boolean): void => {
    const isAllAnd = chain.operators.every((operator) => operator === "&&");
    const allRan = isAllAnd && succeeded && last?.command === chain && !last.background;
    const earlier: TypedCommand[] = [];
    chain.commands.forEach((link, index) => {
      const from = found.commands.length;
      visit(link, unconditional && (index === 0 || allRan));
      const own = found.commands.slice(from);
      for (const command of earlier) command.followers.push(...own);
      if (isAllAnd && link.type === "Command") earlier.push(...own.slice(-1));
    });
  };
  visit(script, true);
  found.groups.push({ pos: 0, end: source.length });
  return found;
}

function readCommand(node: Unbash.Command, source: string, unconditional: boolean): TypedCommand {
  const given = [...(node.name ? [node.name] : []), ...node.args];
  const readWord = (word: Unbash.CommandArgument): string => (word.type === "Word" ? word.value : word.text);
  return {
    pos: node.pos,
    end: node.end,
    text: source.slice(node.pos, node.end),
    words: given.map(readWord),
    literals: given.filter(({ text }) => !/[$`*?[{~<]/.test(text)).map(readWord),
    stdin: node.redirects.flatMap((redirect) => (redirect.type === "HereDoc" ? redirect.body.text : [])).join("\n"),
    redirects: node.redirects.flatMap((redirect) => (redirect.type === "Redirect" && redirect.target?.value) || []),
    unconditional,
    followers: [],
  };
}

/** A command's words without its wrappers. */
export function innermost({ words }: TypedCommand): string[] {
  return unwrapped(words).at(-1) ?? [];
}

/** The script in `bash -lc '…'`, or else the command as it is. */
export function withoutShell(command: string): string {
  const node = unbash().parse(command).commands[0]?.command;
  return (node?.type === "Command" ? inlineScript(readCommand(node, command, true).words) : undefined) ?? command;
}
