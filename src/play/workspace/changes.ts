import { readlinkSync, type Stats } from "node:fs";
import { findImageType } from "../../base/documents/image-types.js";
import { tryTo } from "../../base/files/try-to.js";
import type { Redactor } from "../../base/secrets/redactor.js";
import { trialPath } from "../../store/paths.js";
import type { FileChange } from "../../store/results/types.js";
import { writeContent } from "../../store/write.js";
import { hasOpenJudge } from "../../suite/case-rules.js";
import { filterNamed } from "../../suite/named-files.js";
import type { Case } from "../../suite/types.js";
import { LIMITS } from "./limits.js";
import { findUnlistedFolder, listWorkspace, mayBeUnlisted } from "./listing.js";
import { stampRepositories } from "./repositories.js";
import { findSecretPdfs } from "./secret-pdfs.js";
import { storeChanges, storeLayout } from "./stored-changes.js";
import type { Changes, Difference, Entry, Listing, Snapshot, Version, Workspace } from "./types.js";
import { readRegularFile } from "./walk.js";

export async function takeSnapshot(workspace: Workspace): Promise<Snapshot> {
  const { dir, prepared } = workspace;
  const listing = await listWorkspace(workspace);
  const files = new Map<string, Version>();
  let room = LIMITS.diffBytes;
  for (const entry of listing.files.values()) {
    const original = prepared?.entries.get(entry.path);
    if (original && isCopyOf(original.stats, entry.stats)) {
      files.set(entry.path, { path: entry.path, file: entry.file, stats: entry.stats, content: undefined, original });
      continue;
    }
    // Installed packages would use up the room, and agents seldom edit them.
    const content = entry.path.includes("node_modules/") ? undefined : readContent(entry, room);
    room -= content?.length ?? 0;
    files.set(entry.path, { ...entry, content });
  }
  return { ...listing, files, gitStamp: stampRepositories(dir, listing.repositories), takenAt: Date.now() };
}

interface Comparison extends Omit<Changes, "files"> {
  end: Listing;
  /** In the order of their paths. */
  all: Difference[];
  /** Those that are shown and stored, the more important first. */
  kept: Difference[];
}

/** Finds what differs from the snapshot. */
export async function compareWorkspace(workspace: Workspace, start: Snapshot, testCase: Case): Promise<Comparison> {
  const end = await listWorkspace(workspace);
  const differences: Difference[] = [];
  for (const [path, entry] of end.files) {
    const before = start.files.get(path);
    if (before ? !isUnchanged(before, entry) : !mayBeUnlisted(path, start))
      differences.push({ path, before, after: { ...entry, content: undefined } });
  }
  for (const [path, before] of start.files)
    if (!end.files.has(path) && !mayBeUnlisted(path, end)) differences.push({ path, before, after: undefined });

  const engineFiles = new Set(workspace.placed.filter(({ kind }) => kind === "engine").map(({ path }) => path));
  const all = differences.filter(({ before, after }) => !engineFiles.has((after ?? before)?.file ?? ""));
  const kept = await dropIgnored(all, workspace, testCase);
  let room = LIMITS.diffBytes;
  for (const { after } of kept) {
    if (after) after.content = readContent(after, room);
    room -= after?.content?.length ?? 0;
  }
  readOriginals(kept, workspace.prepared?.packages ?? []);
  const dropped = all.length - kept.length;
  const note = dropped > 0 ? `Not shown: ${dropped} new files that .gitignore ignores\n` : "";
  return {
    end,
    all: all.toSorted(byPath),
    kept,
    earlier: new Map(all.flatMap(({ path, before }) => (before?.content ? [[path, before.content]] : []))),
    diff: async () => (await import("./diff.js")).unifiedDiff(kept.toSorted(byPath), workspace.redactor) + note,
  };
}

