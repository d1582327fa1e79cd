import { join } from "node:path";
import { expect, test } from "vitest";
import { suiteOf } from "../../e2e/support/engine-suite.js";
import { loadSuite } from "./load.js";

const root = suiteOf("codex", {
  a: { tag: "smoke" },
  b: { id: "second", title: "Plans it", tags: ["slow", "smoke"] },
  c: {},
});
const load = (options, dir = root) =>
  loadSuite(join(dir, "evals/eval.yaml"), { env: {}, checkEngine: () => [], ...options });
const ids = (options) => load(options).cases.map(({ id }) => id);

test.each([
  "second",
  "demo/second",
  "demo/second (without skill) #2 on codex",
  "b.yaml",
  "evals/cases/b.yaml",
  join(root, "evals/cases/b.yaml"),
  "Plans it",
])("%s names one case", (name) => {
  expect(ids({ include: [name] })).toEqual(["second"]);
  expect(ids({ exclude: [name] })).toEqual(["a", "c"]);
});

test("a case needs one of the tags, and a tag that no case has is named", () => {
  expect(ids({ tags: ["smoke"] })).toEqual(["a", "second"]);
  expect(ids({ tags: ["slow,functional_test"] })).toEqual(["second", "c"]);
  expect(() => ids({ tags: ["smok"] })).toThrow('--tag "smok" is on no case. Did you mean "smoke"?');
});

test("a PATH that counts on expansion gets a warning, and a missing folder an error", () => {
  const loaded = (environment) =>
    load({}, suiteOf("codex", { a: {} }, { environment: { type: "none", ...environment } }));
  expect(loaded({ env: { PATH: "./bin:$PATH" } }).warnings[0].message).toContain("environment.path");
  expect(() => loaded({ path: ["bin"] })).toThrow("names bin, which does not exist");
  expect(loaded({ path: ["${workspace}/.venv/bin"] }).environment.path).toEqual([".venv/bin"]);
});
