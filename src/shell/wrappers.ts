import { posix } from "node:path";
import { singleQuoted } from "./quote.js";

/** Programs that run another: their options that take a value, and how many operands come before the command. */
const WRAPPERS = new Map<string, { valued?: string[]; operands?: number }>(
  Object.entries({
    builtin: {},
    bunx: {},
    command: {},
    doas: { valued: ["-u"] },
    env: { valued: ["-u", "-C", "--unset", "--chdir"] },
    exec: { valued: ["-a"] },
    flock: { valued: ["-w"], operands: 1 },
    nice: { valued: ["-n"] },
    nohup: {},
    npx: { valued: ["-p", "--package"] },
    setsid: {},
    stdbuf: { valued: ["-i", "-o", "-e"] },
    sudo: { valued: ["-u", "-g", "-C", "-D", "-p"] },
    time: { valued: ["-f", "-o"] },
    timeout: { valued: ["-k", "-s", "--signal", "--kill-after"], operands: 1 },
    xargs: { valued: ["-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"] },
  }),
);

const GIT_OPTIONS_WITH_VALUE = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];
const SHELLS = ["sh", "bash", "zsh", "dash", "ksh", "pwsh", "powershell"];

export function programName(word = ""): string {
  return posix.basename(word.replaceAll("\\", "/")).replace(/\.exe$/i, "");
}

export function isShell(word: string | undefined): boolean {
  return SHELLS.includes(programName(word));
}

/** The command as given, and then with one wrapper after another taken off: `sudo env A=1 ls`, `env A=1 ls`, `ls`. */
export function unwrapped(words: string[]): string[][] {
  const program = programName(words[0]);
  const wrapper = WRAPPERS.get(program);
  const onlyLooksUp = program === "command" && /^-[vV]$/.test(words[1] ?? "");
  const inner = wrapper && !onlyLooksUp ? afterOptions(words, wrapper.valued).slice(wrapper.operands ?? 0) : [];
  return inner.length > 0 ? [words, ...unwrapped(inner)] : [words];
}

/** As a person would name the command: without the program's folder, and `git -C app push` as `git push`. */
export function plainForms(words: string[]): string[][] {
  const program = programName(words[0]);
  return [
    [program, ...words.slice(1)],
    ...(program === "git" ? [["git", ...afterOptions(words, GIT_OPTIONS_WITH_VALUE)]] : []),
  ];
}

/** The script in the arguments of `bash -lc` or `eval`. */
export function inlineScript([program, ...args]: string[]): string | undefined {
  if (program === "eval") return args.join(" ");
  const flag = isShell(program) ? args.findIndex((arg) => /^-([a-z]*c[a-z]*|Command)$/.test(arg)) : -1;
  return flag < 0 ? undefined : args.slice(flag + 1).find((arg) => !arg.startsWith("-"));
}

/** The commands that `find` runs. */
export function commandsOfFind([program, ...args]: string[]): string[][] {
  if (programName(program) !== "find") return [];
  return args.flatMap((arg, index) => {
    if (!/^-(exec|ok)(dir)?$/.test(arg)) return [];
    const end = args.findIndex((word, at) => at > index && (word === ";" || word === "+"));
    return [args.slice(index + 1, end < 0 ? undefined : end)];
  });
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
