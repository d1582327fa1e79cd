import { basename, join, parse, resolve } from "node:path";
import * as z from "zod";
import type { Problem } from "../base/errors/problems.js";
import { isWithin } from "../base/files/confine.js";
import { listNames } from "../base/files/folder.js";
import { readPathKind, readTextFile } from "../base/files/text-file.js";
import { loadFile } from "../base/yaml/load.js";
import { FOLDER_NAME, frontmatterYaml, isSkill, MANUAL, readSkill } from "./skill.js";
import type { SkillSource } from "./types.js";

const MANIFEST = ".claude-plugin/plugin.json";

/** What a plugin may have besides skills: its name in words, its key in the manifest, and its usual place. */
const PARTS = [
  ["hooks", "hooks", "hooks/hooks.json"],
  ["commands", "commands", "commands"],
  ["agents", "agents", "agents"],
  ["programs in bin/", "bin", "bin"],
  ["output styles", "outputStyles", "output-styles"],
  ["language servers", "lspServers", ".lsp.json"],
  ["MCP servers", "mcpServers", ".mcp.json"],
] as const;

const manifestSchema = z.looseObject({
  name: z.string().optional(),
  skills: z.array(z.string()).optional(),
  experimental: z.looseObject({ evals: z.string().optional() }).optional(),
});

/**
 * The plugin's manifest. A top-level plugin.json counts only beside skills/, because other programs use that name too.
 */
export function findPluginManifest(dir: string): string | undefined {
  const names = readPathKind(join(dir, "skills")) === "folder" ? [MANIFEST, "plugin.json"] : [MANIFEST];
  return names.map((name) => join(dir, name)).find((file) => readPathKind(file) === "file");
}

/** A folder with a SKILL.md is a skill, even if it is published as a plugin too. */
export function isPlugin(dir: string): boolean {
  return !isSkill(dir) && findPluginManifest(dir) !== undefined;
}

/** The whole plugin in `dir`. Faults of its manifest go to `problems`. */
export function readPlugin(dir: string, problems: Problem[] = []): SkillSource {
  const declared = readManifest(dir, problems).name?.trim() ?? "";
  const name = FOLDER_NAME.test(declared.replaceAll(".", "-")) ? declared : basename(resolve(dir));
  return { ...readSkill(dir), name, names: [], plugin: true };
}

/** Replaces each plugin with its skills, which can also be named `plugin:skill`. */
export function expandPlugins(sources: SkillSource[]): SkillSource[] {
  return sources.flatMap((source) => (source.plugin ? readPluginSkills(source) : source));
}

/** What `skill_used` and a reference's `skill` may name. A plugin's commands are loaded as its skills are. */
export function listSkillNames(sources: SkillSource[]): string[] {
  return listLoadable(sources).flatMap(({ names }) => names);
}

/** The same, without those that only a user may call. */
export function listOfferedNames(sources: SkillSource[]): string[] {
  return listLoadable(sources).flatMap(({ names, file }) => {
    const read = readTextFile(file);
    return "text" in read && MANUAL.test(frontmatterYaml(read.text) ?? "") ? [] : names;
  });
}

function listLoadable(sources: SkillSource[]): { names: string[]; file: string }[] {
  const skills = expandPlugins(sources).map(({ name, names, path }) => ({
    names: [name, ...names],
    file: join(path, "SKILL.md"),
  }));
  const commands = sources
    .filter(({ plugin }) => plugin)
    .flatMap(({ name, path }) =>
      listPaths(join(path, "commands")).map((file) => ({ names: [`${name}:${parse(file).name}`], file })),
    );
  return [...skills, ...commands];
}

/** In words, what the plugin has besides skills. */
export function otherParts({ path }: SkillSource): (typeof PARTS)[number][0][] {
  const manifest = readManifest(path);
  return PARTS.filter(([, key, place]) => manifest[key] !== undefined || readPathKind(join(path, place))).map(
    ([name]) => name,
  );
}

/** Where a plugin or skill keeps its own suite. A manifest may name another folder inside it. */
export function findEvalFolder(dir: string): string {
  const named = resolve(dir, readManifest(dir).experimental?.evals ?? "evals");
  return named !== resolve(dir) && isWithin(dir, named) ? named : resolve(dir, "evals");
}

/** The folders in which a plugin and its skills keep suites of their own. */
export function evalFolders(plugin: SkillSource): string[] {
  return [
    findEvalFolder(plugin.path),
    join(plugin.path, "evals"),
    ...readPluginSkills(plugin).map(({ path }) => join(path, "evals")),
  ].filter((folder) => folder !== plugin.path && isWithin(plugin.path, folder) && readPathKind(folder) === "folder");
}

/** The plugin's manifest, hooks, commands and agents. They may cite other files by a path from the plugin's root. */
export function citingFiles({ path }: SkillSource): string[] {
  const files = ["hooks", "commands", "agents"].flatMap((folder) => listPaths(join(path, folder)));
  return [findPluginManifest(path) ?? [], files].flat().filter((file) => readPathKind(file) === "file");
}

function readPluginSkills({ name: plugin, path: root }: SkillSource): SkillSource[] {
  const folders = [".", "skills", ...(readManifest(root).skills ?? [])].map((folder) => resolve(root, folder));
  const dirs = folders
    .filter((folder) => isWithin(root, folder))
    .flatMap((folder) => (isSkill(folder) ? folder : folder === root ? [] : listPaths(folder).filter(isSkill)));
  return [...new Set(dirs)].map(readSkill).map((skill) => ({
    ...skill,
    names: [...skill.names, ...skill.names.map((name) => `${plugin}:${name}`)],
  }));
}

function readManifest(dir: string, problems: Problem[] = []): z.output<typeof manifestSchema> {
  const file = findPluginManifest(dir);
  return (file && loadFile(file, manifestSchema, problems)?.value) || {};
}

function listPaths(folder: string): string[] {
  return listNames(folder).map((name) => join(folder, name));
}
