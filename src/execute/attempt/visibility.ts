import { dirname, join } from "node:path";
import { isWithin } from "../../files/confine.js";
import { kindOf } from "../../files/text-file.js";
import type { Job } from "../../plan/job.js";
import { ancestors } from "../../suite/skill.js";
import type { Case, Environment } from "../../suite/types.js";

/** The suite's environment, and the folders that a sandbox hides: the suite's own, and earlier results. */
export function agentView({ suite, suitePaths, inputs, topDir }: Job): { environment: Environment; hidden: string[] } {
  const { environment, root } = suite;
  if (environment.type !== "sandbox") return { environment, hidden: [] };
  const own = suitePaths.filter((path) => isWithin(root, path) && kindOf(path) === "folder");
  const hidden = [join(root, "evals"), ...own, topDir];
  // The copies lie in the temporary folder, which a sandbox hides. They show as their originals would.
  const { freezer } = inputs;
  const programs = [...inputs.programs.values()].flatMap((program) => [program, ...program.mentioned]);
  const copies = programs
    .map(({ path }) => path)
    .filter((path) => isWithin(freezer.mirror, path) && !hidden.some((dir) => isWithin(freezer.inMirror(dir), path)));
  const packages = copies.flatMap((path) => ancestors(dirname(path)).map((dir) => join(dir, "node_modules")));
  const expose = [
    ...environment.expose.flatMap((path) => [path, freezer.inMirror(path)]),
    ...copies,
    ...new Set(packages.filter((path) => isWithin(freezer.mirror, path))),
  ];
  return { environment: { ...environment, expose }, hidden };
}

/** The frozen skill root, and what a script judge sees in a sandbox: the copies, and the originals that they link to. */
export function judgeView(
  { suite: { root }, inputs: { freezer } }: Job,
  { judges }: Case,
): { skillRoot: string; expose: string[] } {
  const folders = judges.members.flatMap((judge) => (judge.type === "script" ? dirname(judge.name) : []));
  return { skillRoot: freezer.inMirror(root), expose: [freezer.mirror, root, join(root, "evals"), ...folders] };
}
