import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Problem } from "../base/errors/problems.js";
import { storedPath } from "../base/files/stored-path.js";
import { loadEachChosen, requireValid } from "../plan/chosen.js";
import { findCommit } from "../plan/git.js";
import { chooseTargets } from "../plan/index.js";
import type { Request } from "../plan/request.js";
import { skillTargets, type Target } from "../plan/targets.js";
import type { Choices } from "../store/manifest.js";
import type { ReportFormat } from "../store/results/formats.js";
import type { StoredRun } from "../store/results/types.js";
import { OVERVIEW_DIR } from "../store/runs.js";
import { findSuites, isFolderOfSkills, SUITE_FILE, skillsWithoutSuite } from "../suite/find.js";
import { findCheckout, readSkill } from "../suite/skill.js";
import type { Suite } from "../suite/types.js";
import type { ReportedOverview } from "./overview.js";

/** What the paths and flags of a command stand for. */
export interface Selection {
  targets: Target[];
  warnings: Problem[];
  /** For a folder of skills, several suites or a matrix: the top folder, and the skills below `folders` that have no suite. */
  overview: { dir: string; folders: string[]; untested: string[] } | undefined;
}

export async function selectTargets(
  paths: string[],
  flags: { auto?: boolean; outputDir?: string },
  request: Request,
): Promise<Selection> {
  const files = findSuites(paths, flags);
  const folders = paths.filter((path) => isFolderOfSkills(path) && !files.includes(resolve(path)));
  const many = files.length > 1 || folders.length > 0;
  const { suites, excused } = await loadSuites(files, many ? request.choices.since : undefined, request);
  const skills = skillTargets(suites, request.choices, flags.outputDir, files.length > 1);
  const targets = skills.length > 0 ? chooseTargets(skills, request) : [];
  const matrix = request.choices.matrix !== undefined || targets.some(({ engineLabel }) => engineLabel);
  const dir = many ? resolve(flags.outputDir ?? OVERVIEW_DIR) : (skills[0] as Target).topDir;
  const chosen = new Set(targets.map(({ suite }) => suite.file));
  return {
    targets,
    warnings: [...excused, ...suites.filter(({ file }) => chosen.has(file)).flatMap(({ warnings }) => warnings)],
    overview: many || matrix ? { dir, folders, untested: skillsWithoutSuite(folders, files) } : undefined,
  };
}

/** Under `--since`, a suite that the branch did not make invalid is left out, and its errors become warnings. */
async function loadSuites(
  files: string[],
  since: string | undefined,
  request: Request,
): Promise<{ suites: Suite[]; excused: Problem[] }> {
  const options = { keepsBrokenCases: true };
  const loaded = loadEachChosen(files, request.choices, request, options);
  const excused: Problem[] = [];
  if (since !== undefined && loaded.invalid.size > 0) {
    const { findInvalidBefore } = await import("../plan/invalid-suites.js");
    for (const file of await findInvalidBefore(loaded.invalid, since, request, options)) {
      for (const problem of loaded.invalid.get(file)?.problems ?? []) {
        const message = `--since leaves out this suite, which is invalid at ${since} too: ${problem.message}`;
        if (problem.severity === "error") excused.push({ ...problem, severity: "warning", message });
      }
      loaded.invalid.delete(file);
    }
  }
  return { suites: requireValid(loaded), excused };
}

interface OverviewFlags extends Pick<Choices, "since" | "against" | "acceptCaseEdits"> {
  format?: ReportFormat[];
  requireSuite?: boolean;
}

export async function reportOverview(
  overview: NonNullable<Selection["overview"]>,
  { runs, unchanged }: { runs: StoredRun[]; unchanged: Target[] },
  { format, since, against, acceptCaseEdits, requireSuite = false }: OverviewFlags,
): Promise<ReportedOverview> {
  const names = new Map(unchanged.map(({ suite }) => [suite.root, suite.skillName]));
  const { writeOverview } = await import("./overview.js");
  const nameAll = (skills: string[]): string[] => skills.map((dir) => readSkill(dir).name);
  const all = requireSuite ? overview.untested : [];
  const missing = since === undefined ? all : await listTouched(overview, since);
  const deleted = against === undefined || acceptCaseEdits ? [] : await listDeletedSuites(overview.untested, against);
  const skills = nameAll([...new Set([...missing, ...deleted])]);
  const missing_suites =
    skills.length > 0
      ? { skills, required: requireSuite, ...(deleted.length > 0 && { deleted: nameAll(deleted) }) }
      : undefined;
  const untested = nameAll(overview.untested);
  return writeOverview({ dir: overview.dir, runs, untested, missing_suites, unchanged: [...names.values()] }, format);
}

/** The skills that were edited since the ref, and lost their suite along with that. */
async function listDeletedSuites(untested: string[], ref: string): Promise<string[]> {
  const changes = new (await import("../plan/since.js")).Changes(ref);
  const { findOldPrefix } = await import("../plan/old-place.js");
  const deleted: string[] = [];
  for (const skill of untested) {
    const commit = await findCommit(skill, ref);
    const prefix = commit && (await findOldPrefix(readSkill(skill), commit));
    if (prefix === undefined) continue;
    const root = resolve(findCheckout(realpathSync.native(skill)) ?? skill, prefix);
    const files = (await changes.listBelow(skill, [root])).map(({ path }) => storedPath(root, path));
    const isGone = (file: string): boolean => SUITE_FILE.test(file) && !existsSync(join(root, file));
    if (files.some(isGone) && files.some((file) => !file.startsWith("evals/"))) deleted.push(skill);
  }
  return deleted;
}

async function listTouched(
  { folders, untested }: NonNullable<Selection["overview"]>,
  since: string,
): Promise<string[]> {
  const changes = new (await import("../plan/since.js")).Changes(since);
  const touched = new Set<string>();
  for (const folder of folders) {
    for (const skill of untested) if ((await changes.listBelow(folder, [skill])).length > 0) touched.add(skill);
  }
  return [...touched];
}
