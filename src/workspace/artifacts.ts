import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { confine } from "../files/confine.js";
import type { Redactor } from "../secrets/redactor.js";
import { formatLimit, LIMITS } from "./limits.js";
import { makeParents } from "./place.js";
import type { Entry, Workspace } from "./types.js";
import { readRegularFile, walk } from "./walk.js";

const MAX_WARNINGS = 10;

/** Copies the files that match, with their paths and without secrets. Returns warnings. */
export async function collectArtifacts(
  workspace: Workspace,
  globs: string[],
  destination: string,
  redactor: Redactor,
): Promise<string[]> {
  const warnings: string[] = [];
  let room = LIMITS.artifactsBytes;
  for (const { path } of await findFiles(workspace, globs)) {
    const content = readWorkspaceFile(workspace, path, Math.min(room, LIMITS.artifactBytes));
    if (typeof content === "string") {
      warnings.push(redactor.text(`collect_artifacts: "${path}" was left out, as it ${content}`));
      continue;
    }
    const file = join(destination, redactor.text(path).replaceAll("*", "_"));
    makeParents(file);
    writeFileSync(file, redactor.bytes(content));
    room -= content.length;
  }
  const more = warnings.splice(MAX_WARNINGS).length;
  return more > 0 ? [...warnings, `collect_artifacts: ${more} more were left out`] : warnings;
}

/** What matches and is no folder. Links to folders are not entered. */
export async function findFiles(workspace: Workspace, globs: string[]): Promise<Entry[]> {
  if (globs.length === 0) return [];
  const { default: picomatch } = await import("picomatch");
  const matches = picomatch(globs, { dot: true, nonegate: true });
  const found: Entry[] = [];
  for await (const entry of walk(workspace.dir))
    if (!entry.stats.isDirectory() && matches(entry.path)) found.push(entry);
  return found;
}

/** A file's content, or why it cannot be had, in words that follow "it". */
export function readWorkspaceFile(workspace: Workspace, path: string, maxBytes: number): Buffer | string {
  const file = confine(workspace.dir, path);
  if (file === undefined) return "leads outside the workspace";
  return readRegularFile(file, maxBytes) ?? `is not a readable file of at most ${formatLimit(maxBytes)}`;
}
