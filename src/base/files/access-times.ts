import { lstatSync, readFileSync, rmSync, type Stats, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tryTo } from "./try-to.js";

/** Any system that keeps access times at all updates one that is older than the file's last change. */
const LONG_AGO = new Date("2000-01-01");

/**
 * With no tracer, a file's access time still shows whether anything read it. Returns a function that lists the `paths`
 * that may have been read since, or nothing if this file system keeps no such times.
 */
export function watchAccess(dir: string, paths: string[]): (() => string[]) | undefined {
  if (!keepsAccessTimes(dir)) return undefined;
  const before = paths.map((path) => ({ path, stats: backdate(join(dir, path)) }));
  return () =>
    before.flatMap(({ path, stats }) => {
      const now = tryTo(() => lstatSync(join(dir, path)));
      const isUntouched = now !== undefined && now.ino === stats?.ino && now.atimeMs === stats.atimeMs;
      return isUntouched || now?.isDirectory() ? [] : path;
    });
}

function backdate(file: string): Stats | undefined {
  return tryTo(() => {
    const stats = lstatSync(file);
    if (!stats.isFile()) return undefined;
    utimesSync(file, LONG_AGO, stats.mtimeMs / 1000);
    return lstatSync(file);
  });
}

function keepsAccessTimes(dir: string): boolean {
  const probe = join(dir, `.skill-up-probe-${process.pid}`);
  try {
    writeFileSync(probe, "x", { flag: "wx" });
    const before = backdate(probe);
    readFileSync(probe);
    return lstatSync(probe).atimeMs !== before?.atimeMs;
  } catch {
    return false;
  } finally {
    rmSync(probe, { force: true });
  }
}
