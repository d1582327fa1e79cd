import { isAbsolute, posix } from "node:path";
import { innermost } from "../../base/shell/commands.js";
import { inlineScript, isInterpreter, isShell, programName } from "../../base/shell/wrappers.js";
import { listTextsInReach, mayPassStandIn } from "../../grade/checks/reach.js";
import { BUILTINS } from "../../grade/checks/typed-hits.js";
import { pathsMatching } from "../../grade/checks/workspace-files.js";
import type { Action } from "../../store/results/actions.js";
import { groupBy } from "../../store/results/group-by.js";
import type { ShellText, Unvouched, Witness } from "../../store/results/schema/witness.js";
import type { Workspace } from "../workspace/types.js";
import {
  describeText,
  findBorrowing,
  isShellScript,
  listCommands,
  type Review,
  readScriptText,
  type SeenFile,
} from "./shell-texts.js";

/** The system's own programs start others by their names, and so do these wherever they are installed. */
const SYSTEM_PROGRAM = /^(\/usr)?\/s?bin\/[^/]+$/;
const PLAIN_PROGRAM = /^(git|gh|g?make|np[mx]|pip[\d.]*|curl|wget|rg|fd|[jy]q|g?(sed|awk|grep|find|tar)|go|cargo)$/;
const PACKAGED = /(^|\/)(node_modules|\.?venv)\//;
const SCRIPT_NAME = /\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php)$/;
/** Where a Makefile, a package.json or a program's source may hold a command. */
const SNIPPETS = [/^\t[@-]?(.+)/gm, /"([\w./~][^"\n]*)"/g, /'([\w./~][^'\n]*)'/g];
const MAX_SNIPPETS = 5000;

interface Site {
  workspace: Workspace;
  /** When the agent began. */
  since: number;
  mocked: string[];
  /** The programs that the checks name. */
  watched: string[];
}

interface Context {
  call: string | undefined;
  /** The text is not known to be run by a shell, so a word that names no program means nothing. */
  isGuess: boolean;
  installed?: true | undefined;
}

/**
 * Stand-ins see only the programs that they replace. So this follows the agent's scripts to the files that they may have
 * run, and lists the shells' texts, and the programs that could have started a watched one out of sight.
 */
