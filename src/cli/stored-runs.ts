import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { printable } from "../input/printable.js";
import { messageOf, UsageError } from "../input/problems.js";
import { defaultOutputDir, listRunDirs } from "../results/runs.js";

/** Where `run [path]` keeps its runs. `path` may also be that folder itself. */
export async function findOutputDir(path: string | undefined, outputDir: string | undefined): Promise<string> {
  if (outputDir !== undefined) return resolve(outputDir);
  if (path !== undefined && listRunDirs(path).length > 0) return resolve(path);
  return defaultOutputDir("TODO");
}

export function warnOfRun(message: string): void {
  process.stderr.write(`warning: left out: ${printable(message)}\n`);
}

/** To stdout, or to `file`, which must be none of `inputs` under any name. */
export function writeOutput(text: string, file: string | undefined, inputs: string[]): void {
  if (file === undefined) return void process.stdout.write(text);
  try {
    const target = identity(file);
    if (target && inputs.some((input) => identity(input) === target)) throw new Error("it is one of the inputs");
    mkdirSync(dirname(resolve(file)), { recursive: true });
    writeFileSync(file, stripVTControlCharacters(text));
  } catch (error) {
    throw new UsageError(`Cannot write --output ${file}: ${messageOf(error)}`);
  }
  process.stderr.write(`Wrote ${printable(file)}\n`);
}

function identity(file: string): string | undefined {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}
