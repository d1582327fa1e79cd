import { once } from "node:events";
import { existsSync, type FSWatcher, readdirSync, watch } from "node:fs";
import { join, resolve } from "node:path";
import { pause } from "../execute/deadline.js";
import type { Target } from "../plan/job.js";
import { skillRootOf } from "../suite/skill.js";

/** An editor's save is several events. */
const SETTLE_MS = 150;
/** Tools' own files, and editors' scratch files. */
const IGNORED = /^(\.git|node_modules|__pycache__|4913|\.#.*|.*(~|\.sw.))$/;

interface Watcher {
  /** Adds what loaded suites turn out to depend on. */
  follow(targets: Target[]): void;
  /** Resolves once something has changed since it last did, or when the signal aborts. */
  changed(signal: AbortSignal): Promise<void>;
  close(): void;
}

/** Watches folders, not files: most editors save by replacing the file. */
export function watchSuites(files: string[], outputDir: string | undefined): Watcher {
  const roots = new Set(files.map(skillRootOf));
  const outputDirs = new Set(outputDir === undefined ? [] : [resolve(outputDir)]);
  const watchers = new Map<string, FSWatcher>();
  let dirty = new AbortController();
  const ignored = (dir: string, name: string): boolean =>
    IGNORED.test(name) || outputDirs.has(join(dir, name)) || (outputDirs.has(dir) && name.startsWith("iteration-"));
  const visit = (dir: string): void => {
    if (watchers.has(dir) || !existsSync(dir)) return;
    const watcher = watch(dir, (_event, name) => ignored(dir, name ?? "") || dirty.abort());
    watchers.set(
      dir,
      watcher.on("error", () => dirty.abort()),
    );
    for (const entry of readdirSync(dir, { withFileTypes: true })) {
      if (entry.isDirectory() && !ignored(dir, entry.name)) visit(join(dir, entry.name));
    }
  };
  const close = (): void => {
    for (const watcher of watchers.values()) watcher.close();
    watchers.clear();
  };
  roots.forEach(visit);
  return {
    close,
    follow: (targets) => {
      for (const target of targets) outputDirs.add(target.outputDir);
      for (const { path } of targets.flatMap(({ suite }) => suite.skills)) roots.add(path);
      roots.forEach(visit);
    },
    changed: async (signal) => {
      const either = AbortSignal.any([signal, dirty.signal]);
      if (!either.aborted) await once(either, "abort");
      await pause(SETTLE_MS, signal);
      dirty = new AbortController();
      // Folders may have come or gone.
      close();
      roots.forEach(visit);
    },
  };
}
