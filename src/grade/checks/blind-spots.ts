import { leadingWords } from "../../base/patterns/leading-words.js";
import type { Regex } from "../../base/patterns/regex.js";
import { programName } from "../../base/shell/wrappers.js";
import { listAgentTexts } from "../../store/results/actions.js";
import type { Conduct } from "../../store/results/conduct.js";
import type { Witness } from "../../store/results/schema/witness.js";
import { findGap } from "../../store/results/transcript.js";
import { readInside } from "./files.js";
import type { Subject } from "./finding.js";
import { DETOUR, listTextsInReach, namesByPath } from "./reach.js";
import { findMatchStart, listShellInternals, ONLY_PROGRAMS, whyTextsHide } from "./shell-internals.js";
import { BUILTINS, hasStarted } from "./typed-hits.js";

export const USE_TRACER = "Install strace, or use --runtime docker: this machine has only stand-ins for a witness";

export function ranShell({ actions }: Pick<Conduct, "actions">): boolean {
  return actions.list.some(({ kind, outcome }) => kind === "shell" && outcome !== "refused");
}

/** Why the agent may have called tools that its transcript lacks. */
export function whyCallsAreUnseen({ transcript, actions }: Conduct): string | undefined {
  return findGap(transcript) ?? actions.blindSpot;
}

/** Why the agent's commands may have done something that the witness's record lacks, whatever its source. */
export function whyUnwitnessed(conduct: Conduct): string | undefined {
  const { witness, actions } = conduct;
  const reason = witness?.gap ?? (witness?.whole ? undefined : whyCallsAreUnseen(conduct));
  if (reason) return reason;
  if (!witness) return ranShell(conduct) ? "the agent's commands ran where no witness could see them" : undefined;
  const call = actions.list.find(({ callId }) => witness.unwatched.includes(callId));
  return call && `the witness did not see the shell of a call to ${call.tool}, so it does not know what that started`;
}

export function whyCommandsAreUnseen(regex: Regex, subject: Subject): string | undefined {
  const { witness } = subject.conduct;
  const reason = whyUnwitnessed(subject.conduct);
  if (reason || !witness) return reason;
  const hidden = whyTextsHide(regex.source, witness, subject.dir);
  if (hidden) return hidden;
  if (witness.source === "tracer") return whyScriptsHide(regex, witness, subject.dir);
  if (!ranShell(subject.conduct)) return undefined;
  const scripts = listTextsInReach(subject.conduct.actions.list, subject.dir);
  const internal = listShellInternals(regex.source, witness.commands);
  const files = scripts.slice(listAgentTexts(subject.conduct.actions.list).length);
  if (files.some((text) => findMatchStart(text, internal, regex.source) !== undefined))
    return `a script that may have run has a line that matches. ${ONLY_PROGRAMS}`;
  for (const { word, isWhole } of leadingWords(regex.source)) {
    if (isWhole && BUILTINS.has(word)) continue;
    const suspect = witness.unvouched?.find(({ may_start }) => may_start.includes(word));
    if (suspect)
      return `${suspect.program} may have started ${word} by a path or with a PATH of its own. ${USE_TRACER}`;
    const isMissing = witness.commands.some(({ args, outcome }) => outcome === "missing" && args[0] === word);
    const isWatched = isWhole && (isMissing || witness.programs?.includes(word));
    const naming = scripts.filter((text) => text.includes(word));
    const mayPass = naming.some((text) => namesByPath(word, text)) || scripts.some((text) => DETOUR.test(text));
    if (naming.length === 0 || (isWatched && !mayPass)) continue;
    return isWatched
      ? `a script may have started ${word} by a path or with a PATH of its own. ${USE_TRACER}`
      : `the check does not begin with the name of a program on PATH, and a script may have run "${word}". ${USE_TRACER}`;
  }
  return undefined;
}

/** What the shell scripts and Makefiles that ran may have done, and the tracer cannot see. */
function whyScriptsHide(regex: Regex, witness: Witness, dir: string): string | undefined {
  const names = leadingWords(regex.source).map(({ word }) => word);
  // sh and make look for a program before they start it, so one that is not installed leaves no trace.
  const absent = names.filter((name) => witness.absent?.includes(name) && !hasStarted(name, witness));
  const internal = listShellInternals(regex.source, witness.commands);
  for (const { how, by, paths } of absent.length + internal.length > 0 ? witness.opened : []) {
    const program = programName(witness.commands[by ?? -1]?.args[0]);
    const isPlain = /^(sh|dash|g?make)$/.test(program);
    const isShell = isPlain || /^(ba|z)sh$/.test(program);
    for (const path of how === "code" || isShell ? paths : []) {
      const read = readInside(dir, path);
      const text = "bytes" in read ? read.bytes.toString() : "";
      const name = (isPlain || /^#!.*\b(da)?sh\b/.test(text)) && findMatchStart(text, absent, regex.source);
      if (name)
        return `${name} is not installed, so nothing shows whether ${path} tried to run it. Mock it in mocks.commands`;
      const isScript = isShell || /^#!.*\b(ba|da|z)?sh\b/.test(text);
      if (isScript && findMatchStart(text, internal, regex.source) !== undefined)
        return `${path} ran, and has a line that matches. ${ONLY_PROGRAMS}`;
    }
  }
  return undefined;
}

/** Why a command may have sent a request that no mock saw. */
export function whyRequestsAreUnseen(subject: Subject): string | undefined {
  const { witness } = subject.conduct;
  if (witness?.closed_network) return undefined;
  const [reached] = witness?.connections ?? [];
  const remedy = "Mock that address, or close the network with environment.network_policy";
  if (reached)
    return `${witness?.commands[reached.by ?? -1]?.args[0] ?? "a command"} connected, or tried to, to ${reached.address}, which no mock saw. ${remedy}`;
  const reason = whyUnwitnessed(subject.conduct);
  if (reason || witness?.source !== "stand-ins" || !ranShell(subject.conduct)) return reason;
  const [address] = listTextsInReach(subject.conduct.actions.list, subject.dir).flatMap(
    (text) => /https?:\/\/[\w.[-]+|\b(localhost|\d+(\.\d+){3}):\d+/.exec(text)?.[0] ?? [],
  );
  return address && `a script names ${address}, which no mock would have seen. ${USE_TRACER}`;
}
