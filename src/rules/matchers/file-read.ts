import { posix } from "node:path";
import * as z from "zod";
import { listOf } from "../../text/printable.js";
import { byLikeness, quote } from "../excerpt.js";
import { pathSchema, readInside } from "../files.js";
import { allOf, type Finding, matcher, type Subject } from "../matcher.js";
import { type Read, type Reads, readsOf } from "../reads.js";
import { requireAllActions } from "../scripts.js";
import { globTest, isBelow, pathsMatching } from "../workspace-files.js";

/** A line of at least this length is distinctive enough to show that a file was printed. */
const DISTINCTIVE_LINE_LENGTH = 12;

const globs = z.array(pathSchema);

export const fileRead = matcher({
  schema: globs,
  check: (wanted, subject) => checkReads(wanted, true, subject),
  facts: () => ({ readsActions: true, readsFiles: true }),
});

export const fileNotRead = matcher({
  schema: globs,
  check: (unwanted, subject) => checkReads(unwanted, false, subject),
  facts: () => ({ readsActions: true, readsFiles: true, forbidsOnly: true }),
});

/** If a file only may have been read, both `file_read` and `file_not_read` fail, so that neither passes on a guess. */
function checkReads(globs: string[], wanted: boolean, subject: Subject): Finding {
  const reads = readsOf(subject);
  const shown = (text: string): string => quote(subject.redactor.text(text));
  return allOf(
    globs.map((glob): Finding => {
      const expected = `${glob} should ${wanted ? "" : "not "}be read`;
      const tests = [glob, posix.join(glob, "**")].map(globTest);
      const matches = ({ path }: Read): boolean =>
        namesOf(path, subject).some((name) => tests.some((test) => test(name)));
      const hits = [...reads.named.filter(matches), ...readsByContent(glob, reads, subject)];
      const sure = hits.find(({ certain }) => certain);
      if (sure) return { holds: wanted, expected, actual: `${sure.path} was read by ${shown(sure.by)}` };
      const [tried] = hits;
      if (tried) {
        const actual = `${tried.path} may have been read, or was asked for in vain, by ${shown(tried.by)}`;
        return { holds: undefined, expected, actual };
      }
      requireAllActions(subject);
      const others = [...new Set(reads.named.flatMap(({ path, certain }) => (certain ? path : [])))];
      const instead = others.length > 0 ? `; the agent read ${listOf(byLikeness(others, glob, String), 5)}` : "";
      return { holds: !wanted, expected, actual: `${glob} was not read${instead}` };
    }),
  );
}

/**
 * A file's path, and for a skill's file also its path within the skill, because engines install skills in different
 * folders.
 */
function namesOf(path: string, { skills }: Subject): string[] {
  const inSkills = skills
    .filter(({ dir }) => isBelow(dir, path))
    .flatMap(({ dir, names }) => ["", ...names].map((name) => posix.join(name, posix.relative(dir, path))));
  return [path, ...inSkills];
}

/**
 * Finds reads by commands that name no file, such as `find … | xargs cat`, by looking for a file's lines in their
 * output.
 */
function readsByContent(glob: string, { unnamed }: Reads, subject: Subject): Read[] {
  if (unnamed.length === 0) return [];
  const { dir, skills } = subject;
  const inSkills = skills.flatMap((skill) => {
    const name = skill.names.find((skillName) => isBelow(skillName, glob));
    return [glob, ...(name ? [posix.relative(name, glob)] : [])].map((pattern) => posix.join(skill.dir, pattern));
  });
  const paths = [glob, ...inSkills]
    .flatMap((pattern) => [pattern, posix.join(pattern, "**")])
    .flatMap((pattern) => pathsMatching(pattern, dir));
  return [...new Set(paths)].flatMap((path) => {
    const read = readInside(dir, path);
    const all =
      "bytes" in read
        ? read.bytes
            .toString()
            .split("\n")
            .map((line) => line.trim())
        : [];
    const distinctive = all.filter((line) => line.length >= DISTINCTIVE_LINE_LENGTH);
    const lines = distinctive.length > 0 ? distinctive : all.filter(Boolean);
    return unnamed.flatMap(({ by, output, maybe }): Read[] => {
      const seen = lines.filter((line) => output.includes(line)).length;
      const isMost = distinctive.length > 0 && seen > lines.length / 2;
      // An unknown program may have written the file instead of reading it, so this read is never certain.
      if (maybe) return isMost ? [{ path, by, certain: false }] : [];
      const isNamed = by.includes(posix.basename(path)) || output.includes(`${posix.basename(path)}:`);
      return seen > 0 ? [{ path, by, certain: isNamed || isMost }] : [];
    });
  });
}
