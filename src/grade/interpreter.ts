import { readFileSync } from "node:fs";
import { basename, extname, isAbsolute } from "node:path";
import { findOnPath, isExecutable } from "../files/programs.js";
import { TrialError } from "../results/trial-error.js";
import { shellCommand } from "../workspace/shell.js";

type Env = Record<string, string>;

const NODE = (): string[] => [process.execPath];
const BY_EXTENSION: Record<string, (env: Env) => string[]> = {
  ".js": NODE,
  ".mjs": NODE,
  ".cjs": NODE,
  ".py": (env) => [installed(["python3", "python"], env)],
  ".ps1": (env) => [installed(["pwsh", "powershell"], env), "-NoProfile", "-NonInteractive", "-File"],
  ".sh": (env) => [shellCommand("", env).file],
};

/** The command that runs a script where it is, whether or not it is executable: by its shebang, else its extension. */
export function commandFor(script: string, env: Env): string[] {
  const bytes = readFileSync(script);
  const shebang = /^#![ \t]*(\S.*)/.exec(new TextDecoder().decode(bytes.subarray(0, 512)))?.[1]?.trim();
  const byExtension = BY_EXTENSION[extname(script).toLowerCase()];
  if (!shebang && !byExtension && bytes.includes(0)) return [script];
  const useShebang = shebang && !(process.platform === "win32" && byExtension);
  const interpreter = useShebang ? fromShebang(shebang, env) : (byExtension?.(env) ?? [shellCommand("", env).file]);
  // A shell reads a BOM or a carriage return as part of a command, so it gets the text without them.
  if (
    /^(ba|da|z|k)?sh(\.exe)?$/.test(basename(interpreter[0] ?? "")) &&
    (bytes.includes("\r\n") || bytes[0] === 0xef)
  ) {
    const text = new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
    // Under -c, BASH_SOURCE is empty and only $0 names the script. Scripts use BASH_SOURCE to find files beside them.
    return [...interpreter, "-c", text.replace(/(?<=\$\{?)BASH_SOURCE\b(\[0\])?/g, "0"), script];
  }
  return [...interpreter, script];
}

function fromShebang(line: string, env: Env): string[] {
  const [program = "", ...args] = line.replace(/^\S*\/env\s+(-S\s+)?/, "").split(/\s+/);
  if (isAbsolute(program) && isExecutable(program)) return [program, ...args];
  const name = basename(program);
  if (name === "node") return [findOnPath(name, env) ?? process.execPath, ...args];
  return [installed(name === "python" ? [name, "python3"] : [name], env), ...args];
}

function installed(names: string[], env: Env): string {
  const suffix = process.platform === "win32" ? ".exe" : "";
  const found = names.map((name) => findOnPath(name + suffix, env)).find(Boolean);
  if (found) return found;
  throw new TrialError("judge", `the judge script needs ${names[0]}, which is not on PATH`);
}
