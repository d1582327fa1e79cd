import { leadingWords } from "../../base/patterns/leading-words.js";
import { compileRegex } from "../../base/patterns/regex.js";
import { innermost, readScript, type TypedCommand } from "../../base/shell/commands.js";
import { spell, spellLoosely } from "../../base/shell/spellings.js";
import { inlineScript, programName, unwrapped } from "../../base/shell/wrappers.js";
import type { Conduct } from "../../store/results/conduct.js";
import type { Witness, WitnessedCommand } from "../../store/results/schema/witness.js";
import type { CommandPattern, Hit } from "./command-pattern.js";

type State = Hit["state"] | "never";

/** What a shell does by itself, where no witness can see it. */
export const BUILTINS = new Set(
  `. : [ alias cd declare echo eval exit export false kill local popd printf pushd pwd read readonly return set shopt source
  test trap true type ulimit umask unset wait command`.split(/\s+/),
);

const MAX_DEPTH = 6;
/** A regex that can match several commands has one of the shell's operators in it. */
export const OPERATOR = /\\\||\[[^\]]*\|[^\]]*\]|&|;|\\n|\n/;
/** How dash, bash, zsh and make say that there is no such program. */
const NOT_FOUND =
  /([^\s:]+): (?:command )?not found$|command not found: (\S+)$|^make\S*: (\S+): (?:No such file|Command not)/gm;

interface Script {
  source: string;
  /** What the witness saw the same call start. Absent if it could not see the call. */
  seen: WitnessedCommand[] | undefined;
  /** The most that can be said of any of its commands. */
  atBest: State;
  succeeded: boolean;
  /** The programs that the call's output says were not found. */
  notFound: string[];
  isPlainSh?: boolean;
  depth: number;
}

/**
 * The matches that only a script's text can show: builtins, pipes and redirections, and commands that were refused or
 * that no witness saw. A command that the witness has is not listed again.
 */
