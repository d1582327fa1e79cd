import { join, posix, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { type Problem, UsageError } from "../errors/problems.js";
import { kindOf, readTextFile } from "../files/text-file.js";
import { citationsIn } from "./citations.js";
import { parseFrontmatter } from "./skill.js";

const RESOURCE = /^(references|assets|scripts)\/./;

/** Warnings about a skill's own files: its frontmatter, and the resources that it cites. */
export function checkSkill(path: string, { uncited = false }: { uncited?: boolean }): Problem[] {
  const dir = resolve(path);
  if (kindOf(dir) !== "folder") throw new UsageError(`--skill needs a skill's folder, and ${path} is not a folder.`);
  const file = join(dir, "SKILL.md");
  const read = readTextFile(file);
  if ("fault" in read) return [warning(file, `SKILL.md ${read.fault}`)];
  const broken = citationsIn(read.text)
    .filter((cited) => RESOURCE.test(cited.path) && !kindOf(join(dir, cited.path)))
    .map(({ path: cited, ...place }) => ({ ...warning(file, `cites ${cited}, which does not exist`), ...place }));
  return [...checkFrontmatter(read.text, file), ...broken, ...(uncited ? uncitedFiles(dir) : [])];
}

/** Agent CLIs pass over a skill whose frontmatter they cannot read. */
export function checkSkillHeader(dir: string): Problem[] {
  const file = join(dir, "SKILL.md");
  const read = readTextFile(file);
  return "text" in read ? checkFrontmatter(read.text, file) : [];
}

function checkFrontmatter(text: string, file: string): Problem[] {
  const problems: Problem[] = [];
  const frontmatter = parseFrontmatter(text, file, problems);
  if (!frontmatter) return [warning(file, `SKILL.md must start with frontmatter between two "---" lines`)];
  return [
    ...problems.map((problem): Problem => ({ ...problem, severity: "warning" })),
    ...(["name", "description"] as const)
      .filter((key) => !frontmatter[key]?.trim())
      .map((key) => warning(file, `the frontmatter has no "${key}"`)),
  ];
}

function uncitedFiles(dir: string): Problem[] {
  const resources = globSync("{references,assets,scripts}/**", { cwd: dir }).sort();
  const known = new Set([...resources, ...globSync("*.md", { cwd: dir })]);
  // The loop also visits what it adds.
  const reached = new Set(["SKILL.md"]);
  for (const source of reached) {
    const read = readTextFile(join(dir, source));
    for (const { path } of "text" in read ? citationsIn(read.text) : []) {
      for (const target of [posix.normalize(path), posix.join(posix.dirname(source), path)]) {
        if (known.has(target)) reached.add(target);
        else if (RESOURCE.test(target)) {
          for (const file of resources.filter((each) => each.startsWith(posix.join(target, "/")))) reached.add(file);
        }
      }
    }
  }
  return resources
    .filter((file) => !reached.has(file))
    .map((file) => warning(join(dir, file), `${file} is not cited by SKILL.md, or by a file that it leads to`));
}

function warning(file: string, message: string): Problem {
  return { file, line: 1, column: 1, severity: "warning", message };
}
