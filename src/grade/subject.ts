import { createDocumentReader } from "../base/documents/reader.js";
import { storedPath } from "../base/files/stored-path.js";
import { trialPath } from "../store/paths.js";
import type { Subject } from "./checks/finding.js";
import type { GradeInput } from "./types.js";

type Source = Pick<GradeInput, "conduct" | "workspace" | "installed" | "redactor" | "trialDir" | "signal"> &
  Partial<Pick<GradeInput, "changes" | "skillRoot">>;

/** While the agent works there are no `changes` yet, and only a golden file needs the `skillRoot`. */
export function buildSubject({
  conduct,
  workspace,
  installed,
  changes,
  redactor,
  trialDir,
  skillRoot = "",
  signal,
}: Source): Subject {
  const inside = (path: string): string => storedPath(workspace.dir, path);
  return {
    conduct,
    dir: workspace.dir,
    seenAt: workspace.paths.inside(workspace.dir),
    skillRoot,
    changes: changes?.files ?? [],
    unlistedFolder: changes?.unlistedFolder,
    earlier: changes?.earlier,
    rawTrace: trialPath(trialDir, "agentLogs", "stdout.jsonl"),
    skills: installed.map(({ source, dir }) => ({
      names: [source.name, ...source.names],
      dir: inside(dir),
      source: source.path,
    })),
    installed: workspace.placed.flatMap(({ path, kind }) => (kind === "parent" ? [] : inside(path))),
    packages: workspace.prepared?.packages,
    readDocument: createDocumentReader(signal),
    redactor,
  };
}
