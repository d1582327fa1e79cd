import { resolve } from "node:path";
import type { Command } from "commander";
import { evaluate } from "../commands/run.js";
import { shortPath, UsageError } from "../errors/problems.js";
import type { Target } from "../plan/job.js";
import type { RunSettings } from "../plan/options.js";
import { pendingCases } from "../plan/prepare.js";
import { loadTargets } from "../plan/targets.js";
import { findSuites } from "../suite/load.js";
import { inert } from "../text/inert.js";
import { plural } from "../text/printable.js";
import { printProblems } from "./context.js";
import { addRunFlags, checkRunFlags, type RunFlags } from "./flags/run.js";
import { interruptibly, settingsFrom, showRuns } from "./live.js";

export function define(command: Command): void {
  addRunFlags(command)
    .description("Run a skill's cases on an agent, grade them and write reports.")
    .argument("[paths...]", "eval files, skills or folders of skills (default: the nearest skill)")
    .addHelpText("after", "\nExample:\n  skill-up run my-skill --engine codex --parallelism 4 --repeat 3")
    .action((paths: string[], flags: RunFlags) =>
      interruptibly(async (signal) => {
        checkRunFlags(flags);
        const files = findSuites(paths, flags);
        const settings = runSettings(settingsFrom(command, flags, signal), flags);
        await (flags.watch ? watch(files, settings, flags) : runOnce(files, settings, flags));
      }),
    );
}

function runSettings(shared: RunSettings, flags: RunFlags): RunSettings {
  const { offline, baseline, against, confirm, margin, shard } = flags;
  const filters = { include: flags.includeCaseName, exclude: flags.excludeCaseName };
  const modes = { resume: flags.resume, "only-failed": flags.onlyFailed, changed: flags.changed || flags.watch };
  return {
    ...shared,
    choices: { ...shared.choices, ...filters, offline, baseline, against, confirm, margin, shard },
    mode: (Object.keys(modes) as (keyof typeof modes)[]).find((mode) => modes[mode]) ?? "new",
    strict: flags.strict,
    workspace: flags.workspace && resolve(flags.workspace),
    keep: !flags.delete,
    cleanupSessions: flags.cleanupSessions,
    timings: flags.timings,
    recordMcp: flags.recordMcp && resolve(flags.recordMcp),
  };
}

function runOnce(
  files: string[],
  given: RunSettings,
  flags: RunFlags,
  loaded?: (targets: Target[]) => void,
): Promise<void> {
  return showRuns(given, flags, async (settings) => {
    const targets = loadTargets(files, flags.outputDir, settings);
    loaded?.(targets);
    printProblems(targets.flatMap(({ suite }) => suite.warnings));
    if (flags.runtimeKwarg) {
      const message = "--runtime-kwarg has no effect: it is for opensandbox, which is not supported.";
      settings.listener({ type: "notice", level: "warning", message });
    }
    for (const target of flags.dryRun ? targets : []) process.stdout.write(inert(await describePlan(target, settings)));
    if (flags.dryRun || targets.length === 0) return [];
    const eventLog =
      flags.eventLog === undefined ? undefined : { file: flags.eventLog, attributes: flags.eventAttribute ?? [] };
    return evaluate(targets, settings, {
      formats: flags.format,
      iterations: flags.iteration || 1,
      outputDir: flags.outputDir,
      eventLog,
    });
  });
}

/** Only a run that leaves some cases out needs the engine to say which. */
async function describePlan(target: Target, settings: RunSettings): Promise<string> {
  const { suite, choices } = target;
  const chooses = settings.mode === "changed" || settings.mode === "resume" || choices.shard;
  const pending = chooses ? await pendingCases(target, settings) : undefined;
  const ids = suite.cases.filter(({ id }) => pending?.has(id) ?? true).map(({ id }) => `  ${id}\n`);
  const count = `${pending ? `run ${ids.length} of` : "have"} ${plural(suite.cases.length, "case")}`;
  return `${shortPath(suite.file)} is valid. A run would ${count}${ids.length > 0 ? ":" : "."}\n${ids.join("")}`;
}

/** The watch begins before each run, so that a save during one is not missed. */
async function watch(files: string[], settings: RunSettings, flags: RunFlags): Promise<void> {
  const { watchSuites } = await import("../commands/watch.js");
  const watcher = watchSuites(files, flags.outputDir);
  try {
    while (!settings.signal.aborted) {
      await runOnce(files, settings, flags, watcher.follow).catch((error: unknown) => {
        // A suite is often invalid between two saves.
        if (!(error instanceof UsageError)) throw error;
        process.stderr.write(`${inert(error.message)}\n`);
      });
      if (!settings.signal.aborted) process.stdout.write("\nWatching for changes. Ctrl-C ends.\n\n");
      await watcher.changed(settings.signal);
    }
  } finally {
    watcher.close();
  }
}
