import { resolve } from "node:path";
import { UsageError } from "../base/errors/problems.js";
import { inert } from "../base/text/inert.js";
import { runTargets } from "../commands/run.js";
import { triggerTarget } from "../commands/trigger.js";
import { listFolderTargets } from "../commands/trigger-folder.js";
import { noteCutListing } from "../commands/trigger-listing.js";
import { requireConsent } from "../plan/consent/index.js";
import { chooseTargets, listDueTargets } from "../plan/index.js";
import type { Request } from "../plan/request.js";
import { nameTarget, type Target } from "../plan/targets.js";
import { findQueries } from "../suite/find-queries.js";
import { printProblems } from "./context.js";
import type { Action } from "./flags/table.js";
import { conclude, concludeOverview, interruptibly, printNote, readRequest, withProgress } from "./live.js";

export const performTrigger: Action<"trigger"> = (path, flags, command) =>
  interruptibly(async (signal) => {
    const { skill, neighbour: neighbours = [], outputDir, timeout: timeoutSeconds, format, since } = flags;
    const options = { neighbours, outputDir, timeoutSeconds };
    const found = findQueries(path ?? skill);
    if ("folder" in found && skill !== undefined)
      throw new UsageError("--skill names one skill.", "For a folder of skills, give the folder alone.");
    const select = async (request: Request): Promise<Target[]> => {
      const all =
        "folder" in found
          ? await listFolderTargets(found, options, request)
          : [triggerTarget({ ...options, ...found, skill }, request)];
      printProblems(all.flatMap(({ suite }) => suite.warnings));
      return chooseTargets(all, request);
    };
    const given = readRequest(command, flags, signal);
    if (flags.dryRun) {
      for (const target of await listDueTargets(await select(given), given))
        process.stdout.write(
          inert(`A run would try ${target.suite.cases.length} of the queries of ${nameTarget(target)}.\n`),
        );
      return;
    }
    const { runs, targets } = await withProgress(given, flags, async (request) => {
      const targets = await select(request);
      await requireConsent(targets, request);
      for (const target of targets) await noteCutListing(target, request);
      return { targets, ...(await runTargets(targets, request, { formats: format })) };
    });
    if (runs.length === 0) printNote(`No change since ${since} can affect a query, so nothing ran.`, flags);
    const [first, second] = targets;
    if (!first || !second) return conclude(runs, flags);
    const { writeOverview } = await import("../commands/overview.js");
    const results = { dir: resolve(first.topDir), runs: runs.map(({ run }) => run), untested: [], unchanged: [] };
    concludeOverview(await writeOverview(results, format), flags);
  });
