import { isDocument } from "../documents/text.js";
import { ruleFacts } from "../rules/index.js";
import { isGlob } from "../rules/workspace-files.js";
import { rulesOf } from "../suite/case-rules.js";
import type { Case } from "../suite/types.js";

/**
 * Whether the first release read a case's checks as they are read now. It knew no globs, documents or value matchers,
 * and `Bash` was only Claude Code's shell, so its PASS under the same digest may be one that the checks now refuse.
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
