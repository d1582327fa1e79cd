import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf, shortPath, UsageError } from "../errors/problems.js";
import type { RunResult, StoredRun } from "../results/types.js";
import { readRun } from "./read.js";
import { listRunDirs } from "./runs.js";

type Warn = (message: string) => void;

/** Reads one run at a time, since all of them may not fit in memory. An unreadable one is named and passed over. */
export function* readRuns(dirs: { dir: string }[], warn: Warn): Generator<StoredRun> {
  for (const { dir } of dirs) {
    try {
      yield readRun(dir);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      warn(existsSync(join(dir, "result.json")) ? messageOf(error) : `${shortPath(dir)} has no result.json`);
    }
  }
}

export function requireRunDirs(outputDir: string): ReturnType<typeof listRunDirs> {
  const dirs = listRunDirs(outputDir);
  if (dirs.length > 0) return dirs;
  throw new UsageError(
    `No runs in ${shortPath(outputDir)}. Make one with \`skill-up run\`, or name their folder with --output-dir.`,
  );
}

/** The complete run of the same kind before the latest, and the latest. */
export function latestPair(outputDir: string, warn: Warn): [StoredRun, StoredRun] {
  const [newest, ...earlier] = requireRunDirs(outputDir).toReversed();
  // Never passed over: a gate on the two runs before it would pass a run that was killed.
  const latest = readRun(newest?.dir ?? outputDir);
  const kind = kindOf(latest.result);
  for (const run of readRuns(earlier, warn)) {
    if (!run.result.partial && !run.result.shard && kindOf(run.result) === kind) return [run, latest];
  }
  throw new UsageError(
    `${shortPath(latest.dir)} has no complete ${kind} before it. Run the suite again, or name two runs to compare.`,
  );
}

/** Several skills may share a folder of runs. */
function kindOf({ scripted, kind, skill_name }: RunResult): string {
  return `${scripted ? "scripted" : "live"}${kind === "eval" ? "" : ` ${kind}`} run of ${skill_name}`;
}
