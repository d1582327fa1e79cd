import { settingsFiles } from "../config/user-config.js";
import { checkEngine } from "../engines/index.js";
import { InputError, type Problem } from "../errors/problems.js";
import type { Choices } from "../store/manifest.js";
import { loadSuite, NoCaseSelected } from "../suite/load.js";
import type { Suite } from "../suite/types.js";
import type { RunSettings } from "./settings.js";

type LoadSettings = Pick<RunSettings, "env" | "configFiles" | "strict" | "cleanupSessions"> & {
  keepsBrokenCases?: boolean;
};

/** Reports the problems of all the suites at once. */
export function loadAllChosen(files: string[], choices: Choices, settings: LoadSettings): Suite[] {
  const problems: Problem[] = [];
  const unselected: NoCaseSelected[] = [];
  const suites = files.flatMap((file) => {
    try {
      return [loadChosen(file, choices, settings)];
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
  return suites;
}

/** A suite as the flags, or a stored run's, have it. */
export function loadChosen(file: string, choices: Choices, settings: LoadSettings): Suite {
  const { include, exclude, tags, threshold, scaffold, allowTools, baseline } = choices;
  const grants = { threshold, scaffold, allowTools, baseline };
  const { strict, env, configFiles, keepsBrokenCases } = settings;
  return withChoices(
    loadSuite(file, { include, exclude, tags, grants, strict, env, configFiles, checkEngine, keepsBrokenCases }),
    choices,
    settings,
  );
}

export function withChoices(suite: Suite, choices: Choices, { cleanupSessions }: LoadSettings): Suite {
  const only = choices.only && new Set(choices.only);
  // A container's suite is warned of this as it loads. A sandbox's keeps its policy, and is refused.
  const setsPolicyAside = choices.runtime === "none" && suite.environment.type !== "sandbox";
  // Run from a skill's own folder, the .env with the real key would be installed with the skill.
  const secret = suite.environment.networkPolicy && !setsPolicyAside ? settingsFiles() : [];
  return {
    ...suite,
    cases: suite.cases.filter(({ id }) => only?.has(id) ?? true),
    skills: suite.skills.map((skill) => ({ ...skill, withheld: [...skill.withheld, ...secret] })),
    baseline: suite.baseline || choices.baseline === true,
    environment: {
      ...suite.environment,
      type: choices.runtime ?? suite.environment.type,
      cleanupSessions: cleanupSessions ?? suite.environment.cleanupSessions,
      ...(setsPolicyAside && { networkPolicy: undefined, allowedEgress: undefined }),
    },
  };
}
