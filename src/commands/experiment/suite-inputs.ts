import { join } from "node:path";
import type { Cell } from "../../plan/cells.js";
import { freezeCell } from "../../plan/freeze/cell.js";
import { withFreezer } from "../../plan/freeze/freezer.js";
import type { RunSettings } from "../../plan/settings.js";
import { skillUnderTest } from "./experiment.js";

/**
 * The files and folders that set-up steps, servers, judges and a custom engine use. Those come from the user's folder
 * in every trial, so no run on an edited copy can tell what a change to them does.
 */
export function suiteInputs(cell: Cell, settings: RunSettings): Promise<string[]> {
  const { environment, cases } = cell.suite;
  const suite = {
    ...cell.suite,
    skills: [],
    environment: { ...environment, path: [] },
    cases: cases.map((testCase) => ({ ...testCase, dependsOn: { ...testCase.dependsOn, files: [] } })),
  };
  const skillMd = join(skillUnderTest(cell).path, "SKILL.md");
  return withFreezer(async (freezer) => {
    const { inputs } = await freezeCell({ ...cell, suite }, freezer, settings);
    return inputs.sources().filter((path) => path !== skillMd);
  });
}
