import { resolve } from "node:path";
import type { Command } from "commander";
import type { UserConfig } from "../config/user-config.js";
import { checkEngine } from "../engines/index.js";
import { InputError, type Problem, shortPath, UsageError } from "../errors/problems.js";
import { hasChecks } from "../grade/grade.js";
import { findSuites, loadSuite, requireValid } from "../suite/load.js";
import { skillsIn } from "../suite/plugin.js";
import { checkSkill, checkSkillHeader, skillsAt } from "../suite/skill-check.js";
import { inert } from "../text/inert.js";
import { plural } from "../text/printable.js";
import { printProblems, userConfig } from "./context.js";

interface Flags {
  auto?: boolean;
  strict?: boolean;
  skill?: string;
  uncited?: boolean;
}

export function define(command: Command): void {
  command
    .description("Check a suite and the files that it names, without running it.")
    .argument("[paths...]", "eval files, skills or folders of skills (default: the nearest skill)")
    .option("--auto", "use evals/evals.json where there is no evals/eval.yaml")
    .option("--strict", "make every warning an error")
    .option("--skill <dir>", "check the SKILL.md and cited files of a skill, or of a folder of skills")
    .option("--uncited", "with --skill: also list the files that nothing cites")
    .addHelpText("after", "\nExample:\n  skill-up validate my-skill --strict")
    .action((paths: string[], flags: Flags) => {
      if (flags.skill !== undefined && paths.length > 0) throw new UsageError("--skill takes no eval path beside it.");
      if (flags.skill !== undefined) return validateSkills(flags.skill, flags);
      if (flags.uncited) throw new UsageError("--uncited needs --skill <dir>.");
      const config = userConfig(command);
      const errors = findSuites(paths, flags).flatMap((file) => validateSuite(file, config, flags));
      if (errors.length > 0) throw new InputError(errors);
    });
}

/** Returns the problems of an invalid suite, so that the other suites are checked too. */
function validateSuite(file: string, { env, configFiles }: UserConfig, { strict = false }: Flags): Problem[] {
  try {
    const { cases, skills, warnings } = loadSuite(file, { env, configFiles, checkEngine });
    const unchecked = cases
      .filter((testCase) => !hasChecks(testCase))
      .map(({ id, at }): Problem => {
        return { ...at, severity: "warning", message: `case "${id}" has no checks, so any answer passes` };
      });
    const all = requireValid(
      [...warnings, ...skillsIn(skills).flatMap(({ path }) => checkSkillHeader(path)), ...unchecked],
      strict,
    );
    printProblems(all);
    const counts = [plural(cases.length, "case"), ...(all.length > 0 ? [plural(all.length, "warning")] : [])];
    console.log(inert(`${shortPath(file)} is valid: ${counts.join(", ")}`));
    return [];
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
}

function validateSkills(path: string, flags: Flags): void {
  for (const dir of skillsAt(path)) {
    const warnings = checkSkill(dir, flags);
    printProblems(warnings);
    const verdict = warnings.length > 0 ? plural(warnings.length, "warning") : "no problems";
    console.log(inert(`${dir === resolve(path) ? path : shortPath(dir)}: ${verdict}`));
    if (flags.strict && warnings.length > 0) process.exitCode = 1;
  }
}