/** Finds what differs from the snapshot, and stores it in the trial's folder. */
export async function captureChanges(
  workspace: Workspace,
  start: Snapshot,
  testCase: Case,
  trialDir: string,
): Promise<Changes & { gitChanged: boolean }> {
  const { redactor } = workspace;
  const { end, all, kept, earlier, diff } = await compareWorkspace(workspace, start, testCase);
  const secretPdfs = await findSecretPdfs(
    kept.flatMap(({ after }) => after ?? []),
    redactor,
  );
  const storable = kept.filter(({ path }) => !secretPdfs.has(path));
  const stored = storeChanges(storable, trialDir, redactor);
  storeLayout(workspace, { start, end, stored }, trialDir);
  await storeEdits(kept.toSorted(byPath), stored, trialDir, redactor);
  const gitChanged = stampRepositories(workspace.dir, end.repositories) !== start.gitStamp;
  // An agent that only looked may have named a commit, which a judge then looks up.
  const mayBeRead = gitChanged || (end.repositories.length > 0 && hasOpenJudge(testCase));
  // The history of a --workspace is the user's own.
  if (mayBeRead && !workspace.existing)
    (await import("./stored-git.js")).storeRepositories(workspace, end.repositories, start, trialDir);
  const files = all.map(
    ({ path, before, after }): FileChange => ({
      path: redactor.text(path),
      change: after ? (before ? "modified" : "added") : "deleted",
      bytes: after?.stats.size ?? 0,
      stored: !after || stored.has(path),
    }),
  );
  return { files, unlistedFolder: findUnlistedFolder(start, end), earlier, diff, gitChanged };
}

function byPath(a: Difference, b: Difference): number {
  return a.path < b.path ? -1 : 1;
}

/**
 * Many new ignored files, as from `npm install`, would crowd out the agent's own work. Only those that a check names
 * are kept, and they come last.
 */
async function dropIgnored(differences: Difference[], { dir }: Workspace, testCase: Case): Promise<Difference[]> {
  if (differences.length <= LIMITS.storedIgnoredFiles) return [...differences];
  const isIgnored = (await import("./ignored.js")).createIgnoreTest(dir);
  const ignored = new Set(differences.filter(({ path, before }) => !before && isIgnored(path)).map(({ path }) => path));
  if (ignored.size <= LIMITS.storedIgnoredFiles) return [...differences];
  const named = new Set(filterNamed(testCase, [...ignored]));
  return [
    ...differences.filter(({ path }) => !ignored.has(path)),
    ...differences.filter(({ path }) => named.has(path)),
  ];
}

/** A stored file does not show what it was before. A deleted file's content is not kept: it may be the user's own. */
async function storeEdits(
  differences: Difference[],
  stored: Set<string>,
  trialDir: string,
  redactor: Redactor,
): Promise<void> {
  const edits = differences.filter(({ before, after }) => before && after).slice(0, LIMITS.storedDiffs);
  for (const { path, before } of edits) {
    if (findImageType(path) && before?.content && before.stats.isFile() && stored.has(path))
      writeContent(trialPath(trialDir, "before", path), redactor.bytes(before.content));
  }
  if (edits.length > 0)
    writeContent(trialPath(trialDir, "diff"), (await import("./diff.js")).unifiedDiff(edits, redactor));
}

function readContent({ file, stats }: Entry, room: number): Buffer | undefined {
  const limit = Math.min(room, LIMITS.diffFileBytes);
  if (stats.isSymbolicLink()) return tryTo(() => readlinkSync(file, "buffer"));
  return stats.size > limit ? undefined : readRegularFile(file, limit);
}

/** By content where it was kept, since a quick agent can write within one tick of the file system's clock. */
function isUnchanged(before: Version, now: Entry): boolean {
  const same = (key: keyof Stats): boolean => before.stats[key] === now.stats[key];
  if (!same("size") || !same("mode")) return false;
  if (before.original) return (same("ctimeMs") && same("mtimeMs")) || hasSameContent(before.original, now);
  return before.content ? readContent(now, Infinity)?.equals(before.content) === true : same("mtimeMs") && same("ino");
}

/** A copy's time is set to the microsecond. */
function isCopyOf(original: Stats, copy: Stats): boolean {
  return original.size === copy.size && original.mode === copy.mode && Math.abs(original.mtimeMs - copy.mtimeMs) < 0.01;
}

/** A package that the agent installed again is no change. */
function hasSameContent(original: Entry, now: Entry): boolean {
  const [before, after] = [original, now].map((entry) =>
    entry.stats.isFile() ? readRegularFile(entry.file, LIMITS.artifactBytes) : readContent(entry, Infinity),
  );
  return before !== undefined && after?.equals(before) === true;
}

/** Gives each prepared file that changed its earlier content. The project's own come first, while there is room. */
function readOriginals(differences: Difference[], packages: string[]): void {
  const rank = ({ path }: Difference): number => Number(packages.some((folder) => path.startsWith(`${folder}/`)));
  let room = LIMITS.diffBytes;
  for (const { before } of differences.toSorted((a, b) => rank(a) - rank(b))) {
    if (!before?.original) continue;
    before.content = readContent(before.original, room);
    room -= before.content?.length ?? 0;
  }
}
