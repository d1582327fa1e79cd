import { expect, test } from "vitest";
import { nearestRule } from "./rules.js";

test("of rules that each miss one key, the nearest is the one most like the call", () => {
  const rules = [{ command: "gh pr checks" }, { args: ["run", "rerun", "7"] }].map((when) => ({ when, whenState: {} }));
  const call = { command: "gh run rerun 8", args: ["run", "rerun", "8"] };
  expect(nearestRule({ rules }, call, {}, [])).toMatch(/^The nearest is rule 2,/);
});
