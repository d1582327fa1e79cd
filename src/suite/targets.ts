import { basename, dirname, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { shortPath, UsageError } from "../errors/problems.js";
import { storedPath } from "../files/stored-path.js";
import { kindOf } from "../files/text-file.js";
import { isEvalFile, readCaseId, readEvalYaml } from "./eval-yaml.js";
import { evalFileOf, findSuites } from "./find.js";
import { idOf, readCaseFolder } from "./formats/plugin-eval/case.js";
import { isCaseFolder, pluginEvalAround } from "./formats/plugin-eval/find.js";
import { ancestors, skillRootOf } from "./skill.js";

/** Turns the case files among a command's paths into their suites, and the names that select them there. */
export function splitTargets(targets: string[], include?: string[]): { paths: string[]; include?: string[] } {
  const found = targets.map((target) => ({ target, ...caseAt(resolve(target)) }));
  if (found.every(({ id }) => id === undefined)) return { paths: targets, include };
  const paths = [...new Set(found.map(({ target, suite }) => suite ?? target))];
  const folderOf = (suite: string): string => basename(skillRootOf(suite));
  const names = found.flatMap(({ target, suite, id }) => {
    if (suite && id) return paths.length > 1 ? `${folderOf(suite)}/${id}` : id;
    return include ? [] : findSuites([target], { auto: true }).map((file) => `${folderOf(file)}/*`);
  });
  return { paths, include: [...(include ?? []), ...names] };
}

function caseAt(file: string): { suite?: string; id?: string } {
  const dir = kindOf(file) === "file" ? dirname(file) : file;
  const folder = isCaseFolder(dir) && pluginEvalAround(dir);
  if (folder && !evalFileOf(folder)) return { suite: folder, id: idOf(readCaseFolder(dir, skillRootOf(folder))) };
  if (kindOf(file) !== "file" || !/\.ya?ml$/.test(file) || isEvalFile(file)) return {};
  for (const suite of suitesAround(file)) {
    for (const { id, at } of readEvalYaml(suite).cases) if (at.file === file) return { suite, id };
  }
  if (!readCaseId(file)) return {};
  const [root, example] = [skillRootOf(file), storedPath(skillRootOf(file), file)];
  throw new UsageError(
    `${shortPath(file)} is a case file that no eval file of ${shortPath(root)} lists. Add ${example} to cases.files.`,
  );
}

/** Nearest first, and in each folder the usual name first. */
function* suitesAround(file: string): Generator<string> {
  for (const dir of ancestors(dirname(file)).slice(0, 5)) {
    const usual = evalFileOf(dir);
    if (usual) yield usual;
    const others = globSync("*eval*.{yaml,yml}", { cwd: dir }).map((name) => resolve(dir, name));
    yield* others.sort().filter((other) => other !== usual && isEvalFile(other));
  }
}
