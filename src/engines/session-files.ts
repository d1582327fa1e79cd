import { lstatSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { writeContent } from "../store/write.js";
import type { SessionContext } from "./types.js";

/** Copies a CLI's own logs of a session to its raw files, without secrets. */
export function keepSessionFiles(files: string[], { outputDir, workspace }: SessionContext): void {
  // The agent can write to that folder, and a link could lead to any file.
  for (const file of files.filter(
    (path) => path.endsWith(".jsonl") && lstatSync(path, { throwIfNoEntry: false })?.isFile(),
  )) {
    writeContent(join(outputDir, basename(file)), workspace.redactor.bytes(readFileSync(file)));
  }
}