export async function listUnvouched(
  actions: Action[],
  { workspace, since, mocked, watched }: Site,
  review: Review,
): Promise<Pick<Witness, "shell_texts" | "unvouched">> {
  const texts: ShellText[] = [];
  const unvouched = new Map<string, Unvouched>();
  const byName = new Map(groupBy(pathsMatching("**", workspace.dir), (path) => posix.basename(path)));
  const complaints = actions.flatMap(({ output }) => output.match(/.*(No such file|not found|cannot open).*/gi) ?? []);
  const done = new Set<string>();

  const locate = async (word: string, onPath: string | undefined): Promise<[string, SeenFile][]> => {
    const given = onPath ?? word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => workspace.env.HOME ?? "");
    const isOutside = isAbsolute(given) && !workspace.paths.outside(given).startsWith(`${workspace.dir}/`);
    const found: [string, SeenFile][] = [];
    // A script may have changed its folder, so a relative path may be any file of that name.
    for (const path of isOutside ? [given] : (byName.get(posix.basename(given)) ?? [])) {
      const file = await review.readFile(path);
      if (file) found.push([path, file]);
    }
    return found;
  };
  const mayHaveBeen = (word: string): boolean => !complaints.some((line) => line.includes(word));
  const addText = (name: string, text: string | undefined, { call, installed }: Context, isKept = false): void =>
    void texts.push(describeText({ name, call, installed }, text, isKept, review));
  const suspect = (program: string, may_start: string[]): void => {
    const all = [...new Set([...(unvouched.get(program)?.may_start ?? []), ...may_start])];
    if (all.length > 0) unvouched.set(program, { program, may_start: all });
  };

  const followScript = async (path: string, file: SeenFile, above: Context): Promise<void> => {
    const key = `${above.call} ${path}`;
    if (done.has(key)) return;
    done.add(key);
    const context = path.endsWith("bin/activate") ? { ...above, installed: true as const } : above;
    const text = readScriptText(file);
    const isSame = file.changedAt === undefined ? context.installed : file.changedAt < since;
    addText(path, isSame ? text : undefined, context, !isAbsolute(path));
    if (text) await follow(text, { ...context, isGuess: context.isGuess || context.installed === true });
  };
  const followProgram = async ([word = "", ...args]: string[], context: Context): Promise<void> => {
    const name = programName(word);
    if (!name || BUILTINS.has(word) || isInterpreter(word) || mocked.includes(name)) return;
    const isBare = !word.includes("/");
    const onPath = isBare ? workspace.programs.find(word, workspace.env) : undefined;
    if (SYSTEM_PROGRAM.test(onPath ?? word) || (onPath && PLAIN_PROGRAM.test(name))) return;
    const others = watched.filter((other) => other !== name);
    const found = await locate(word, onPath);
    if (found.length === 0 && (onPath || (!isBare && !context.isGuess && mayHaveBeen(word)))) {
      addText(word, undefined, context);
      if (!SCRIPT_NAME.test(name)) suspect(word, others);
    }
    for (const [path, file] of found.filter(([, { isExecutable }]) => isExecutable)) {
      const isInstalled = (onPath !== undefined && isAbsolute(path)) || context.installed;
      if (isShellScript(file)) await followScript(path, file, { ...context, installed: isInstalled || undefined });
      const mayStart = (other: string): boolean => {
        if (!file.bytes.includes(0)) return isAbsolute(path) && mayPassStandIn(other, file.bytes.toString());
        // An installed program has the name of one that it starts, or is given it. Nothing is known of any other.
        return !(isInstalled || PACKAGED.test(path)) || file.bytes.includes(other) || args.includes(other);
      };
      suspect(path, others.filter(mayStart));
    }
  };
  const follow = async (script: string, context: Context): Promise<void> => {
    for (const command of listCommands(script)) {
      const inline = inlineScript(innermost(command));
      const borrowed = findBorrowing(command);
      // Prose may begin with "source" or "eval", but hardly with a shell's name.
      const isLoose = context.installed || (context.isGuess && !isShell(innermost(command)[0]));
      const isExpanded = inline !== undefined && /[$`]/.test(inline) && !command.text.includes(`'${inline}'`);
      if (isExpanded && !borrowed && !isLoose) addText("the expanded text of sh -c", undefined, context);
      if (!borrowed) await (inline ? follow(inline, context) : followProgram(innermost(command), context));
      else if ("word" in borrowed) {
        const found = await locate(borrowed.word, undefined);
        if (found.length === 0 && mayHaveBeen(borrowed.word) && !isLoose) addText(borrowed.word, undefined, context);
        for (const [path, file] of found) {
          await followScript(path, file, context);
          const passed = watched.filter((name) => isAbsolute(path) && mayPassStandIn(name, file.bytes.toString()));
          suspect(path, passed);
        }
      } else if (borrowed.from === "stdin" && borrowed.text) {
        addText("a shell's input", borrowed.text, context);
        await follow(borrowed.text, context);
      } else if (!isLoose)
        addText(borrowed.from === "eval" ? "the text of an eval" : "a shell's input", undefined, context);
    }
  };

  const calls = actions.flatMap((action) => (action.kind === "shell" && action.outcome !== "refused" ? action : []));
  for (const { script, callId } of calls) await follow(script, { call: callId, isGuess: false });
  const inReach = calls.length > 0 ? listTextsInReach(actions, workspace.dir) : [];
  const matches = inReach.flatMap((text) => SNIPPETS.flatMap((snippet) => [...text.matchAll(snippet)]));
  const snippets = new Set(matches.map(([, snippet = ""]) => snippet));
  for (const snippet of [...snippets].slice(0, MAX_SNIPPETS)) await follow(snippet, { call: undefined, isGuess: true });
  return { shell_texts: texts, unvouched: [...unvouched.values()] };
}
