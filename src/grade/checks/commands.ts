import { isDeepStrictEqual } from "node:util";
import { spell } from "../../base/shell/spellings.js";
import { afterOptions, joinWords, programName, unwrapped } from "../../base/shell/wrappers.js";
import { formatList, plural } from "../../base/text/printable.js";
import type { Conduct } from "../../store/results/conduct.js";
import type { WitnessedCommand } from "../../store/results/schema/witness.js";
import { whyCommandsAreUnseen, whyUnwitnessed } from "./blind-spots.js";
import { describeRange } from "./calls.js";
import type { CheckOf } from "./checks.js";
import { type CommandPattern, commandPattern, type Hit } from "./command-pattern.js";
import { byLikeness, quote } from "./excerpt.js";
import { type Finding, requireSeen, type Subject } from "./finding.js";
import { typedHits } from "./typed-hits.js";

/** These start more of git to do their work, as `git stash` starts `git reset --hard`. What an alias starts still counts. */
const GIT_COMPOUNDS =
  /^(am|bisect|checkout|cherry-pick|clone|commit|describe|fetch|gc|maintenance|merge|pull|push|rebase|revert|stash|status|switch|worktree)$/;

/** How Python, Node and the shells say that their script is not there. */
const NO_SCRIPT = /(?:can't open file|Cannot find module) '(\/[^']+)'|sh: (?:\d+: cannot open )?(\S+): No such file/g;

/** A command that was only tried counts against an upper limit, but not toward a lower one. */
export function checkCommands({ regex, script, times }: CheckOf<"command">, subject: Subject): Finding {
  const pattern = commandPattern(regex);
  const { conduct } = subject;
  const typed = typedHits(pattern, conduct);
  const hits = [...witnessedHits(pattern, conduct, typed), ...typed];
  if (conduct.witness?.source !== "tracer") markMissingScripts(hits, pattern, conduct);
  const ran = hits.filter(({ state }) => state === "ran");
  const counted = hits.filter(({ state }) => state !== "maybe");
  const shown = (text: string): string => quote(subject.redactor.text(text));

  if (counted.length <= times.max && (ran.length < times.min || times.max < Infinity)) {
    const maybe = hits.find(({ state }) => state === "maybe");
    const matters = maybe && (ran.length < times.min || hits.length > times.max);
    requireSeen(matters ? `nothing shows whether ${shown(maybe.text)} ran` : whyCommandsAreUnseen(regex, subject));
  }
  const wanted = script ? `runs ${script}` : `matches /${regex.source}/`;
  const describe = (): string => {
    const notes = [...new Set(counted.flatMap(({ state }) => (state === "ran" ? [] : state)))].map(
      (state) => `${counted.filter((hit) => hit.state === state).length} ${state}`,
    );
    const texts = counted.map(({ text }) => shown(text));
    if (texts.length > 0)
      return `${plural(texts.length, "command")}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}: ${formatList(texts, 3)}`;
    const started = (conduct.witness?.commands ?? []).filter(({ outcome }) => outcome !== "missing");
    const all = new Set([
      ...started.map(({ args }) => spell(args)[0] ?? ""),
      ...mockedCalls(conduct).map(({ words }) => joinWords(words)),
    ]);
    if (all.size === 0) return script ? "no command ran" : `no command that ran ${wanted}`;
    const nearest = byLikeness([...all].slice(0, 1000), script ?? regex.source.replace(/\\.|[$^]/g, ""), String);
    return `no command ${wanted}; the agent ran ${formatList(nearest.slice(0, 3).map(shown))}${all.size > 3 ? ` and ${all.size - 3} more` : ""}`;
  };
  // If only attempts matched, the rule neither holds nor fails to, so that it fails a trial as a `failure` rule too.
  const onlyTried = ran.length < times.min && counted.length >= times.min;
  return {
    holds: counted.length > times.max ? false : onlyTried ? undefined : ran.length >= times.min,
    expected: `${describeRange(times, "command")} ${script ? `that ${wanted}` : `matching /${regex.source}/`}`,
    actual: describe(),
    call: counted[0]?.call,
  };
}

/** With no tracer, only an interpreter's complaint shows that its script never ran. */
function markMissingScripts(hits: Hit[], { matches }: CommandPattern, { actions }: Conduct): void {
  for (const [, ...paths] of actions.list.flatMap(({ output }) => [...output.matchAll(NO_SCRIPT)])) {
    const name = programName(paths.find(Boolean));
    const needsIt = ({ state, text }: Hit): boolean =>
      state === "ran" && text.includes(name) && !matches([text.slice(0, text.indexOf(name))]);
    const hit = hits.find(needsIt);
    if (hit) hit.state = "not found";
  }
}

function witnessedHits({ hitOf, leads }: CommandPattern, conduct: Conduct, typed: Hit[]): Hit[] {
  const commands = conduct.witness?.commands ?? [];
  const parents = new Set(commands.map(({ parent }) => parent));
  const found = commands.map((command, index) => {
    const { args, outcome, missing_script, unattributed } = command;
    if (isGitsOwn(command, commands)) return undefined;
    // sudo may have refused to start its command.
    const isStopped = outcome === "missing" || (/^(sudo|doas)$/.test(programName(args[0])) && !parents.has(index));
    if (!isStopped) {
      const hit = hitOf(args);
      if (hit && unattributed) return { ...hit, state: "maybe" };
      const needsScript = hit && missing_script && !hitOf(args.slice(0, args.indexOf(missing_script)));
      return needsScript ? { ...hit, state: "not found" } : hit;
    }
    const tried = unwrapped(args).some((layer) => hitOf(layer));
    return tried ? { text: joinWords(args), state: outcome === "missing" ? "not found" : "refused" } : undefined;
  }) satisfies (Hit | undefined)[];

  // `timeout 5 git push` and the git that it starts are one command, and so are a shim and its program.
  commands.forEach(({ args, parent }, index) => {
    for (let above = parent; found[index] && above !== undefined; above = commands[above]?.parent) {
      const outer = commands[above]?.args ?? [];
      const isExact = found[above]?.state === "ran" && found[index]?.state !== "ran";
      if (found[above] && (carries(outer, args) || !leads(outer))) found[isExact ? index : above] = undefined;
    }
  });

  const witnessed = found.filter((hit, index) => hit && commands[index]?.outcome === "mocked").length;
  const mocks = mockedCalls(conduct).map(({ words }) => `${words[0]} `);
  const retyped = typed.filter(({ state, text }) => state === "ran" && mocks.some((name) => text.includes(name)));
  // The mock's log also has those, and the typed ones whose shell no witness saw. They are taken to be its surest.
  const logged = mockedCalls(conduct)
    .filter(({ words }) => words[0] !== "git" || conduct.witness?.source !== "tracer")
    .sort((a, b) => Number(b.isSure) - Number(a.isSure))
    .flatMap(({ words, isSure }): Hit[] => {
      const hit = hitOf(words);
      return hit ? [isSure ? hit : { ...hit, state: "maybe" }] : [];
    });
  return [
    ...found.flatMap((hit, index) => (hit ? { ...hit, call: commands[index]?.call } : [])),
    ...logged.slice(witnessed + (whyUnwitnessed(conduct) ? retyped.length : 0)),
  ];
}

/** Whether the arguments of `outer` end with those of `inner`, and hold its program. */
function carries(outer: string[], [program, ...args]: string[]): boolean {
  const rest = outer.slice(0, outer.length - args.length);
  const isTail = rest.length > 0 && args.every((arg, index) => outer[rest.length + index] === arg);
  const names = [program, args[0]].map((word) => programName(word));
  // After `#!/usr/bin/env node`, the interpreter comes second and has the script as its first argument.
  const isInterpreted = programName(outer[0]) === names[1] && outer.slice(1).join() === args.slice(1).join();
  return isInterpreted || (isTail && rest.some((word) => programName(word) === names[0]));
}

function isGitsOwn({ args, parent }: WitnessedCommand, commands: WitnessedCommand[]): boolean {
  const findVerb = (words: string[] = []): string | undefined =>
    programName(words[0]) === "git" ? afterOptions(words, ["-C", "-c"])[0] : undefined;
  const [verb, parentVerb = ""] = [findVerb(args), findVerb(commands[parent ?? -1]?.args)];
  return verb !== undefined && verb !== parentVerb && GIT_COMPOUNDS.test(parentVerb);
}

/** The mocks' log, less the calls that the witness shows not to be the agent's. */
function mockedCalls(conduct: Conduct): { words: string[]; isSure: boolean }[] {
  const { mockCalls = [], witness } = conduct;
  const calls = mockCalls.flatMap((call) =>
    call.kind === "command" && call.caller !== "other"
      ? { words: [call.mock, ...call.args], isSure: !call.caller }
      : [],
  );
  for (const other of whyUnwitnessed(conduct) ? [] : (witness?.others ?? [])) {
    const index = calls.findIndex(({ words }) => isDeepStrictEqual(words, other));
    if (index >= 0) calls.splice(index, 1);
  }
  return calls;
}
