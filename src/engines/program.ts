import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, join, resolve, sep } from "node:path";
import { oneLine } from "../input/printable.js";
import { UsageError } from "../input/problems.js";
import type { CliDescription } from "./description.js";
import type { Variables } from "./settings.js";
import { readUserJson } from "./user-files.js";

export interface Program {
  file: string;
  version: string | undefined;
  /** What a sandbox must show for it to start. */
  install: string[];
}

const VERSION = /\d+\.\d+\.\d+(?:-[\w.-]+)?/;
const VERSION_TIMEOUT_MS = 30_000;

export function findOnPath(commands: string[], env: Variables): string | undefined {
  const extensions = process.platform === "win32" ? (env.PATHEXT ?? ".EXE;.CMD").split(";") : [""];
  return (env.PATH ?? env.Path ?? "")
    .split(delimiter)
    .filter(Boolean)
    .flatMap((dir) => commands.flatMap((command) => extensions.map((extension) => resolve(dir, command + extension))))
    .find(isExecutable);
}

export async function findProgram({ commands, npmPackage }: CliDescription, env: Variables): Promise<Program> {
  const file = findOnPath(commands, env);
  if (!file)
    throw new UsageError(`${commands[0]} is not installed, or not on PATH. Install it: npm install -g ${npmPackage}`);
  const real = realpathSync(file);
  const modules = real.indexOf(`${sep}node_modules${sep}`);
  const node = findOnPath(["node"], env);
  return {
    file,
    version: packageVersion(real, npmPackage) ?? (await askVersion(file, env)),
    install: [
      ...new Set([
        // A package's native binary and dependencies are its neighbours.
        modules === -1 ? real : join(real.slice(0, modules), "node_modules"),
        // The link to it, which a folder that is shown may already hold.
        ...(modules !== -1 && file.startsWith(real.slice(0, modules + 1)) ? [dirname(file)] : [file]),
        ...(node ? [node] : []),
        process.execPath,
      ]),
    ],
  };
}

/** Some CLIs take seconds to print their version, which their package states. */
function packageVersion(real: string, npmPackage: string): string | undefined {
  const folder = join(sep, "node_modules", npmPackage, sep);
  const at = real.lastIndexOf(folder);
  if (at === -1) return undefined;
  return VERSION.exec(String(readUserJson(join(real.slice(0, at), folder, "package.json")).version))?.[0];
}

async function askVersion(file: string, env: Variables): Promise<string | undefined> {
  const { execa } = await import("execa");
  const result = await execa(file, ["--version"], {
    env,
    extendEnv: false,
    stdin: "ignore",
    reject: false,
    timeout: VERSION_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  if (result.exitCode === undefined && !result.timedOut) {
    throw new UsageError(`${file} does not start: ${oneLine(result.stderr || (result.shortMessage ?? ""), 300)}`);
  }
  return result.failed ? undefined : VERSION.exec(result.stdout)?.[0];
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
