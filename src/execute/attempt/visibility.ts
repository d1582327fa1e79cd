import { dirname, isAbsolute, join, relative } from "node:path";
import { isWithin } from "../../files/confine.js";
import { kindOf } from "../../files/text-file.js";
import type { Job } from "../../plan/job.js";
import { environmentFor } from "../../suite/environment.js";
import { ancestors } from "../../suite/skill.js";
import type { Case, Environment } from "../../suite/types.js";
import type { SuiteView } from "../../workspace/suite-view.js";
import type { Attempt } from "./types.js";

/** The case's environment, and the folders that a sandbox hides: the suite's own, and earlier results. */
export function agentView(attempt: Attempt): { environment: Environment; hidden: string[] } {
  const { job, testCase } = attempt;
  const { suite, inputs, topDir } = job;
  const environment = { ...environmentFor(suite.environment, testCase), path: pathFolders(attempt) };
  if (environment.type !== "sandbox") return { environment, hidden: [] };
  const hidden = [...suiteFolders(job), topDir];
  // The copies lie in the temporary folder, which a sandbox hides. They show as their originals would.
  const { freezer } = inputs;
  const programs = [...inputs.programs.values()].flatMap((program) => [program, ...program.mentioned]);
  const copies = programs
    .map(({ path }) => path)
    .filter((path) => isWithin(freezer.mirror, path) && !hidden.some((dir) => isWithin(dir, path)));
  copies.push(...inputs.onPath);
  const packages = copies.flatMap((path) => ancestors(dirname(path)).map((dir) => join(dir, "node_modules")));
  const expose = [
    ...environment.expose.flatMap((path) => [path, freezer.inMirror(path)]),
    ...copies,
    ...environment.path.filter((folder) => isAbsolute(folder) && folder !== suite.root),
    ...new Set(packages.filter((path) => isWithin(freezer.mirror, path))),
  ];
  return { environment: { ...environment, expose }, hidden };
}

/** A folder that is part of a skill is that of the trial's version, or `--against` and `ablate` would miss a change there. */
function pathFolders({ job: { suite, inputs, copyOf }, variant }: Attempt): string[] {
  if (variant.configuration !== "old_skill" && !copyOf) return suite.environment.path;
  const places = inputs.original.skills.map(({ path }, index) =>
    index === 0 && copyOf ? copyOf : { path, original: suite.skills[index]?.path ?? path },
  );
  return suite.environment.path.flatMap((frozen, index) => {
    const folder = inputs.original.environment.path[index] ?? "";
    const place = places.findIndex(({ path }) => isAbsolute(folder) && isWithin(path, folder));
    const [today, version] = [places[place], variant.skills[place]];
    if (!today || !version) return frozen;
    const inSkill = relative(today.path, folder);
    if (kindOf(join(version.path, inSkill)) === "folder") return join(version.path, inSkill);
    // The suite's own folders are in no version. One that is the skill's, and that this version lacks, is left off.
    return kindOf(join(today.original, inSkill)) === "folder" ? [] : frozen;
  });
}

/** What set-up and judges see in a sandbox: the copies, and the originals that they link to. */
export function suiteView(job: Job): SuiteView {
  const { root, environment } = job.suite;
  const { freezer } = job.inputs;
  const expose = environment.type === "sandbox" ? [freezer.mirror, root, ...suiteFolders(job)] : [];
  return { skillRoot: freezer.inMirror(root), expose };
}

export function judgeView(job: Job, { judges }: Case): SuiteView {
  const folders = judges.members.flatMap((judge) => (judge.type === "script" ? dirname(judge.name) : []));
  const { skillRoot, expose } = suiteView(job);
  return { skillRoot, expose: [...expose, ...folders] };
}

/** The outermost of the suite's own folders, and their copies. */
function suiteFolders({ suite: { root }, suitePaths, inputs }: Job): string[] {
  const named = suitePaths.filter((path) => isWithin(root, path) && kindOf(path) === "folder");
  const folders = [...new Set([join(root, "evals"), ...named])];
  return folders
    .filter((folder) => !folders.some((other) => other !== folder && isWithin(other, folder)))
    .flatMap((folder) => [folder, inputs.freezer.inMirror(folder)]);
}
