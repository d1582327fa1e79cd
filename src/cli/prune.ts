import { shortPath, UsageError } from "../base/errors/problems.js";
import { inert } from "../base/text/inert.js";
import { plural } from "../base/text/printable.js";
import { listPrunable, relinkPages } from "../commands/prune.js";
import { prunePrepared } from "../play/workspace/prepared/cache.js";
import { removeFolder } from "../store/write.js";
import type { Action } from "./flags/table.js";

export const performPrune: Action<"prune"> = async (dir, { keep, prepared, dryRun }) => {
  if (dir === undefined && !prepared)
    throw new UsageError(
      "There is nothing to prune.",
      'Give an output folder, or --prepared, as in "skill-up prune my-skill-workspace".',
    );
  const verb = dryRun ? "Would delete" : "Deleted";
  if (dir !== undefined) {
    const warn = (message: string): void => console.error(inert(message));
    const { prunable, total, tops } = listPrunable(dir, keep, warn);
    for (const run of prunable) {
      if (!dryRun) removeFolder(run);
      console.log(inert(`${verb} ${shortPath(run)}`));
    }
    if (!dryRun) await relinkPages(prunable, tops, warn);
    console.log(`${verb} ${prunable.length} of ${plural(total, "run")}.`);
  }
  if (prepared) {
    const { pruned, total } = await prunePrepared({ unusedMs: 0, dryRun: dryRun === true });
    for (const entry of pruned)
      console.log(
        inert(`${verb} ${entry.dir} (${entry.skill ? `for ${shortPath(entry.skill)}` : (entry.url ?? "unfinished")})`),
      );
    console.log(`${verb} ${pruned.length} of ${plural(total, "prepared workspace")}.`);
  }
};
