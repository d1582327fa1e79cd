import type { ShellCommand } from "./commands.js";
import { afterOptions, inlineScript, isShell, plainForms } from "./wrappers.js";

/** What a command does with the files that it names. */
interface FileOperands {
  /** Files or shell globs whose content it prints. */
  printed: string[];
  /** Folders or files in which it searches, and whose matching lines it prints. */
  searched: string[];
  /** Words that may be files, given to a program that is not known to print them. */
  named: string[];
  /** Whether it prints files that its arguments do not name. `maybe` for an unknown program. */
  printsOthers: "no" | "maybe" | "yes";
}

const words = (list: string): string[] => list.split(/\s+/);

const PRINTERS = words(`cat tac nl head tail less more bat batcat cut sort uniq paste column fold fmt rev strings od xxd
  hexdump base64 diff comm zcat pdftotext Get-Content`);
const SEARCHERS = words("grep egrep fgrep rg ag ack");
/** Programs whose first operand is a pattern or a script, not a file. */
const FILTERS = [...SEARCHERS, ...words("sed awk gawk jq yq")];
const NON_READERS = words(`ls tree stat file du wc test [ rm rmdir touch mkdir chmod chown echo printf find fd cd pushd
  which realpath readlink basename dirname export tee true`);
const NON_READING_GIT = words("add rm mv status commit check-ignore ls-files checkout restore");
const INTERPRETER = /^(python[\d.]*|node|deno|bun|tsx|ruby|perl|php|uv|source|\.)$/;
const OPTIONS_WITH_VALUE = words("-g --glob -t --type -T --include --exclude --exclude-dir");

export function fileOperands(command: ShellCommand): FileOperands {
  const plain = plainForms(command.words).at(-1) ?? [];
  const [program = "", ...args] = plain[0] === "git" && plain[1] === "grep" ? ["rg", ...plain.slice(2)] : plain;
  const none: FileOperands = { printed: [], searched: [], named: [], printsOthers: "no" };
  if (!PRINTERS.includes(program) && !FILTERS.includes(program)) {
    const inputs = program === "wc" ? [] : command.inputs;
    const readsNoContent =
      program === "" || NON_READERS.includes(program) || (program === "git" && NON_READING_GIT.includes(args[0] ?? ""));
    if (readsNoContent || inlineScript(command.words) !== undefined) return { ...none, named: inputs };
    return { ...none, named: [...inputs, ...namedBy(command, program)], printsOthers: "maybe" };
  }
  const hasFlag = (flag: RegExp): boolean => args.some((arg) => flag.test(arg));
  const operands = args.filter((arg, index) => !/^(-|\+?\d+$)/.test(arg) || isPattern(args, index, program));
  const given = operands.filter((arg) => !OPTIONS_WITH_VALUE.includes(args[args.indexOf(arg) - 1] ?? ""));
  const skipped = FILTERS.includes(program) && !hasFlag(/^(-f|--file|--regexp=.*)$/) ? 1 : 0;
  const files = [...given.slice(skipped), ...command.inputs];
  if (program === "rg" && args.includes("--files")) return none;

  const searches = SEARCHERS.includes(program);
  const isSilent = searches
    ? hasFlag(/^(-[a-zA-Z]*[lLqc][a-zA-Z]*|--(files-with.*|quiet|count))$/)
    : program === "sed" && hasFlag(/^(-[a-zA-Z]*i|--in-place)/);
  if (isSilent || command.redirected) return { ...none, named: files };
  const isRecursive = searches && (!program.endsWith("grep") || hasFlag(/^(-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)$/));
  const hidesNames =
    hasFlag(/^(-[a-zA-Z]*h[a-zA-Z]*|--no-filename|--heading|--json)$/) || (program === "rg" && hasFlag(/^-I$/));
  const isUnknown = files.some((file) => /[$`]|^\{\}$/.test(file)) || (files.length > 0 && command.cwd.includes("$"));
  const printsOthers = command.fed || isUnknown || (isRecursive && hidesNames) ? "yes" : "no";
  if (searches) return { ...none, searched: isRecursive && files.length === 0 ? ["."] : files, printsOthers };
  return { ...none, printed: files, printsOthers };
}

/** Whether a number is a search pattern, as in `grep 404 log`, and not an option's value, as in `head -n 5`. */
function isPattern(args: string[], index: number, program: string): boolean {
  const follows = args[index - 1] ?? "";
  return (
    FILTERS.includes(program) &&
    /^\d+$/.test(args[index] ?? "") &&
    !/^(-[a-zA-Z]*[ABCm]|--(context|max-count))$/.test(follows)
  );
}

function namedBy({ words: all, stdin }: ShellCommand, program: string): string[] {
  if (isShell(program) && stdin) return [];
  // Leave out the script that an interpreter runs, because running a file does not count as reading it.
  const rest = scriptAndArguments(all, program)?.slice(1) ?? all.slice(1);
  const pieces = [...rest, stdin].flatMap((text) => [...text.split(/[\s'"`(),;=:@<>[\]{}]+/), ...text.split(/['"]/)]);
  // Drop pieces with no letter or digit, because a lone `*` in code is not a glob.
  return [...rest, ...pieces.filter((piece) => /[\p{L}\p{N}]/u.test(piece))].filter(
    (word) => word !== "" && word.length < 1024,
  );
}

/** The file that a command runs: the one given to an interpreter, or else the program itself. */
export function scriptRunBy({ words: all }: ShellCommand): string | undefined {
  return (scriptAndArguments(all, plainForms(all)[0]?.[0] ?? "") ?? all)[0];
}

function scriptAndArguments(all: string[], program: string): string[] | undefined {
  const runsFile =
    (INTERPRETER.test(program) || isShell(program)) && !all.some((word) => /^(-[cepm]|--eval|-)$/.test(word));
  return runsFile ? afterOptions(all.filter((word) => word !== "run")) : undefined;
}
