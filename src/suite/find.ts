import { basename, dirname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { shortPath, UsageError } from "../base/errors/problems.js";
import { readPathKind } from "../base/files/text-file.js";
import { isInExperiment } from "../store/recognise.js";
import { findPluginEval, holdsCases, pluginEvalAround } from "./formats/plugin-eval/find.js";
import { isPlugin } from "./plugin.js";
import { ancestors, findSkillRoot, isSkill } from "./skill.js";

const EVAL_FILES = ["eval.yaml", "eval.yml"];
const EVALS_JSON = "evals.json";
const MAX_SEARCH_DEPTH = 6;
/** From a skill's root: a file by which a search of a folder finds that the skill has a suite. */
export const SUITE_FILE = /^evals\/(eval\.ya?ml|evals\.json|(.*\/)?(case\.yaml|prompt\.md))$/;

/**
 * The eval files that the paths mean. With no path, the nearest one at or above the working directory. `auto` prefers
 * an evals.json to the `claude plugin eval` cases beside it.
 */
export function findSuites(paths: string[], { auto = false }: { auto?: boolean } = {}): string[] {
  const names = auto ? [...EVAL_FILES, EVALS_JSON] : EVAL_FILES;
  if (paths.length > 0) return [...new Set(paths.flatMap((path) => suitesAt(path, names)))];
  const dirs = ancestors(process.cwd()).filter(
    (dir, index) => index === 0 || isSkill(dir) || (isPlugin(dir) && !ancestors(process.cwd()).some(isSkill)),
  );
  for (const dir of dirs) {
    const file = findFolderSuite(dir, names);
    if (file) return [file];
  }
  throw notFound("here or in a skill above");
}

/** Whether a path stands for the skills below it, and not for one suite. */
export function isFolderOfSkills(path: string): boolean {
  if (readPathKind(path) !== "folder" || isSkill(path)) return false;
  const own = findFolderSuite(resolve(path), EVAL_FILES);
  return own === undefined || (basename(own) === EVALS_JSON && skillsBelow(path).length > 0);
}

/** The skills below `folders` that have none of the `evalFiles`. */
export function skillsWithoutSuite(folders: string[], evalFiles: string[]): string[] {
  const tested = new Set(evalFiles.map(findSkillRoot));
  const skills = new Set(folders.flatMap(skillsBelow));
  const inTestedPlugin = (skill: string): boolean => ancestors(skill).some((dir) => tested.has(dir) && isPlugin(dir));
  return [...skills].filter((skill) => !tested.has(skill) && !inTestedPlugin(skill));
}

/**
 * The skills below a folder. One inside another skill or inside `evals/` is skipped, as an example or a fixture, and so
 * are the copies that an experiment keeps.
 */
export function skillsBelow(folder: string): string[] {
  const ignore = ["**/node_modules", "**/.git", "**/iteration-*", "**/evals"];
  const files = globSync("**/SKILL.md", { cwd: folder, dot: true, deep: MAX_SEARCH_DEPTH, ignore });
  const skills = new Set(files.sort().map((file) => resolve(folder, file, "..")));
  return [...skills].filter(
    (skill) => !ancestors(dirname(skill)).some((dir) => skills.has(dir)) && !isInExperiment(skill, folder),
  );
}

export function findSkillEvalFile(skill: string): string | undefined {
  return findNamedFile(skill, EVAL_FILES);
}

function suitesAt(written: string, names: string[]): string[] {
  const path = resolve(readPathKind(written) ? written : written.replaceAll("\\", "/"));
  const kind = readPathKind(path);
  if (!kind) throw new UsageError(`${written} does not exist.`, "Give a skill's folder or an eval file.");
  if (basename(path) === "SKILL.md") return suitesAt(dirname(path), names);
  if (kind === "file") return [path];
  const suiteHere = findFolderSuite(path, names);
  // An evals.json at the top of a repository must not hide the suites of its skills.
  const found = [suiteHere ?? [], isFolderOfSkills(path) ? suitesBelow(path, names) : []].flat();
  if (found.length > 0) return found;
  const whole = pluginEvalAround(path);
  if (whole) throw new UsageError(`${shortPath(path)} is only a part of a suite.`, `Give ${shortPath(whole)} instead.`);
  // A folder of `claude plugin eval` cases may have any name.
  if (!isSkill(path) && !isPlugin(path) && holdsCases(path)) return [path];
  throw notFound(`in ${shortPath(path)}`);
}

/** `dir` is a skill, or its `evals` folder. */
function findFolderSuite(dir: string, names: string[]): string | undefined {
  return findNamedFile(dir, names) ?? findPluginEval(dir) ?? findNamedFile(dir, [EVALS_JSON]);
}

function findNamedFile(dir: string, names: string[]): string | undefined {
  return [join(dir, "evals"), dir]
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((file) => readPathKind(file) === "file");
}

function suitesBelow(dir: string, names: string[]): string[] {
  return findSuiteRoots(dir)
    .filter((skill) => !isInExperiment(skill, dir))
    .flatMap((skill) => findFolderSuite(skill, names) ?? []);
}

/** The skills and plugins at or below a folder that may have a suite. */
export function findSuiteRoots(dir: string, deep = MAX_SEARCH_DEPTH): string[] {
  const files = globSync(
    [`**/evals/{${EVAL_FILES},${EVALS_JSON}}`, "**/.claude-plugin/plugin.json", "**/evals/**/{case.yaml,prompt.md}"],
    {
      cwd: dir,
      dot: true,
      deep,
      ignore: ["**/node_modules", "**/.git", "**/iteration-*", "**/evals/*/**/{evals,.claude-plugin}"],
    },
  );
  const findRoot = (file: string): string => resolve(dir, file.replace(/(^|\/)(evals|\.claude-plugin)\/.*/s, ""));
  return [...new Set(files.sort().map(findRoot))];
}

function notFound(where: string): UsageError {
  const advice = `Give the path of a skill or an eval file, or write a suite with "skill-up new <skill-dir>".`;
  return new UsageError(`There is no evals/eval.yaml ${where}.`, advice);
}
