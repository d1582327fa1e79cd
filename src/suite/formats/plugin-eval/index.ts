import { dirname, isAbsolute, join, resolve } from "node:path";
import { InputError, type Location, type Problem } from "../../../base/errors/problems.js";
import { isWithin } from "../../../base/files/confine.js";
import { listNames } from "../../../base/files/folder.js";
import { readPathKind, readTextFile } from "../../../base/files/text-file.js";
import { formatList, plural } from "../../../base/text/printable.js";
import { withDefaults } from "../../config-defaults.js";
import { findPluginManifest } from "../../plugin.js";
import type { WrittenCase } from "../../schema/case.js";
import type { WrittenEval } from "../../schema/eval.js";
import { createScope, slashed } from "../../scope.js";
import { ancestors, findSkillRoot, isSkill } from "../../skill.js";
import type { CaseSource, Grants, SuiteSource } from "../../source.js";
import { SKILL_DIR_VARIABLE } from "../../variables.js";
import { assignIds, type CaseFolder, readCaseFolder } from "./case.js";
import { CASE_FILES, caseFolders, gradersWithoutCase } from "./find.js";
import { indicatorsAmong, translateGraders, warnOfUnmockedTools } from "./graders.js";
import { declaredServers, readMocks } from "./mocks.js";
import { grantTools } from "./tools.js";

const DEFAULTS = { runs: 3, threshold: 1, modelTurns: 10 };
const DEFINITIONS = [...Object.values(CASE_FILES), "graders", "mocks"];

/**
 * Reads a folder of `claude plugin eval` cases. Without `grants` nothing will run, so missing grants get no warning.
 */
export function readPluginEval(folder: string, configFiles: string[] = [], grants?: Grants): SuiteSource {
  const problems: Problem[] = [];
  const root = findSkillRoot(folder);
  const at = { file: folder, line: 1, column: 1 };
  const read = [...caseFolders(folder)].map((dir) => readCaseFolder(dir, root));
  if (read.length === 0)
    throw new InputError([{ ...at, severity: "error", message: "no folder here has a prompt.md or a case.yaml" }]);
  const pluginLists = read.map(resolvePlugins);
  const plugins = commonest(pluginLists);
  const suiteKeys: WrittenEval = {
    skills: plugins.map((dir) => ({ source: "plugin", path: slashed(root, dir), beside_workspace: true })),
    cases: { repeat: DEFAULTS.runs, threshold: DEFAULTS.threshold },
  };
  const { value: written, locate } = withDefaults({ value: suiteKeys, locate: () => at }, configFiles, problems);
  const scope = createScope(root, locate, problems);
  const warn = (message: string): void => void problems.push({ ...at, severity: "warning", message });
  if (plugins.length === 0) warn("the suite is in no plugin or skill, and its cases name none, so none is installed");
  for (const dir of gradersWithoutCase(folder))
    warn(`${slashed(folder, dir)} has graders but no prompt.md or case.yaml, so it is no case`);
  if (grants) warnOfGrants(read, grants, at);
  const declared = declaredServers(plugins);
  const ids = assignIds(read, folder);
  const cases = read.map((caseFolder, index) => {
    const source = { id: ids[index] as string, ...convert(caseFolder, folder, declared, grants ?? {}) };
    if (String(pluginLists[index]) === String(plugins)) return source;
    const skip = "it names other plugins than most cases do, and a suite has one set of them";
    caseFolder.scopeOf("plugins").warn("differs from that of most cases, so the case is skipped");
    return { ...source, written: { ...source.written, skip } };
  });
  return { written, whole: true, scope, cases };
}

function convert(
  read: CaseFolder,
  folder: string,
  declared: Map<string, string>,
  grants: Grants,
): Omit<CaseSource, "id"> {
  const { dir, keys, context, graders, at, scope } = read;
  const { root, problems } = scope;
  const outermostFirst = ancestors(dir)
    .filter((parent) => isWithin(folder, parent))
    .reverse();
  const mocks = readMocks(
    outermostFirst.map((parent) => join(parent, "mocks")),
    declared,
    scope,
  );
  warnOfUnmockedTools(graders, mocks.servers);
  const mocksArePlugins = mocks.servers.length > 0 && mocks.servers.every((server) => server.part_of_skill);
  const indicators = grants.baseline ? indicatorsAmong(graders, mocksArePlugins) : [];
  const scaffold = grants.scaffold ? context.scaffold_script : undefined;
  const written: WrittenCase = {
    title: read.name,
    description: [keys.description, keys.expected_outcome].filter(Boolean).join("\n\n") || undefined,
    tags: keys.tags,
    repeat: keys.runs,
    env: keys.env,
    input: { prompt: read.prompt },
    agent: {
      model: keys.model,
      allowed_tools: grantTools(keys.allowed_tools ?? [], grants.allowTools ?? []).allowed,
      disallowed_tools: keys.disallowed_tools,
      append_system_prompt: keys.append_system_prompt,
      max_model_turns: keys.max_turns ?? DEFAULTS.modelTurns,
      history_file: context.history_file,
    },
    constraints: keys.timeout_seconds ? { timeout_seconds: keys.timeout_seconds } : undefined,
    ...(scaffold && scaffoldKeys(scaffold, read)),
    mcp: mocks.servers.length > 0 ? { servers: mocks.servers } : undefined,
    judges: translateGraders(graders, indicators, dir),
  };
  const locate: Parameters<typeof createScope>[1] = ([key, second, third, , tool]) =>
    (key === "judges" ? graders[Number(second)]?.scope.location() : undefined) ??
    (key === "mcp" ? mocks.locate(Number(third), String(tool)) : undefined) ??
    at;
  const copies = (context.add_dirs ?? []).map((path) => resolve(root, path));
  const isWhole = !problems.some(({ severity }) => severity === "error");
  return {
    at,
    written,
    state: isWhole ? "whole" : read.readable ? "partial" : "unreadable",
    scope: createScope(root, locate, problems),
    copies: copies
      .flatMap((from) => (from === dir ? listFixtures(dir) : from))
      .map((from) => ({
        from,
        to: slashed(isWithin(dir, from) ? dir : dirname(from), from),
      })),
  };
}

