import { resolve } from "node:path";
import { formatProblem, InputError, type Problem, shortPath, UsageError } from "../base/errors/problems.js";
import { isWithin } from "../base/files/confine.js";
import { readPathKind } from "../base/files/text-file.js";
import { caseResolver } from "./case.js";
import { idChecker } from "./case-ids.js";
import { type ConfigFiles, listDefaultsFiles } from "./config/user-config.js";
import { withDefaults } from "./config-defaults.js";
import { listDeclaredFiles } from "./depends-on.js";
import type { EngineOptions } from "./engine.js";
import { readEvalYaml } from "./eval-yaml.js";
import { findSkillEvalFile } from "./find.js";
import { isEvalsJson, readEvalsJson } from "./formats/evals-json.js";
import { readPluginEval } from "./formats/plugin-eval/index.js";
import { evalFolders } from "./plugin.js";
import { warnOfMissingKeys } from "./prepare.js";
import { addJudgedPaths, addNamedPaths, listAnswerPaths, withhold } from "./private-paths.js";
import { createScope } from "./scope.js";
import { type CaseFilters, caseSelector } from "./selection.js";
import { resolveSettings } from "./settings.js";
import { type CaseSource, type Grants, labelledCase, type SuiteSource } from "./source.js";
import type { Case, Suite } from "./types.js";

export { isEvalFile, readCaseId } from "./eval-yaml.js";
export { findSuites } from "./find.js";

/** Cases that the filters leave out are not validated. */
interface LoadSuiteOptions extends EngineOptions, CaseFilters {
  /** Makes every warning an error. */
  strict?: boolean;
  /** Absent if the suite is only inspected, not run. */
  grants?: Grants;
  /**
   * In a `claude plugin eval` suite, a case that does not load becomes an ERROR and the others run, as in that tool.
   */
  keepsBrokenCases?: boolean | undefined;
}

/** The suite is valid, but the filters leave none of its cases. */
export class NoCaseSelected extends UsageError {
  override name = "NoCaseSelected";
}

/** Reads a suite of any format. Throws an `InputError` with every problem, or `NoCaseSelected`. */
export function loadSuite(path: string, options: LoadSuiteOptions = {}): Suite {
  const { strict = false } = options;
  const file = resolve(path);
  const { source, defaultsFiles } = readSource(file, options.configFiles, options.grants);
  const settings = resolveSettings(source, options);
  const resolveCase = caseResolver(source, settings.skills, { ...options, threshold: options.grants?.threshold });
  const [selector, checkId] = [caseSelector(options, settings), idChecker()];
  const cases: Case[] = [];
  const caseProblems: Problem[][] = [];
  const bases = [settings.root, ...settings.skills.map(({ path }) => path)];
  const configsInSkills = defaultsFiles.filter((path) => bases.some((base) => isWithin(base, path)));
  const [definitions, named] = [new Set([file]), new Set(configsInSkills)];
  addNamedPaths(source.written, settings.root, named);
  const [judged, declared] = [new Set<string>(), new Set<string>()];
  for (const written of [source.written, source.written.cases?.defaults])
    addJudgedPaths(written, settings.root, judged);
  const entries: CaseSource[] = [];
  for (const entry of source.cases) {
    const { id, at, scope } = entry;
    entries.push(entry);
    addJudgedPaths(entry.written, settings.root, judged);
    for (const path of listDeclaredFiles(entry.written.depends_on, settings.root)) declared.add(path);
    definitions.add(at.file);
    addNamedPaths(entry.written, settings.root, named);
    for (const { from } of entry.copies) named.add(from);
    if (!selector.selects(entry)) {
      // An unreadable case has no known id, so it may be the one that the user asked for. Warn about it.
      if (entry.state === "unreadable" && !selector.excludes(entry)) caseProblems.push(scope.problems.map(asWarning));
      continue;
    }
    const message = checkId(id, at);
    if (message) scope.problems.push({ ...at, severity: "error", message });
    const testCase = resolveCase(entry);
    const fault = inFileOrder(scope.problems).find(({ severity }) => severity === "error");
    // A case with an invalid id cannot be kept, because its result would have no folder.
    const isKept = fault && !message && options.keepsBrokenCases && readPathKind(file) === "folder";
    cases.push(isKept ? brokenCase(entry, fault) : testCase);
    caseProblems.push(isKept ? scope.problems.map(asWarning) : scope.problems);
  }
  if (cases.length > 0 && cases.every(({ broken }) => broken))
    return loadSuite(path, { ...options, keepsBrokenCases: false });
  warnOfMissingKeys(
    source,
    named,
    entries.flatMap(({ written }) => written.context ?? []),
  );
  const unmatched = selector.unmatched();
  const problems = [...inFileOrder(source.scope.problems), ...caseProblems.flat()];
  for (const folder of settings.skills.filter(({ plugin }) => plugin).flatMap(evalFolders)) named.add(folder);
  const privatePaths = {
    definitions: [...definitions],
    named: [...named],
    judged: [...judged],
    declared: [...declared],
    ...listAnswerPaths(
      [source.written, source.written.cases?.defaults, ...entries.map(({ written }) => written)],
      settings.root,
    ),
  };
  const skills = settings.skills.map((skill) => withhold(skill, privatePaths, problems));
  if (cases.length > 0) {
    problems.push(...unmatched.map((message) => ({ file, line: 1, column: 1, severity: "warning" as const, message })));
  }
  const warnings = requireValid(problems, strict);
  if (cases.length === 0) {
    const reason =
      unmatched.join(" ") || (options.tags ? "the filters together leave none." : "--exclude-case-name leaves none.");
    const unreadable = caseProblems.flat().map(formatProblem);
    const advice = `No case of ${shortPath(file)} is selected: ${reason}`;
    throw new NoCaseSelected([...unreadable, advice].join("\n"), '"skill-up list-cases" shows the ids.');
  }
  return { ...settings, file, skills, privatePaths, cases, warnings };
}

