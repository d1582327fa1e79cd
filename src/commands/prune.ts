import { dirname, join, resolve } from "node:path";
import { readErrorMessage, shortPath, UsageError } from "../base/errors/problems.js";
import { readPathKind } from "../base/files/text-file.js";
import { findReuse } from "../plan/reuse.js";
import { listWrittenFormats, writeReports } from "../report/write.js";
import { caseKey, type RunFolder, readableRuns } from "../store/manifest.js";
import { liveOwner } from "../store/owner.js";
import { readRun } from "../store/read.js";
import { groupBy } from "../store/results/group-by.js";
import { listRunDirs, listRunHomes, OVERVIEW_DIR } from "../store/runs.js";
import { findSummaryDir, readCommandResults, readSummary } from "../store/summary.js";
import { ancestors } from "../suite/skill.js";
import { rewriteReports } from "./overview.js";

/** The runs of an output folder that may go. One with no readable plan is never among them. `tops` have overviews. */
export function listPrunable(
  outputDir: string,
  keep: number,
  warn: (message: string) => void,
): { prunable: string[]; total: number; tops: string[] } {
  if (readPathKind(outputDir) !== "folder")
    throw new UsageError(`${shortPath(outputDir)} is no folder.`, "Give an output folder.");
  const inside = listRunHomes(resolve(outputDir));
  // By default, the overview of a folder of skills lies where the command was started, and its runs beside each skill.
  const above = [resolve("."), ...ancestors(resolve(outputDir))].map((dir) => join(dir, OVERVIEW_DIR));
  const tops = [...new Set([...inside, ...above])].filter(findSummaryDir);
  const listed = tops.flatMap(listShown);
  const beside = findSummaryDir(outputDir) ? listShown(outputDir).map((dir) => dirname(dir)) : [];
  const runs = [...new Set([...inside, ...beside])].flatMap((home) => [...readableRuns(home, warn)]);
  const needed = groupBy(runs, nameSeries).flatMap(([, series]) => [
    ...series.slice(0, keep).map(({ dir }) => dir),
    ...listReusable(series),
  ]);
  const kept = new Set([...listed, ...needed]);
  const prunable = runs.map(({ dir }) => dir).filter((dir) => !kept.has(dir) && liveOwner(dir) === undefined);
  return { prunable, total: runs.length, tops };
}

/** Writes the pages again that may link to the runs that were deleted: those of the runs beside them, and the overviews. */
export async function relinkPages(deleted: string[], tops: string[], warn: (message: string) => void): Promise<void> {
  const homes = new Set(deleted.map((dir) => dirname(dir)));
  const overviews = tops.filter((top) => listShown(top).some((dir) => homes.has(dirname(dir))));
  const rewrite = async (dir: string, write: () => Promise<unknown>): Promise<void> => {
    if (!listWrittenFormats(dir).includes("html") || liveOwner(dir) !== undefined) return;
    await write().catch((error) =>
      warn(`The pages in ${shortPath(dir)} stay as they were: ${readErrorMessage(error)}`),
    );
  };
  for (const { dir } of [...homes].flatMap(listRunDirs)) {
    const top = overviews.find((one) => listShown(one).some((shown) => dirname(shown) === dirname(dir)));
    const nav = top && listWrittenFormats(top).includes("html") ? top : undefined;
    await rewrite(dir, async () => writeReports(readRun(dir), ["html"], dir, nav));
  }
  for (const top of overviews) await rewrite(top, async () => rewriteReports(readCommandResults(top), ["html"], top));
}

function listShown(top: string): string[] {
  return readSummary(top).runs.map(({ dir }) => resolve(top, dir));
}

/** A series is one suite's runs on one engine and model. Free replays must not push its live runs out. */
function nameSeries({ dir, manifest: { info, suite } }: RunFolder): string {
  const { kind, skill_name, engine_name, model_name, effort, scripted } = info;
  return JSON.stringify([dirname(dir), kind, skill_name, suite, engine_name, model_name, effort, scripted]);
}

/** Where `--changed` would find each case's trials, were the case run again as it was last. `series` is newest first. */
function listReusable(series: RunFolder[]): string[] {
  const seen = new Set<string>();
  return series.flatMap(({ manifest }) => {
    const cases = manifest.cases.filter((entry) => !seen.has(caseKey(entry)));
    if (cases.length === 0) return [];
    for (const entry of cases) seen.add(caseKey(entry));
    const { reusable, regradable } = findReuse({ ...manifest, cases }, series, () => {});
    return [...reusable.values(), ...regradable.values()].map(({ runDir }) => runDir);
  });
}