/**
 * Runs the scaffold as a set-up step, in the empty workspace. It can reach the files beside it through `$0`, so the
 * case depends on all of them.
 */
function scaffoldKeys(script: string, { dir, scope, keys }: CaseFolder): WrittenCase {
  refuseCarriageReturns(resolve(scope.root, script), scope.problems);
  const unset = Object.keys(keys.env ?? {}).map((name) => `unset ${name}; `);
  return {
    setup_steps: [{ run: `${unset.join("")}bash "$${SKILL_DIR_VARIABLE}/${script.replace(/["$`\\]/g, "\\$&")}"` }],
    setup_first: true,
    depends_on: listFixtures(dir).map((path) => slashed(scope.root, path)),
  };
}

/** Except on Windows, bash would run such a script with no error, and make files whose names end in a carriage return. */
function refuseCarriageReturns(file: string, problems: Problem[]): void {
  const read = readTextFile(file);
  if (process.platform === "win32" || "fault" in read) return;
  const line = read.text.split("\n").findIndex((text) => text.endsWith("\r")) + 1;
  const message =
    'this line ends in CRLF, and bash reads the CR as part of the command. Save the script with LF, and add "*.sh text eol=lf" to .gitattributes';
  if (line > 0) problems.push({ file, line, column: 1, severity: "error", message });
}

function listFixtures(dir: string): string[] {
  return listNames(dir).flatMap((name) => (DEFINITIONS.includes(name) ? [] : join(dir, name)));
}

function resolvePlugins({ dir, keys, scope: { root }, scopeOf }: CaseFolder): string[] {
  const isLoadable = (path: string): boolean => isSkill(path) || findPluginManifest(path) !== undefined;
  if (!keys.plugins?.length) return isLoadable(root) ? [root] : [];
  const found = keys.plugins.flatMap((written, index) => {
    const path = resolve(dir, written);
    if (!isAbsolute(written) && readPathKind(path) === "folder") return path;
    scopeOf("plugins").at(index).error(`names ${written}, which is no folder. Its paths start at the case's folder`);
    return [];
  });
  return [...new Set(found)].sort();
}

function commonest(lists: string[][]): string[] {
  const counts = new Map<string, number>();
  for (const list of lists) counts.set(String(list), (counts.get(String(list)) ?? 0) + 1);
  return lists.reduce((best, list) =>
    (counts.get(String(list)) ?? 0) > (counts.get(String(best)) ?? 0) ? list : best,
  );
}

/**
 * Warns of missing --scaffold and --allow-tools. Every case that needs a flag gets the same warning, so it is printed
 * once, and only if such a case is selected.
 */
function warnOfGrants(cases: CaseFolder[], { scaffold, allowTools = [] }: Grants, at: Location): void {
  const warn = (affected: CaseFolder[], message: string): void => {
    for (const { scope } of affected) scope.problems.push({ ...at, severity: "warning", message });
  };
  const scaffolded = scaffold ? [] : cases.filter(({ context }) => context.scaffold_script);
  const names = scaffolded.map(({ name }) => name);
  const which = `${plural(names.length, "case")} (${formatList(names, 3)})`;
  warn(scaffolded, `the scaffold_script of ${which} is left out. If you trust the scripts, add --scaffold`);

  const asking = cases.filter((caseFolder) => listWithheld([caseFolder], allowTools).length > 0);
  const flag = spellGrant(listWithheld(asking, allowTools));
  warn(asking, `cases ask for tools that Claude Code is not given. To grant them, add ${flag}`);
}

/** The flags without which the cases in `folder` lack their scaffold or their tools. */
export function listNeededFlags(folder: string): string[] {
  const cases = [...caseFolders(folder)].map((dir) => readCaseFolder(dir, findSkillRoot(folder)));
  const tools = listWithheld(cases, []);
  return [
    ...(cases.some(({ context }) => context.scaffold_script) ? ["--scaffold"] : []),
    ...(tools.length > 0 ? [spellGrant(tools)] : []),
  ];
}

function listWithheld(cases: CaseFolder[], granted: string[]): string[] {
  return [...new Set(cases.flatMap(({ keys }) => grantTools(keys.allowed_tools ?? [], granted).withheld))];
}

function spellGrant(tools: string[]): string {
  return `--allow-tools "${tools.join(",")}"`;
}