/** The engine and environment of a skill's eval.yaml and the config files. Its cases are not read. */
export function loadSettings(root: string, options: EngineOptions): Partial<Suite> {
  const file = findSkillEvalFile(resolve(root));
  const warnings: Problem[] = [];
  const defaultsFiles = options.configFiles ? listDefaultsFiles(file ?? root, options.configFiles, warnings) : [];
  if (!file && defaultsFiles.length === 0) return {};
  const source = file ? readEvalYaml(file, defaultsFiles) : sourceFromConfigs(resolve(root), defaultsFiles);
  const { engine, environment } = resolveSettings(source, options);
  return { engine, environment, warnings: requireValid([...warnings, ...source.scope.problems], false) };
}

/** The cases' labels and first prompts, with no check of what they name. A missing case file is a warning. */
export function listCases(path: string, configFiles?: ConfigFiles): { cases: Case[]; warnings: Problem[] } {
  const { source } = readSource(resolve(path), configFiles);
  const cases: Case[] = [];
  const problems: Problem[] = [];
  for (const entry of source.cases) {
    if (entry.state === "missing") problems.push(...entry.scope.problems.map(asWarning));
    else if (entry.state === "unreadable") problems.push(...entry.scope.problems);
    else cases.push(labelledCase(entry));
  }
  return {
    cases,
    warnings: requireValid(cases.length > 0 ? problems : [...source.scope.problems, ...problems], false),
  };
}

/** Throws if there is an error, or under `strict` any problem. Otherwise returns the warnings without duplicates. */
export function requireValid(found: Problem[], strict: boolean): Problem[] {
  const problems = [...new Map(found.map((problem) => [formatProblem(problem), problem])).values()];
  if (strict && problems.length > 0)
    throw new InputError(problems.map((problem) => ({ ...problem, severity: "error" })));
  if (problems.some(({ severity }) => severity === "error")) throw new InputError(problems);
  return problems;
}

function brokenCase(entry: CaseSource, fault: Problem): Case {
  return { ...labelledCase(entry), broken: true, skip: `the case does not load: ${formatProblem(fault)}` };
}

function readSource(
  file: string,
  configFiles?: ConfigFiles,
  grants?: Grants,
): { source: SuiteSource; defaultsFiles: string[] } {
  const warnings: Problem[] = [];
  const defaultsFiles = configFiles ? listDefaultsFiles(file, configFiles, warnings) : [];
  const source = readFormat(file, defaultsFiles, grants);
  source.scope.problems.push(...warnings);
  return { source, defaultsFiles };
}

function readFormat(file: string, defaultsFiles: string[], grants?: Grants): SuiteSource {
  if (readPathKind(file) === "folder") return readPluginEval(file, defaultsFiles, grants);
  const source = (isEvalsJson(file) ? readEvalsJson : readEvalYaml)(file, defaultsFiles);
  if (grants?.scaffold || grants?.allowTools)
    source.scope.warn(`is not in the format of "claude plugin eval", so --scaffold and --allow-tools have no effect`);
  return source;
}

function sourceFromConfigs(root: string, configFiles: string[] = []): SuiteSource {
  const problems: Problem[] = [];
  const noSuite = { value: {}, locate: () => ({ file: root, line: 1, column: 1 }) };
  const { value: written, locate } = withDefaults(noSuite, configFiles, problems);
  return { written, whole: true, scope: createScope(root, locate, problems), cases: [] };
}

function asWarning(problem: Problem): Problem {
  return { ...problem, severity: "warning" };
}

function inFileOrder(problems: Problem[]): Problem[] {
  return problems.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column);
}
