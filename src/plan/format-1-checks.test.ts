import { expect, test } from "vitest";
import { gradedAsInFormat1 } from "./format-1-checks.js";

test.each([
  [{ filesExist: ["a.txt"] }, [{ tool_called: { name: "mcp__a__b", args: { id: 7 } } }], true],
  [{ filesNotExist: ["*.py"] }, [], false],
  [{ fileContains: [{ path: "a.xlsx" }] }, [], false],
  [{}, [{ file_matches: [{ path: "**/*.md" }] }], false],
  [{}, [{ tool_not_called: { name: "Bash" } }], false],
  [{}, [{ tool_not_called: { name: "mcp__a__b", args: { id: { regex: "7" } } } }], false],
])("whether the first release's verdict on %j and %j stands: %s", (own, success, stands) => {
  const checks = { filesExist: [], filesNotExist: [], fileContains: [], rules: [], ...own };
  const judges = { members: [{ type: "rule_based", success, failure: [] }] };
  expect(gradedAsInFormat1({ expect: checks, judges })).toBe(stands);
});
