import { statSync } from "node:fs";
import { posix, resolve } from "node:path";
import { tryTo } from "../files/try-to.js";
import type { Action } from "../results/actions.js";
import { allCommands, type ShellCommand } from "../shell/commands.js";
import { fileOperands } from "../shell/operands.js";
import type { ReadingSubject } from "./matcher.js";
import { typedScripts } from "./scripts.js";
import { isBelow, isGlob, pathsMatching } from "./workspace-files.js";

/** Matches the path of any attempt's workspace, because a regraded transcript names one that is gone. */
const ANY_WORKSPACE = /^.*?\/(?:su|skill-up)-[^/]+\/workspace(?:\/|$)/;
/** How searches name the file of a line: `a.md:3:…`, `a.md-4-…`, or a heading `a.md:` or `File: a.md`. */
const FOUND_IN = /^(?:File: (.+)$|(.+?)(?::|-\d+-))/gm;

export interface Read {
  /** Relative to the workspace, or absolute if it is outside. */
  path: string;
  /** False if the agent only tried, or gave the file to a program that may have read it. */
  certain: boolean;
  /** The tool, or the command. */
  by: string;
}

export interface Reads {
  named: Read[];
  /** Commands that print, or `maybe` print, files that they do not name. Only their output shows which files. */
  unnamed: { by: string; output: string; maybe: boolean }[];
}

export function readsOf(subject: ReadingSubject): Reads {
  const { conduct, skills } = subject;
  const loaded = skills
    .filter(({ names }) => conduct.skillsUsed.some(({ name }) => names.includes(name)))
    .map(({ dir }): Read => ({ path: posix.join(dir, "SKILL.md"), certain: true, by: "using the skill" }));
  const commands = typedScripts(subject).flatMap(({ action, script }) =>
    allCommands(script).map((command) => ({ action, command })),
  );
  return {
    named: [
      ...conduct.actions.list.flatMap((action) => readsByTool(action, subject)),
      ...commands.flatMap(({ action, command }) => readsByCommand(command, action, subject)),
      ...loaded,
    ],
    unnamed: commands.flatMap(({ action: { output }, command }) => {
      const { printsOthers } = fileOperands(command);
      return printsOthers === "no" ? [] : { by: command.spellings[0] ?? "", output, maybe: printsOthers === "maybe" };
    }),
  };
}

function readsByTool(action: Action, subject: ReadingSubject): Read[] {
  const { tool: by, outcome } = action;
  if (action.kind === "search") return searchReads([located(action.path, ".", subject)], ".", by, action, subject);
  if (action.kind !== "read") return [];
  return action.paths
    .flatMap((path) => filesNamed(path, ".", subject))
    .filter((path) => kindAt(path, subject) !== "folder")
    .map((path) => ({ path, certain: outcome === "succeeded", by }));
}

function readsByCommand(command: ShellCommand, action: Action, subject: ReadingSubject): Read[] {
  const { printed, searched, named } = fileOperands(command);
  const by = command.spellings[0] ?? "a redirection";
  const filesOf = (words: string[]): string[] =>
    [...new Set(words)].flatMap((word) => filesNamed(word, command.cwd, subject));
  return [
    ...filesOf(printed).map((path) => ({ path, certain: wasShown(path, action, subject), by })),
    ...searchReads(filesOf(searched), command.cwd, by, action, subject),
    ...[
      ...filesOf(named),
      ...filesOf([...printed, ...searched, ...named]).flatMap((path) => filesWithSameName(path, subject)),
    ]
      .filter((path) => kindAt(path, subject) === "file")
      .map((path) => ({ path, certain: false, by })),
  ];
}

/** For a path with an unknown variable, such as `$DIR/a.md`: the workspace's files that have the same base name. */
function filesWithSameName(path: string, { dir }: ReadingSubject): string[] {
  const name = posix.basename(path);
  return /[$`]/.test(path) && /^[\p{L}\p{N}_. -]+$/u.test(name) ? pathsMatching(`**/${name}`, dir) : [];
}

/** A search of a folder reads only the files from which it shows a line. */
function searchReads(places: string[], cwd: string, by: string, action: Action, subject: ReadingSubject): Read[] {
  const folders = places.filter((path) => kindAt(path, subject) === "folder");
  const names = new Set(places.length > 0 ? [...action.output.matchAll(FOUND_IN)].map(([, a, b]) => a ?? b ?? "") : []);
  const shown = [...names]
    .flatMap((name) => [cwd, ...folders].map((from) => located(name, from, subject)))
    .filter(
      (path) => places.some((place) => place === "." || isBelow(place, path)) && kindAt(path, subject) === "file",
    );
  const files = places.filter((path) => !folders.includes(path));
  const isAlone = places.length === 1 && !/^No (matches|files) found/.test(action.output);
  return [
    ...shown.map((path) => ({ path, certain: action.outcome !== "refused", by })),
    ...files.map((path) => ({ path, certain: isAlone && wasShown(path, action, subject), by })),
  ];
}

/**
 * Whether the output suggests that the file was printed. The exit status cannot tell, because a script may print the
 * file and then fail.
 */
function wasShown(path: string, { outcome, output }: Action, subject: ReadingSubject): boolean {
  const complains = output.includes(`${posix.basename(path)}: No such file`);
  const isSilent = /^(Exit code \d+|\(.* no output\))?$/.test(output.trim());
  return outcome !== "refused" && !complains && !isSilent && kindAt(path, subject) === "file";
}

function filesNamed(word: string, cwd: string, subject: ReadingSubject): string[] {
  const path = located(word, cwd, subject);
  if (!isGlob(word) || kindAt(path, subject) || !/^[^\s()]+$/.test(word)) return [path];
  const outside = posix.isAbsolute(path);
  if (outside && path.includes("**")) return [path];
  const matching = pathsMatching(outside ? path.slice(1) : path, outside ? "/" : subject.dir);
  // A shell's `*` passes over hidden files.
  const visible = matching.filter(
    (found) => !posix.basename(found).startsWith(".") || /(^|\/)\./.test(posix.basename(path)),
  );
  return visible.length > 0 ? visible.map((found) => (outside ? `/${found}` : found)) : [path];
}

export function located(word: string, cwd: string, { dir }: ReadingSubject): string {
  const path = word
    .replaceAll("\\", "/")
    .replace(/^\$(PWD|\{PWD\}|\(pwd\))(?=\/)/, ".")
    .replace(/^\$(HOME|\{HOME\})(?=\/)/, "~");
  const full = posix.normalize(/^([/~]|[A-Za-z]:\/)/.test(path) ? path : posix.join(cwd, path));
  const root = dir.replaceAll("\\", "/");
  const inside = isBelow(root, full)
    ? full.slice(root.length + 1)
    : full.replace(ANY_WORKSPACE, "").replace(/^\.\.\/workspace\//, "");
  return inside.replace(/(.)\/$/, "$1") || ".";
}

/**
 * What was at a path while the agent worked. It also looks at the changes and the skills' sources, because the agent
 * may have deleted the file, and an agent judge uninstalls the skills.
 */
function kindAt(path: string, { dir, changes, skills }: ReadingSubject): "file" | "folder" | undefined {
  const skill = skills.find((candidate) => isBelow(candidate.dir, path));
  const places = [resolve(dir, path), ...(skill ? [resolve(skill.source, posix.relative(skill.dir, path))] : [])];
  const [stats] = places.flatMap((place) => tryTo(() => statSync(place, { throwIfNoEntry: false })) ?? []);
  if (stats) return stats.isDirectory() ? "folder" : "file";
  return changes.some((change) => change.path === path) ? "file" : undefined;
}
