import { posix } from "node:path";
import { inlineScript, isShell } from "../../base/shell/wrappers.js";
import { groupBy } from "../../store/results/group-by.js";
import type { ShellText } from "../../store/results/schema/witness.js";
import {
  type Borrowing,
  describeText,
  findBorrowing,
  findScriptArgument,
  isShellScript,
  listCommands,
  type Review,
  readScriptText,
  runsNothing,
} from "./shell-texts.js";
import { findParent, type Open, type Sightings, type Start } from "./sightings.js";

/** The tracer keeps no record of these files, which only the system's own scripts run. */
const SYSTEM_SCRIPT = /^\/(usr\/(lib|share)|lib\w*)\//;
const OTHER_LANGUAGE = /\.(py|[cm]?js|rb|pl|php)$/;

/** A program of the agent's. `typed` is set for the shell of a call, whose own script is the CLI's wrapper. */
export interface AgentsStart {
  start: Start;
  by: number | undefined;
  call: string | undefined;
  typed?: string | undefined;
}

interface Site {
  /** As programs see them. */
  dir: string;
  pathFolders: string[];
}

/** Lists all that the agent's shells ran besides the scripts in their arguments, and whether its text is known. */
export async function listTracedTexts(
  starts: AgentsStart[],
  sightings: Sightings,
  { dir, pathFolders }: Site,
  review: Review,
): Promise<ShellText[]> {
  const opensBy = new Map(groupBy(sightings.opens, ({ by }) => by));
  const texts: ShellText[] = [];
  const installedShells = new Set<Start | undefined>();
  const borrowedBy = new Map<Start | undefined, Borrowing[]>();
  const parsed = new Map<string, Borrowing[]>();

  for (const { start, by, call, typed } of starts) {
    const opens = opensBy.get(start) ?? [];
    const done = new Set<string>();
    const addLost = (name: string): void =>
      void texts.push({ name, by, call, installed: installedShells.has(start) || undefined });

    const follow = async (text: string): Promise<void> => {
      const borrowed = parsed.get(text) ?? listBorrowings(text);
      parsed.set(text, borrowed);
      borrowedBy.set(start, [...(borrowedBy.get(start) ?? []), ...borrowed]);
      for (const one of borrowed) {
        if (one.from === "eval") addLost("the text of an eval");
        if (one.from !== "source") continue;
        // A shell opens a file that it runs just as it opens any other.
        const name = posix.basename(one.word);
        if (/^(<\(|\/dev\/(stdin|fd))/.test(one.word)) addLost(one.word);
        else for (const open of opens) if (/[$`*?]/.test(name) || posix.basename(open.given) === name) await add(open);
      }
    };
    const add = async (open: Open, mayBeNoShell = false): Promise<void> => {
      const path = open.paths.at(-1) ?? "";
      if (open.failed || done.has(path)) return;
      done.add(path);
      const isInside = path.startsWith(`${dir}/`);
      const name = isInside ? path.slice(dir.length + 1) : path;
      const writtenAt = findLastWrite(path, sightings);
      if (!isInside && writtenAt === 0 && done.size === 1 && typed === undefined && isInstalled(start, open))
        installedShells.add(start);
      const installed = writtenAt === 0 && (installedShells.has(start) || name.endsWith("bin/activate"));
      const file = isInside || review.bans.length > 0 ? await review.readFile(name) : undefined;
      const isSame = file !== undefined && Math.max(writtenAt, file.changedAt ?? 0) < open.at;
      if (mayBeNoShell && (isSame ? !isShellScript(file) : OTHER_LANGUAGE.test(path))) return;
      const text = isSame ? readScriptText(file) : undefined;
      texts.push(describeText({ name, by, call, installed: installed || undefined }, text, isInside, review));
      if (text) await follow(text);
    };
    const addInput = async (): Promise<void> => {
      const inputs = findAbove(start, borrowedBy).flatMap((one) => (one.from === "stdin" ? [one.text] : []));
      for (const text of new Set(inputs.length > 0 ? inputs : [undefined])) {
        texts.push(describeText({ name: "a shell's input", by, call }, text, false, review));
        if (text) await follow(text);
      }
    };

    const inline = typed ?? inlineScript(start.args);
    // A script with a `#!` line opens the file that it was started from.
    const itself = opens.find(({ given }) => given === start.file);
    if (inline !== undefined) await follow(inline);
    else if (itself) await add(itself, true);
    else if (isShell(start.args[0]) && !runsNothing(start.args)) {
      const script = findScriptArgument(start.args);
      const tries = opens.filter(({ given }) => given === script || given.endsWith(`/${script}`));
      if (script === undefined) await addInput();
      else if (tries.length === 0 && !SYSTEM_SCRIPT.test(script)) addLost(script);
      for (const open of script === undefined ? [] : tries) await add(open);
    }
  }
  return [...new Map(texts.map((text) => [JSON.stringify(text), text])).values()];

  /** A script on PATH, or one that such a script starts, directly or through `#!/usr/bin/env`. */
  function isInstalled(start: Start, { given }: Open): boolean {
    const parent = findParent(start);
    const starter = parent?.file === given ? findParent(parent) : parent;
    return pathFolders.includes(posix.dirname(given)) || installedShells.has(starter);
  }
}

function listBorrowings(text: string): Borrowing[] {
  // Most scripts need no parsing.
  return /eval|source|(^|[\s;&|(])\.\s|sh\b/.test(text)
    ? listCommands(text).flatMap((command) => findBorrowing(command) ?? [])
    : [];
}

/** What the script that led to a shell borrows. Nothing if some program on the way could have given it other input. */
function findAbove(start: Start, borrowedBy: Map<Start | undefined, Borrowing[]>): Borrowing[] {
  const parent = findParent(start);
  const isWrapper = parent !== undefined && !borrowedBy.has(parent) && parent.args.includes(start.args[0] ?? "");
  return isWrapper ? findAbove(parent, borrowedBy) : (borrowedBy.get(parent) ?? []);
}

/** A file's own times are too coarse to tell whether it was written just before it ran, or just after. 0 if never. */
function findLastWrite(path: string, { writes }: Sightings): number {
  const steps = path.split("/");
  // A folder may have been moved too, and `rename` may be given a relative path.
  const spellings = steps.flatMap((_, end) =>
    steps.slice(0, end + 1).map((_, from, part) => part.slice(from).join("/")),
  );
  return Math.max(...spellings.map((spelling) => writes.get(spelling) ?? 0));
}
