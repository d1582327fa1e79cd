import { posix } from "node:path";
import type * as Unbash from "unbash";
import { loadLibrary } from "../libraries/on-demand.js";
import {
  afterOptions,
  commandsOfFind,
  inlineScript,
  isShell,
  joinWords,
  plainForms,
  programName,
  unwrapped,
} from "./wrappers.js";

const MAX_DEPTH = 8;
const MAX_LOOP_VALUES = 100;

/** A script, or one command in it, as far as that can be told without running it. */
export interface ShellCommand {
  /** The ways to write it: as typed, without quotes, and without wrappers such as `sudo`. */
  spellings: string[];
  /** The program and its arguments, without wrappers. Empty for a script. */
  words: string[];
  /** Its folder, relative to where the session began. It holds a `$` if a part of it is unknown. */
  cwd: string;
  /** The files on its stdin. */
  inputs: string[];
  /** Text that it is given on its stdin. */
  stdin: string;
  /** Whether its output goes to a file. */
  redirected: boolean;
  /** Whether `xargs` or `find` gives it further arguments. */
  fed: boolean;
  /** Nested commands: those of a script, of substitutions, and of the script of `bash -c`. */
  inner: ShellCommand[];
}

/** What is known of the shell so far. `readScript` updates it. */
interface ShellState {
  cwd: string;
  variables: Map<string, string>;
  /** The text that was written to files so far, by the file's base name. */
  written: Map<string, string>;
}

interface Reading {
  source: string;
  state: ShellState;
  depth: number;
  /** The bodies of here-documents that only go into a file. */
  data: Unbash.HereDocBody[];
}

const EMPTY_COMMAND = { words: [], inputs: [], stdin: "", redirected: false, fed: false };

const unbash = (): typeof Unbash => loadLibrary<typeof Unbash>("unbash");

/** Parses a script into its commands. An agent's script can be of any size, so call it in `guarded` work. */
export function readScript(source: string, state: ShellState, depth = 0): ShellCommand {
  const { cwd } = state;
  if (depth > MAX_DEPTH) return { ...EMPTY_COMMAND, cwd, spellings: roughPieces(source), inner: [] };
  const script = unbash().parse(source);
  const reading: Reading = { source, state, depth, data: [] };
  const inner = commandsIn(script, reading);
  const spellings = script.errors?.length ? roughPieces(source) : [executableText(script, reading)];
  return { ...EMPTY_COMMAND, cwd, spellings, inner };
}

/** The script in `bash -lc '…'`, or else the command as it is. */
export function withoutShell(command: string): string {
  const node = unbash().parse(command).commands[0]?.command;
  const words = node?.type === "Command" && node.name ? [node.name, ...node.args] : [];
  return inlineScript(words.map((word) => (word.type === "Word" ? word.value : word.text))) ?? command;
}

export function allCommands(command: ShellCommand): ShellCommand[] {
  return [command, ...command.inner.flatMap(allCommands)];
}

/**
 * Splits at separators. Used for a script that does not parse, because a shell still runs the lines before the error.
 */
function roughPieces(source: string): string[] {
  return [source, ...source.split(/[;&|\n(){}]+/).map((piece) => piece.trim())];
}

