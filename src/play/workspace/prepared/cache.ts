import { mkdirSync, mkdtempSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type * as Lockfile from "proper-lockfile";
import * as z from "zod";
import { errorCode } from "../../../base/errors/problems.js";
import { listNames } from "../../../base/files/folder.js";
import { tryTo } from "../../../base/files/try-to.js";
import { loadLibrary } from "../../../base/libraries/on-demand.js";
import { groupBy } from "../../../store/results/group-by.js";
import { readStoredFile } from "../../../store/stored-file.js";
import { writeJson } from "../../../store/write.js";
import { removeLargeTree } from "../place.js";
import { watchPath } from "../process/watchdog.js";
import type { Entry, Prepared } from "../types.js";
import { locatePreparedCache } from "./location.js";
import { copyTree, findPackageFolders, listTree, readTree, stampTree } from "./tree.js";

/** Part of every key too, so releases with different formats can use one cache side by side. */
export const PREPARED_FORMAT = 1;
const DAY_MS = 24 * 60 * 60 * 1000;
/** An entry that was not used for this long goes when another is made. */
const KEPT_MS = 14 * DAY_MS;
/** Of the top-level folders that could be shared, the smallest are copied all the same, up to this many files. */
const COPIED_ENTRIES = 1000;
const LOCK = { staleMs: 10_000, pollMs: 100 };
/** In the entry of a fetched repository. */
export const ORIGIN_FILE = "origin.json";
const originSchema = z.object({ format_version: z.literal(1), url: z.string() });
const KEY = /^[0-9a-f]{32}(?=\.|$)/;

const recordSchema = z.object({
  format_version: z.literal(PREPARED_FORMAT),
  skill: z.string(),
  /** The workspace's path, as the steps saw it. */
  workspace: z.string(),
  mentions: z.array(z.string()),
  packages: z.array(z.string()),
  digest: z.string(),
  stamp: z.string(),
});

/**
 * Keeps the workspace `dir`, which the steps saw at `seenAt`. Nothing may still be running in it. `project` has the
 * top-level names that were there before the steps.
 */
export type Keep = (dir: string, seenAt: string, project: string[]) => Promise<void>;

interface Order {
  key: string;
  /** Its root, for `prune` to show. */
  skill: string;
  signal: AbortSignal;
  /** Called only if the cache has no whole entry. */
  make(log: string, keep: Keep): Promise<void>;
  onWait(): void;
}

/** The cache's entry for a key. One process makes it, and the others wait. */
export function obtainPrepared(order: Order): Promise<Prepared> {
  return holdEntry(order, async (dir) => (await readEntry(dir, order.signal)) ?? makeEntry(dir, order));
}

/** Has `fill` make or read the entry's folder, while no other process does. `prune` then leaves it to this command. */
export async function holdEntry<T>(
  { key, signal, onWait }: Pick<Order, "key" | "signal" | "onWait">,
  fill: (dir: string) => Promise<T>,
): Promise<T> {
  const root = locatePreparedCache();
  const dir = join(root, key);
  mkdirSync(root, { recursive: true, mode: 0o700 });
  let unlock = await tryLock(dir);
  if (!unlock) onWait();
  while (!unlock) {
    await sleep(LOCK.pollMs);
    signal.throwIfAborted();
    unlock = await tryLock(dir);
  }
  try {
    const filled = await fill(dir);
    markUsed(dir);
    return filled;
  } finally {
    await unlock();
  }
}

async function tryLock(dir: string): Promise<(() => Promise<void>) | undefined> {
  try {
    const options = { realpath: false, stale: LOCK.staleMs, onCompromised: () => {} };
    const unlock = await loadLibrary<typeof Lockfile>("proper-lockfile").lock(dir, options);
    // Unlocking fails only if the lock went stale and another process took it.
    return () => unlock().catch(() => {});
  } catch (error) {
    if (errorCode(error) === "ELOCKED") return undefined;
    throw error;
  }
}

function readRecord(dir: string): z.infer<typeof recordSchema> | undefined {
  return tryTo(() => readStoredFile(join(dir, "entry.json"), recordSchema, "prepared workspace"));
}

async function listParts(dir: string, signal: AbortSignal): Promise<{ copied: Entry[]; shared: Entry[] }> {
  return { copied: await listTree(join(dir, "copied"), signal), shared: await listTree(join(dir, "shared"), signal) };
}

/** Gives nothing for an entry that is missing, or that is no longer as it was made. */
async function readEntry(dir: string, signal: AbortSignal): Promise<Prepared | undefined> {
  const record = readRecord(dir);
  const parts = record && (await listParts(dir, signal).catch(() => undefined));
  signal.throwIfAborted();
  if (!record || !parts) return undefined;
  const all = [...parts.copied, ...parts.shared];
  if (stampTree(all) !== record.stamp) return undefined;
  return {
    ...parts,
    sharedDir: join(dir, "shared"),
    entries: new Map(all.map((entry) => [entry.path, entry])),
    seenAt: record.workspace,
    mentions: new Set(record.mentions),
    packages: record.packages,
    digest: record.digest,
    madeAt: readTime(join(dir, "entry.json")),
  };
}

/** An entry gets its name by one rename, so a kill leaves a whole one or none. */
async function makeEntry(dir: string, { skill, signal, make }: Order): Promise<Prepared> {
  await prunePrepared({ unusedMs: KEPT_MS, dryRun: false });
  const log = `${dir}.log`;
  writeFileSync(log, "", { mode: 0o600 });
  await make(log, async (workspace, seenAt, project) => {
    const draft = mkdtempSync(`${dir}.draft-`);
    const unwatch = watchPath(draft);
    try {
      // A copy, since package managers leave hard links to their own stores.
      for (const [name, entries] of Object.entries(splitTree(await listTree(workspace, signal), project))) {
        mkdirSync(join(draft, name));
        await copyTree(entries, join(draft, name), signal);
      }
      const { copied, shared } = await listParts(draft, signal);
      const all = [...copied, ...shared];
      const facts = { skill, workspace: seenAt, ...(await readTree(all, seenAt, signal)), stamp: stampTree(all) };
      writeJson(join(draft, "entry.json"), { format_version: PREPARED_FORMAT, ...facts });
      // If this process was suspended and lost its lock, another may have made the entry, and be using it.
      if (await readEntry(dir, signal)) return;
      await removeLargeTree(dir);
      renameSync(draft, dir);
    } finally {
      await removeLargeTree(draft);
      unwatch();
    }
  });
  const made = await readEntry(dir, signal);
  if (!made) throw new Error(`${dir} changed as soon as it was made`);
  return made;
}

/** In an overlay, `git mv` cannot move a shared folder. So the project's own are copied, unless they hold packages. */
function splitTree(entries: Entry[], project: string[]): { copied: Entry[]; shared: Entry[] } {
  const tops = groupBy(entries, ({ path }) => path.split("/", 1).join());
  const own = tops.filter(([name, below]) => project.includes(name) && findPackageFolders(below).length === 0);
  const smallestFirst = tops.flatMap((top) => (own.includes(top) ? [] : [top[1]])).sort((a, b) => a.length - b.length);
  let room = COPIED_ENTRIES;
  const count = smallestFirst.filter(({ length }) => {
    room -= length;
    return room >= 0;
  }).length;
  const copied = [...own.map(([, below]) => below), ...smallestFirst.slice(0, count)];
  return { copied: copied.flat(), shared: smallestFirst.slice(count).flat() };
}

/** Each process that uses an entry leaves a file `PID@HOST`. The folder's time is that of the last use. */
function markUsed(dir: string): void {
  const users = join(dir, "users");
  const own = `${process.pid}@${encodeURIComponent(hostname())}`;
  mkdirSync(users, { recursive: true });
  for (const name of listNames(users)) if (name === own || !isAlive(users, name)) rmSync(join(users, name));
  writeFileSync(join(users, own), "");
}

function isAlive(users: string, name: string): boolean {
  const [pid, host] = name.split("@");
  // Another machine's process cannot be asked, and signal 0 only asks.
  if (host !== encodeURIComponent(hostname())) return Date.now() - readTime(join(users, name)) < DAY_MS;
  return tryTo(() => process.kill(Number(pid), 0)) === true;
}

function readTime(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

interface Pruned {
  dir: string;
  /** Of a prepared workspace, and of a fetched repository. What a failed or killed run left may have neither. */
  skill: string | undefined;
  url: string | undefined;
}

/** Deletes the entries that were last used more than `unusedMs` ago, but none that a running command uses. */
export async function prunePrepared(options: { unusedMs: number; dryRun: boolean }): Promise<{
  pruned: Pruned[];
  total: number;
}> {
  const root = locatePreparedCache();
  const names = listNames(root).filter((name) => KEY.test(name) && !name.endsWith(".lock"));
  const groups = groupBy(names, (name) => name.slice(0, 32));
  const pruned: Pruned[] = [];
  for (const [key, group] of groups) {
    const dir = join(root, key);
    const users = join(dir, "users");
    const unlock = await tryLock(dir);
    if (!unlock) continue;
    try {
      const lastUse = Math.max(readTime(users), readTime(`${dir}.log`));
      const isRecent = options.unusedMs > 0 && Date.now() - lastUse < options.unusedMs;
      if (isRecent || listNames(users).some((name) => isAlive(users, name))) continue;
      pruned.push({
        dir,
        skill: readRecord(dir)?.skill,
        url: tryTo(() => readStoredFile(join(dir, ORIGIN_FILE), originSchema, "fetched repository").url),
      });
      if (!options.dryRun) for (const name of group) await removeLargeTree(join(root, name));
    } finally {
      await unlock();
    }
  }
  return { pruned, total: groups.length };
}
