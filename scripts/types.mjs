// Writes dist/types: the declarations of the public entry points, and of nothing that they do not name.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";

const TSC = join(import.meta.dirname, "../node_modules/typescript/bin/tsc");
const tsc = (...args) => execFileSync(process.execPath, [TSC, ...args], { encoding: "utf8" });

const all = mkdtempSync(join(tmpdir(), "skill-up-types-"));
