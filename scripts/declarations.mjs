import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { promisify } from "node:util";

const TSC = join(import.meta.dirname, "../node_modules/typescript/bin/tsc");
const tsc = (...args) => promisify(execFile)(process.execPath, [TSC, ...args]);

/** Writes the .d.ts files of `entries`, which are in src/, and of the modules whose types they name. */
export async function writeDeclarations(entries, outDir) {
  const all = realpathSync(mkdtempSync(join(tmpdir(), "skill-up-types-")));
  try {
    await tsc("--declaration", "--emitDeclarationOnly", "--noCheck", "--rootDir", "src", "--outDir", all);
    const roots = entries.map((entry) => join(all, relative("src", entry).replace(/\.ts$/, ".d.ts")));
    const { stdout } = await tsc("--ignoreConfig", "--listFilesOnly", "--noLib", ...roots);
    for (const file of stdout.trim().split(/\r?\n/)) cpSync(file, join(outDir, relative(all, file)));
  } finally {
    rmSync(all, { recursive: true });
  }
}
