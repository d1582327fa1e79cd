import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import type { Problem } from "../base/errors/problems.js";
import { readPathKind, readTextFile } from "../base/files/text-file.js";
import { parseDocument } from "../base/yaml/load.js";
import type { SkillSource, Suite } from "./types.js";

const MAX_LEVELS_UP = 10;
const FRONTMATTER = /^---[ \t]*\r?\n((?:[^\n]*\n)*?)---[ \t]*(?:\r?\n|$)/;
export const FOLDER_NAME = /^(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,63}$/i;
/** In the frontmatter of a skill that only a user may call. */
export const MANUAL = /^["']?disable-model-invocation["']?:\s*["']?true/im;

const frontmatterSchema = z.looseObject({ name: z.string().optional(), description: z.string().optional() });

export function isSkill(dir: string): boolean {
  return readPathKind(join(dir, "SKILL.md")) === "file";
}

/** `dir` and the folders above it, nearest first. */
export function ancestors(dir: string): string[] {
  return dirname(dir) === dir ? [dir] : [dir, ...ancestors(dirname(dir))];
}

/** The top of the nearest git checkout at or above `dir`. */
export function findCheckout(dir: string): string | undefined {
  return ancestors(dir).find((folder) => readPathKind(join(folder, ".git")));
}

/** The nearest skill at or above an eval file's folder. */
export function skillAbove(file: string): string | undefined {
  return ancestors(dirname(file))
    .slice(0, MAX_LEVELS_UP + 1)
    .find(isSkill);
}

/** The skill root of an eval file, or of a folder of `claude plugin eval` cases. */
export function findSkillRoot(file: string): string {
  if (readPathKind(file) === "folder") {
    const isRoot = (dir: string): boolean =>
      isSkill(dir) || readPathKind(join(dir, ".claude-plugin/plugin.json")) === "file";
    return (basename(file) === "evals" ? undefined : ancestors(dirname(file)).find(isRoot)) ?? dirname(file);
  }
  return skillAbove(file) ?? dirname(dirname(file));
}

/** The frontmatter's YAML. An empty line replaces the opening `---`, so that line numbers match the file's. */
export function frontmatterYaml(text: string): string | undefined {
  const yaml = FRONTMATTER.exec(text)?.[1];
  return yaml === undefined ? undefined : `\n${yaml}`;
}

/** `undefined` if the text has no closed frontmatter. YAML errors go to `problems`. */
export function parseFrontmatter(
  text: string,
  file: string,
  problems: Problem[],
): z.output<typeof frontmatterSchema> | undefined {
  const yaml = frontmatterYaml(text);
  if (yaml === undefined) return undefined;
  // Agents load skills whose description is not valid YAML, so the name must still be found.
  const line = (key: string): string | undefined =>
    new RegExp(`^${key}:[ \\t]*["']?(.*?)["']?[ \\t]*$`, "m").exec(yaml)?.[1];
  const parsed = parseDocument(yaml, file, frontmatterSchema, problems);
  return parsed?.value ?? { name: line("name"), description: line("description") };
}

/** The skill in `dir` with default settings: all its files, installed in the engine's skill folder. */
export function readSkill(dir: string): SkillSource {
  const path = resolve(dir);
  const file = join(path, "SKILL.md");
  const read = readTextFile(file);
  const declared = "text" in read ? parseFrontmatter(read.text, file, [])?.name?.trim() : undefined;
  const folder = basename(path);
  return {
    name: declared && FOLDER_NAME.test(declared) ? declared : folder,
    names: [...new Set([declared || folder, folder])],
    path,
    target: undefined,
    include: [],
    exclude: [],
    withheld: [],
    cited: [],
  };
}

/** The skill under test: the one at the skill root, or else the first. */
export function testedSkill({ skills, root }: Pick<Suite, "skills" | "root">): SkillSource | undefined {
  return skills.find(({ path }) => path === root) ?? skills[0];
}
