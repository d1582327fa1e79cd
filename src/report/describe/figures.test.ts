import { expect, test } from "vitest";
import { storedRun } from "../../../e2e/support/stored-runs.js";
import { figures } from "./figures.js";

test.each([
  [{ a: "P" }, undefined],
  [{ a: "P", "a/without_skill": "F" }, "+100 points"],
  [{ a: "P", "a/without_skill": "E" }, "unknown"],
])("the lift of %j is %s", (cases, value) => {
  expect(figures(storedRun(cases).result).find(({ label }) => label === "Lift")?.value).toBe(value);
});
