import { shortPath, UsageError } from "../errors/problems.js";
import { storedPath } from "../files/stored-path.js";
import type { RunInfo } from "../results/types.js";
import { hasManifest, type RunFolder, readRunFolder } from "../store/manifest.js";
import { listRunDirs } from "../store/runs.js";
import type { Target } from "./job.js";

/** The stored runs of a suite, newest first, each read when it is asked for. */
export function* earlierRuns({ suite, outputDir, trigger }: Target): Generator<RunFolder> {
  const kind: RunInfo["kind"] = trigger ? "trigger" : "eval";
  for (const { dir } of listRunDirs(outputDir).reverse()) {
    if (!hasManifest(dir)) continue;
    const folder = readRunFolder(dir);
    const { info, suite: file } = folder.manifest;
    if (info.kind === kind && info.skill_name === suite.skillName && file === storedPath(suite.root, suite.file))
      yield folder;
  }
}

export function latestRun(target: Target): RunFolder | undefined {
  return earlierRuns(target).next().value;
}

export function requireLatestRun(target: Target, flag: string): RunFolder {
  const last = latestRun(target);
  if (last) return last;
  throw new UsageError(`--${flag}: ${shortPath(target.outputDir)} holds no run of ${target.suite.skillName} yet.`);
}
