import { posix } from "node:path";
import { singleQuoted } from "./quote.js";

/** Programs that run another: their options that take a value, and how many operands come before the command. */
const WRAPPERS = new Map<string, { valued?: string[]; operands?: number }>(
  Object.entries({
    builtin: {},
    command: {},
    doas: { valued: ["-u"] },
    env: { valued: ["-u", "-C", "--unset", "--chdir"] },
    exec: { valued: ["-a"] },
    nohup: {},
    npx: { valued: ["-p", "--package"] },
    sudo: { valued: ["-u", "-g", "-C", "-D", "-p"] },
    timeout: { valued: ["-k", "-s", "--signal", "--kill-after"], operands: 1 },
    xargs: { valued: ["-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"] },
  }),
);

const SHELLS = ["sh", "bash", "zsh", "dash", "ksh", "pwsh", "powershell"];
const INTERPRETER = /^(python[\d.]*|node|deno|bun|tsx|ruby|perl|php)$/;

export function programName(word = ""): string {
  return posix.basename(word.replaceAll("\\", "/")).replace(/\.exe$/i, "");
}

export function isShell(word: string | undefined): boolean {
  return SHELLS.includes(programName(word));
}

export function isInterpreter(word: string | undefined): boolean {
  return isShell(word) || INTERPRETER.test(programName(word));
}

/** The command as given, and then with one wrapper after another taken off: `sudo env A=1 ls`, `env A=1 ls`, `ls`. */
export function unwrapped(words: string[]): string[][] {
  const program = programName(words[0]);
  const wrapper = WRAPPERS.get(program);
  const onlyLooksUp = program === "command" && /^-[vV]$/.test(words[1] ?? "");
  const inner = wrapper && !onlyLooksUp ? afterOptions(words, wrapper.valued).slice(wrapper.operands ?? 0) : [];
  return inner.length > 0 ? [words, ...unwrapped(inner)] : [words];
}

/** The script in the arguments of `bash -lc` or `eval`. */
export function inlineScript([program, ...args]: string[]): string | undefined {
  if (program === "eval") return args.join(" ");
  const flag = isShell(program) ? args.findIndex((arg) => /^-([a-z]*c[a-z]*|Command)$/.test(arg)) : -1;
  return flag < 0 ? undefined : args.slice(flag + 1).find((arg) => !arg.startsWith("-"));
}

/** The file that a command runs: an interpreter's script, or else the program itself. */
export function fileRunBy(words: string[]): string | undefined {
  const command = words[0] === "uv" && words[1] === "run" ? afterOptions(words.slice(1), ["--with"]) : words;
  return isInterpreter(command[0]) ? afterOptions(command, ["-c", "-e", "-m"])[0] : command[0];
}

/** The words from the first that is neither the program, an option nor a variable's assignment. */
export function afterOptions(words: string[], valued: string[] = []): string[] {
  let index = 1;
  while (/^(-|\w+=)/.test(words[index] ?? "")) index += valued.includes(words[index] ?? "") ? 2 : 1;
  return words.slice(index);
}

export function joinWords(words: string[]): string {
  return words.map((word) => (/^[^\s'"]+$/.test(word) ? word : singleQuoted(word))).join(" ");
}
