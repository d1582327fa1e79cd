import { isDocument } from "../documents/text.js";
import { ruleFacts } from "../rules/index.js";
import { isGlob } from "../rules/workspace-files.js";
import { rulesOf } from "../suite/case-rules.js";
import type { Case } from "../suite/types.js";

/**
 * Whether the first release graded a case's checks as this one does. It had no globs, documents or value matchers, and
 * `Bash` meant only Claude Code's tool. If a case uses those, its old PASS may be a FAIL today.
 */
export function gradedAsInFormat1(testCase: Case): boolean {
  const { expect } = testCase;
  const rules = rulesOf(testCase);
  const listed = [
    ...expect.filesExist,
    ...expect.filesNotExist,
    ...rules.flatMap(({ files_exist = [], files_not_exist = [] }) => [...files_exist, ...files_not_exist]),
  ];
  const read = [...expect.fileContains, ...rules.flatMap((rule) => rule.file_matches ?? [])].map(({ path }) => path);
  const onTools = rules.filter((rule) => ruleFacts(rule).tools.length > 0);
  return (
    ![...listed, ...read].some(isGlob) &&
    !read.some(isDocument) &&
    !/\bBash\b|\{"(regex|contains|equals)":/.test(JSON.stringify(onTools))
  );
}
