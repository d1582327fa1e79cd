import { dirname, join } from "node:path";
import { isWithin } from "../../files/confine.js";
import { kindOf } from "../../files/text-file.js";
import type { Job } from "../../plan/job.js";
import { ancestors } from "../../suite/skill.js";
import type { Case, Environment } from "../../suite/types.js";

/** The suite's environment, and the folders that a sandbox hides: the suite's own, and earlier results. */
export function agentView(job: Job): { environment: Environment; hidden: string[] } {
  const { suite, inputs, topDir } = job;
  const { environment } = suite;
  if (environment.type !== "sandbox") return { environment, hidden: [] };
  const hidden = [...suiteFolders(job), topDir];
  // The copies lie in the temporary folder, which a sandbox hides. They show as their originals would.
  const { freezer } = inputs;
  const programs = [...inputs.programs.values()].flatMap((program) => [program, ...program.mentioned]);
  const copies = programs
    .map(({ path }) => path)
    .filter((path) => isWithin(freezer.mirror, path) && !hidden.some((dir) => isWithin(dir, path)));
  const packages = copies.flatMap((path) => ancestors(dirname(path)).map((dir) => join(dir, "node_modules")));
  const expose = [
    ...environment.expose.flatMap((path) => [path, freezer.inMirror(path)]),
    ...copies,
    ...new Set(packages.filter((path) => isWithin(freezer.mirror, path))),
  ];
  return { environment: { ...environment, expose }, hidden };
}

/** The frozen skill root, and what a script judge sees in a sandbox: the copies, and the originals that they link to. */
export function judgeView(job: Job, { judges }: Case): { skillRoot: string; expose: string[] } {
  const { root, environment } = job.suite;
  const { freezer } = job.inputs;
  const folders = judges.members.flatMap((judge) => (judge.type === "script" ? dirname(judge.name) : []));
  const expose = environment.type === "sandbox" ? [freezer.mirror, root, ...suiteFolders(job), ...folders] : [];
  return { skillRoot: freezer.inMirror(root), expose };
}

/** The outermost of the suite's own folders, and their copies. */
function suiteFolders({ suite: { root }, suitePaths, inputs }: Job): string[] {
  const own = suitePaths.filter((path) => isWithin(root, path) && kindOf(path) === "folder");
  const folders = [...new Set([join(root, "evals"), ...own])];
  return folders
    .filter((folder) => !folders.some((other) => other !== folder && isWithin(other, folder)))
    .flatMap((folder) => [folder, inputs.freezer.inMirror(folder)]);
}