export function typedHits(regex: CommandPattern, { actions, witness }: Conduct): Hit[] {
  const compiled = compileRegex(regex.source);
  const { matches } = regex;
  const isTraced = witness?.source === "tracer";
  const byCall = new Map<string | undefined, WitnessedCommand[]>();
  for (const command of witness?.commands ?? [])
    byCall.get(command.call)?.push(command) ?? byCall.set(command.call, [command]);

  const findScriptHits = (script: Script): Hit[] => {
    const { commands, groups } = readScript(script.source, script.succeeded);
    const findSeen = (command: TypedCommand): WitnessedCommand | undefined => findSighting(command, script.seen);
    // The same words may stand elsewhere in the script too.
    const isKnownToHaveRun = (command: TypedCommand): boolean => {
      const sighting = findSeen(command);
      return sighting !== undefined && commands.every((other) => other === command || !findSighting(other, [sighting]));
    };
    const decideState = (command: TypedCommand): State => {
      if (script.atBest === "refused") return "refused";
      const [file = ""] = innermost(command);
      const sighting = findSeen(command);
      if (sighting) return sighting.outcome === "missing" ? "not found" : "ran";
      if (script.notFound.includes(programName(file))) return "not found";
      const isReached = script.atBest === "ran" && (command.unconditional || command.followers.some(isKnownToHaveRun));
      const isWatched = script.seen && file && !BUILTINS.has(file) && (isTraced || witness?.programs?.includes(file));
      if (!isWatched) return isReached ? "ran" : "maybe";
      // Only bash and zsh tell the tracer of a program that they cannot find.
      if (script.isPlainSh && witness?.absent?.includes(file) && !hasStarted(file, witness))
        return isReached ? "not found" : "maybe";
      // A redirection that fails keeps its command from starting.
      return isReached && command.redirects.length > 0 ? "refused" : "never";
    };
    const hits = commands.flatMap((command): Hit[] => {
      const words = innermost(command);
      const inline = inlineScript(words);
      if (inline !== undefined && script.depth < MAX_DEPTH && !(script.seen && words[0] !== "eval")) {
        const inner = {
          ...script,
          source: inline,
          atBest: decideState(command),
          succeeded: false,
          depth: script.depth + 1,
        };
        const found = findScriptHits(inner);
        if (found.length > 0) return found;
      }
      const layers = unwrapped(command.words);
      const isExact = matches([...typedSpellings(command, inline), ...layers.flatMap(spell)]);
      if (!isExact && !matches(layers.flatMap(spellLoosely))) return [];
      const sighting = findSeen(command);
      // As `echo "$(git push)"` does, a command may only quote one that the witness has.
      const same = regex.leads(words) ? (sighting ? [sighting] : []) : (script.seen ?? []);
      if (same.some(({ args }) => regex.hitOf(args))) return [];
      const state = decideState(command);
      return state === "never"
        ? []
        : [{ text: command.text, state: state === "ran" && !isExact ? "spelt otherwise" : state }];
    });
    const isOfOne = commands.some(({ text }) => compiled.test(text));
    if (isOfOne || !OPERATOR.test(regex.source)) return hits;

    const used = new Set<TypedCommand>();
    for (const { pos, end } of groups) {
      for (const match = compiled.matcher(script.source.slice(pos, end)); match.find(); ) {
        const spanned = commands.filter((one) => one.pos < pos + match.end() && one.end > pos + match.start());
        if (spanned.length < 2 || spanned.some((one) => used.has(one))) continue;
        for (const one of spanned) used.add(one);
        const states = spanned.map(decideState);
        const state = (["maybe", "refused", "not found"] as const).find((one) => states.includes(one)) ?? "ran";
        const text = script.source.slice(
          Math.min(...spanned.map((one) => one.pos)),
          Math.max(...spanned.map((one) => one.end)),
        );
        if (!states.includes("never")) hits.push({ text, state });
      }
    }
    return hits;
  };

  const listShells = (call: string | undefined, notFound: string[]): Script[] =>
    (byCall.get(call) ?? []).flatMap(({ args, outcome }) => {
      const source = outcome === "ran" ? inlineScript(args) : undefined;
      const isPlainSh = !/^(ba|z)sh$/.test(programName(args[0]));
      return source
        ? { source, seen: byCall.get(call), atBest: "ran", succeeded: false, notFound, depth: 1, isPlainSh }
        : [];
    });
  const leads = leadingWords(regex.source).map(({ word }) => word);
  const ofCalls = actions.list.flatMap((action): Hit[] => {
    if (action.kind !== "shell") return [];
    const { callId, outcome, output, script: source } = action;
    const isRefused = outcome === "refused" || witness?.unstarted.includes(callId);
    // Text that was typed into a running program need not be a command at all.
    if (action.indirect && witness && !isRefused && !byCall.has(callId)) return [];
    const seen = witness && !isRefused && !witness.unwatched.includes(callId) ? (byCall.get(callId) ?? []) : undefined;
    const missing = (seen ?? []).flatMap(({ args, outcome }) => (outcome === "missing" ? programName(args[0]) : []));
    const notFound = [...output.matchAll(NOT_FOUND)]
      .map(([, a, b, c]) => programName(a ?? b ?? c))
      .filter((name) => !missing.includes(name));
    const own = {
      source,
      seen,
      atBest: isRefused ? "refused" : "ran",
      succeeded: outcome === "succeeded",
      notFound,
      depth: 0,
    } as const;
    const scripts = [own, ...listShells(callId, notFound)];
    const hits = scripts.flatMap(findScriptHits);
    // dash and make do not say with which arguments they would have started it.
    const isTyped = (name: string): boolean => scripts.some((script) => script.source.includes(`${name} `));
    const unknown = notFound.filter((name) => leads.includes(name) && !isTyped(name) && hits.length === 0);
    return [...hits, ...unknown.map((name): Hit => ({ text: name, state: matches([name]) ? "not found" : "maybe" }))];
  });
  return [...ofCalls, ...listShells(undefined, []).flatMap(findScriptHits)];
}

/** A program that was not on PATH at first may have been installed, or found in `node_modules/.bin`. */
export function hasStarted(name: string, { commands }: Witness): boolean {
  return commands.some(({ args, outcome }) => outcome !== "missing" && programName(args[0]) === name);
}

/** A here-document is part of the command that reads it, unless that only puts it in a file. */
function typedSpellings({ text, stdin, words }: TypedCommand, inline: string | undefined): string[] {
  if (words.length === 0 && !text.includes(">")) return [];
  if (inline !== undefined) return [];
  return [stdin && !/^(cat|tee|apply_patch)$/.test(words[0] ?? "") ? `${text}\n${stdin}` : text];
}

function findSighting(command: TypedCommand, seen: WitnessedCommand[] = []): WitnessedCommand | undefined {
  const [file = "", ...args] = innermost(command);
  const literals = args.filter((arg) => command.literals.includes(arg));
  return seen.find(
    (one) => programName(one.args[0]) === programName(file) && literals.every((word) => one.args.includes(word)),
  );
}
