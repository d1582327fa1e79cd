import { realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { checkEngine } from "../engines/index.js";
import { InputError, type Problem, shortPath, UsageError } from "../errors/problems.js";
import { confine } from "../files/confine.js";
import { storedPath } from "../files/stored-path.js";
import type { Choices } from "../store/manifest.js";
import { plannedTrials, type RunFolder } from "../store/manifest.js";
import { defaultOutputDir } from "../store/runs.js";
import { readTrial } from "../store/store.js";
import { loadSuite, NoCaseSelected } from "../suite/load.js";
import type { SkillSource, Suite } from "../suite/types.js";
import { plural } from "../text/printable.js";
import { requireLatestRun } from "./earlier.js";
import type { Target } from "./job.js";
import { overlay, type RunSettings } from "./options.js";
import { failedCases } from "./reuse.js";

type LoadSettings = Pick<RunSettings, "env" | "strict" | "cleanupSessions">;

/** Loads suites for a run. With several, each gets a folder of its own in `outputDir`. */
export function loadTargets(files: string[], outputDir: string | undefined, settings: RunSettings): Target[] {
  const problems: Problem[] = [];
  const unselected: NoCaseSelected[] = [];
  const suites = files.flatMap((file) => {
    try {
      return [loadChosen(file, settings.choices, settings)];
    } catch (error) {
      if (error instanceof NoCaseSelected) unselected.push(error);
      else if (error instanceof InputError) problems.push(...error.problems);
      else throw error;
      return [];
    }
  });
  if (problems.length > 0) throw new InputError(problems);
  // Among many skills, a filter may well match only some.
  if (suites.length === 0) throw unselected[0];
  const folders = folderNames(suites);
  const targets = suites.map((suite, index) => {
    const place = files.length > 1 ? index : undefined;
    const own = outputDir && (files.length > 1 ? join(outputDir, folders[index] as string) : outputDir);
    return { suite, outputDir: resolve(own ?? defaultOutputDir(suite.root)), choices: settings.choices, place };
  });
  return followEarlierRuns(targets, settings).map((target) => checkWorkspace(withoutOutput(target), settings));
}

/** A suite as the flags, or a stored run's, have it. */
export function loadChosen(file: string, choices: Choices, settings: LoadSettings): Suite {
  const { include, exclude } = choices;
  return withChoices(
    loadSuite(file, { include, exclude, strict: settings.strict, env: settings.env, checkEngine }),
    choices,
    settings,
  );
}

export function withChoices(suite: Suite, choices: Choices, { cleanupSessions }: LoadSettings): Suite {
  const only = choices.only && new Set(choices.only);
  return {
    ...suite,
    cases: suite.cases.filter(({ id }) => only?.has(id) ?? true),
    baseline: suite.baseline || choices.baseline === true,
    environment: {
      ...suite.environment,
      type: choices.runtime ?? suite.environment.type,
      cleanupSessions: cleanupSessions ?? suite.environment.cleanupSessions,
      // A policy is part of the runtime that the suite named; `--runtime none` sets both aside.
      networkPolicy: choices.runtime === "none" ? undefined : suite.environment.networkPolicy,
    },
  };
}

/** An output folder inside a skill is no part of it: installed, it would show the agent earlier answers. */
export function withoutOutput(target: Target): Target {
  const skills = target.suite.skills.map((skill): SkillSource => {
    const inside = confine(skill.path, target.outputDir);
    if (inside === undefined) return skill;
    const path = storedPath(realpathSync(skill.path), inside).replace(/[*?[\]{}()!+@]/g, "\\$&");
    return { ...skill, exclude: [...skill.exclude, path ? `${path}/**` : "iteration-*/**"] };
  });
  return { ...target, suite: { ...target.suite, skills } };
}

function followEarlierRuns(targets: Target[], settings: RunSettings): Target[] {
  const { mode } = settings;
  if (mode !== "resume" && mode !== "only-failed") return targets;
  return targets.flatMap((target) => {
    const last = requireLatestRun(target, mode);
    const choices =
      mode === "resume"
        ? overlay(last.manifest.choices, target.choices)
        : { ...target.choices, only: failedCases(last) };
    const suite = loadChosen(target.suite.file, choices, settings);
    if (mode === "only-failed") warnOfUnfinished(last, settings);
    if (mode === "resume" || suite.cases.length > 0) return [{ ...target, suite, choices }];
    settings.listener({
      type: "notice",
      level: "info",
      message: `${shortPath(last.dir)} has no failed case to run again${choices.only?.length ? " among those selected now" : ""}.`,
    });
    return [];
  });
}

function warnOfUnfinished({ dir, manifest }: RunFolder, { listener }: RunSettings): void {
  const left = plannedTrials(manifest).filter((planned) => !readTrial(dir, planned)).length;
  if (left === 0) return;
  const message = `${shortPath(dir)} is partial, and --only-failed leaves out the ${plural(left, "trial")} that it never finished. --changed runs those.`;
  listener({ type: "notice", level: "warning", message });
}

function checkWorkspace(target: Target, { workspace, parallelism }: RunSettings): Target {
  if (workspace === undefined) return target;
  const { suite, outputDir, choices } = target;
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(`--workspace must be an existing directory, and ${shortPath(workspace)} is not.`);
  }
  const conflicts = {
    "the environment type none": suite.environment.type !== "none",
    "parallelism 1": (parallelism ?? suite.parallelism) !== 1,
    "a run with no baseline and no --against": suite.baseline || choices.against !== undefined,
    "an --output-dir outside it": confine(workspace, outputDir) !== undefined,
  };
  const [need] = Object.entries(conflicts).find(([, conflict]) => conflict) ?? [];
  if (need) throw new UsageError(`--workspace is shared by all cases, so it needs ${need}.`);
  return target;
}

function folderNames(suites: Suite[]): string[] {
  const roots = [...new Set(suites.map(({ root }) => root))];
  return suites.map(({ root }) => {
    const namesakes = roots.filter((other) => basename(other).toLowerCase() === basename(root).toLowerCase());
    return namesakes[0] === root ? basename(root) : `${basename(root)}-${namesakes.indexOf(root) + 1}`;
  });
}