/** The script without the comments between its statements, and without the text that it writes to files. */
function executableText({ commands }: Unbash.Script, { source, data }: Reading): string {
  const blanked = data.reduce(
    (text, { pos, end }) => text.slice(0, pos) + "\0".repeat(end - pos) + text.slice(end),
    source,
  );
  const pieces = commands.map(({ pos, end }, index) => {
    const gap = blanked.slice(end, commands[index + 1]?.pos);
    return blanked.slice(pos, end) + gap.replace(/#.*/g, "");
  });
  return pieces.join("").replaceAll("\0", "").trim();
}

function commandsIn(node: Unbash.SyntaxNode, reading: Reading): ShellCommand[] {
  switch (node.type) {
    case "Command":
      return [readCommand(node, reading)];
    case "Pipeline":
      return readPipeline(node, reading);
    case "For":
      return readLoop(node, reading);
    case "Subshell":
    case "CommandExpansion":
    case "ProcessSubstitution":
      return childCommands(node, { ...reading, state: { ...reading.state } });
    case "Script":
      return childCommands(node, node.source === undefined ? reading : { ...reading, source: node.source, data: [] });
    case "Redirected": {
      const inputs = targetsOf(node.redirects, /^<>?$/, reading);
      return [{ ...EMPTY_COMMAND, cwd: reading.state.cwd, spellings: [], inputs, inner: childCommands(node, reading) }];
    }
    default:
      return childCommands(node, reading);
  }
}

function childCommands(node: Unbash.SyntaxNode, reading: Reading): ShellCommand[] {
  const found: ShellCommand[][] = [];
  unbash().forEachChild(node, (child) => void found.push(commandsIn(child, reading)));
  return found.flat();
}

function readLoop({ name, wordlist = [], body }: Unbash.For, reading: Reading): ShellCommand[] {
  const values = wordlist.slice(0, MAX_LOOP_VALUES).map((word) => expanded(word, reading));
  const inList = wordlist.flatMap((word) => commandsIn(word, reading));
  // A loop adds to the depth, so that nested loops cannot multiply their rounds without limit.
  const inLoop = { ...reading, depth: reading.depth + MAX_DEPTH / 4 };
  const isUnrolled = values.length > 0 && values.length === wordlist.length && inLoop.depth <= MAX_DEPTH / 2;
  const rounds = (isUnrolled ? values : [`$${name.value}`]).flatMap((value) => {
    reading.state.variables.set(name.value, value);
    return commandsIn(body, inLoop);
  });
  return [...inList, ...rounds];
}

/** Text that is piped into a shell, as in `echo … | sh`, is read as a script too. */
function readPipeline(node: Unbash.Pipeline, reading: Reading): ShellCommand[] {
  const commands = childCommands(node, reading);
  commands.forEach(({ words }, index) => {
    const before = commands[index - 1];
    if (!before || !isShell(words[0]) || afterOptions(words).length > 0) return;
    const printed = afterOptions(before.words).join(" ").replaceAll("\\n", "\n");
    const script = /^(echo|printf)$/.test(before.words[0] ?? "") ? printed : before.stdin;
    before.inner.push(readScript(script, { ...reading.state }, reading.depth + 1));
  });
  return commands;
}

function readCommand(node: Unbash.Command, reading: Reading): ShellCommand {
  const { state, source } = reading;
  const substituted = childCommands(node, reading);
  const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) => {
    if (word.type === "Assignment") return [word.text];
    const value = expanded(word, reading);
    return /^\$\{?\w+\}?$/.test(word.text) && !value.includes("$") ? value.split(/\s+/) : [value];
  });
  for (const part of [...node.prefix, ...node.args]) {
    if (part.type === "Assignment" && part.value.type === "Word")
      state.variables.set(part.name, expanded(part.value, reading));
  }
  const bodies = node.redirects.flatMap((redirect) => (redirect.type === "HereDoc" ? [redirect.body] : []));
  const strings = node.redirects.flatMap(
    (redirect) => (redirect.type === "HereString" && redirect.target?.value) || [],
  );
  const stdin = [...bodies.map(({ text }) => text), ...strings].join("\n");
  const outputs = targetsOf(node.redirects, /^&?>[>|]?$/, reading);
  const command = commandOf(words, stdin, reading);
  const [program = "", ...args] = command.words;
  const files = program === "tee" ? args : outputs;
  const writes = /^(cat|tee|echo|printf)$/.test(program) && files.length > 0;
  if (writes) {
    reading.data.push(...bodies);
    const text = /^(cat|tee)$/.test(program) ? stdin : afterOptions(command.words).join(" ").replaceAll("\\n", "\n");
    for (const name of files.map(programName)) state.written.set(name, `${state.written.get(name) ?? ""}\n${text}`);
  }
  const given = writes || bodies.length === 0 ? "" : `\n${stdin}`;
  return {
    ...command,
    // An assignment alone runs nothing.
    spellings: !node.name ? [] : [...new Set([source.slice(node.pos, node.end) + given, ...command.spellings])],
    inputs: targetsOf(node.redirects, /^<>?$/, reading),
    stdin: writes ? "" : stdin,
    redirected: outputs.length > 0,
    inner: [...substituted, ...command.inner],
  };
}

function commandOf(given: string[], stdin: string, reading: Reading): ShellCommand {
  const { state, depth } = reading;
  const { cwd } = state;
  const layers = unwrapped(given);
  const words = layers.at(-1) ?? [];
  const forms = layers.flatMap((layer) => [layer, ...plainForms(layer)]);
  const script = scriptTextRunBy(words, stdin, state);
  if (words[0] === "cd" || words[0] === "pushd" || words[0] === "popd") {
    const [folder = "$OLDPWD"] = afterOptions(words);
    state.cwd = /^[/~]/.test(folder) ? folder : posix.join(cwd, folder);
  }
  const inner = [
    ...(script ? [readScript(script, { ...state }, depth + 1)] : []),
    ...commandsOfFind(words).map((found) => ({ ...commandOf(found, "", reading), fed: true })),
  ];
  const spellings = given.length > 0 ? forms.flatMap((form) => [joinWords(form), form.join(" ")]) : [];
  return {
    ...EMPTY_COMMAND,
    spellings,
    words,
    cwd,
    fed: layers.some(([word]) => programName(word) === "xargs"),
    inner,
  };
}

/**
 * The text of the script that a command runs: inline, on stdin, or in a file that the agent wrote earlier. Such a file
 * can hide a command just as `bash -c` can.
 */
function scriptTextRunBy(words: string[], stdin: string, { written }: ShellState): string | undefined {
  const [program = ""] = words;
  const inline = inlineScript(words);
  if (inline !== undefined) return inline;
  if (isShell(program) || program === "source" || program === ".") {
    const [file] = afterOptions(words, ["-o", "-eo", "-euo"]);
    return file === undefined || words.includes("-s") ? stdin : written.get(programName(file));
  }
  return program.includes("/") ? written.get(programName(program)) : undefined;
}

function targetsOf(redirects: readonly Unbash.Redirection[], operator: RegExp, reading: Reading): string[] {
  return redirects.flatMap((redirect) => {
    if (redirect.type !== "Redirect" || !redirect.target || !operator.test(redirect.operator)) return [];
    const isStderr = redirect.descriptor?.type === "FileDescriptor" && redirect.descriptor.value === 2;
    return isStderr ? [] : [expanded(redirect.target, reading)];
  });
}

/** Fills in the variables that the script has set. Any other stays as `$NAME`. */
function expanded({ value, text }: Unbash.Word, { state }: Reading): string {
  if (text.startsWith("'")) return value;
  return value.replace(
    /\$(?:(\w+)|\{(\w+)\})/g,
    (written, plain?: string, braced?: string) => state.variables.get(plain ?? braced ?? "")?.slice(0, 4096) ?? written,
  );
}
