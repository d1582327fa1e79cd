import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { shortPath, UsageError } from "../errors/problems.js";
import { planChanges } from "../plan/resume.js";
import { carryOver, storedTrials } from "../plan/reuse.js";
import type { ReportFormat } from "../results/formats.js";
import type { StoredRun } from "../results/types.js";
import { type Manifest, plannedTrials, type RunFolder, readRunFolder } from "../store/manifest.js";
import { readRun } from "../store/read.js";
import { createRunFolder, writeResult } from "../store/store.js";
import { listOf } from "../text/printable.js";

/** Joins all the shards of one run into a new run in `outputDir`. */
export function mergeShards(dirs: string[], outputDir: string): { run: StoredRun; formats: ReportFormat[] } {
  const shards = dirs.map((dir) => readRunFolder(resolve(dir)));
  const [first] = shards as [RunFolder];
  for (const shard of shards) requireSameRun(first, shard);
  requireEachOnce(shards);

  const start_time = shards.map(({ manifest }) => manifest.info.start_time).sort()[0] as string;
  const whole = unsharded(first.manifest);
  const stop_reason = shards.find(({ manifest }) => manifest.stop_reason)?.manifest.stop_reason;
  const plan = { ...whole, info: { ...whole.info, start_time }, stop_reason };
  const folder = createRunFolder(resolve(outputDir), plan, resolve(first.dir, first.manifest.root));
  const inOrder = shards.toSorted((a, b) => indexOf(a) - indexOf(b));
  let slotsBefore = 0;
  for (const { dir, manifest } of inOrder) {
    for (const stored of storedTrials(dir, plannedTrials(manifest))) {
      carryOver(stored, folder.dir, stored.planned, { slot: stored.result.slot && stored.result.slot + slotsBefore });
    }
    slotsBefore += manifest.info.parallelism ?? 1;
  }
  return { run: writeResult(folder, shards.flatMap(endTime).sort().at(-1)), formats: plan.formats };
}

function unsharded({ info, choices, ...rest }: Manifest): Manifest {
  return {
    ...rest,
    info: { ...info, shard: undefined },
    choices: { ...choices, shard: undefined },
    assigned: undefined,
  };
}

function requireSameRun(first: RunFolder, { dir, manifest }: RunFolder): void {
  if (!manifest.info.shard) throw new UsageError(`${shortPath(dir)} is not a shard: it was run without --shard.`);
  const [ours, theirs] = [first.manifest.info, manifest.info];
  const changes = [
    ...(ours.skill_name === theirs.skill_name ? [] : [`it tests ${theirs.skill_name}, not ${ours.skill_name}`]),
    ...(ours.shard?.count === theirs.shard?.count
      ? []
      : [`it is one of ${theirs.shard?.count} shards, not of ${ours.shard?.count}`]),
    ...planChanges(unsharded(first.manifest), unsharded(manifest)),
  ];
  if (changes.length > 0) {
    throw new UsageError(
      `${shortPath(dir)} is from another suite or run than ${shortPath(first.dir)}: ${changes.join("; ")}.`,
    );
  }
}

function requireEachOnce(shards: RunFolder[]): void {
  const [{ manifest }] = shards as [RunFolder];
  const count = manifest.info.shard?.count ?? 0;
  for (let index = 1; index <= count; index++) {
    const given = shards.filter((shard) => indexOf(shard) === index).map(({ dir }) => shortPath(dir));
    if (given.length > 1) throw new UsageError(`Shard ${index}/${count} is given twice: ${given.join(" and ")}.`);
  }
  const indexes = Array.from({ length: count }, (_, index) => index + 1);
  const missing = indexes.filter((index) => !shards.some((shard) => indexOf(shard) === index));
  if (missing.length > 0)
    throw new UsageError(`A shard is missing: ${listOf(missing.map((index) => `${index}/${count}`))}.`);
  const assigned = shards.flatMap((shard) => shard.manifest.assigned ?? []);
  const planned = plannedTrials(unsharded(manifest)).length;
  if (assigned.length !== planned || new Set(assigned).size !== planned) {
    throw new UsageError(
      "The shards split the trials in different ways. Give every shard the same --timings file, or none.",
    );
  }
}

function indexOf({ manifest }: RunFolder): number {
  return manifest.info.shard?.index ?? 0;
}

/** A shard that was killed has none. */
function endTime({ dir }: RunFolder): string[] {
  const file = join(dir, "result.json");
  return existsSync(file) ? [readRun(file).result.end_time] : [];
}
