import { join } from "node:path";
import { expect, test } from "vitest";
import { loadWritten } from "../../e2e/support/suites.js";

const FILES = { "lib/a.sh": "", "lib/.b.sh": "", "lib/c.txt": "", LICENSE: "", "../shared/d.md": "" };

test("a case depends on what the eval file, the defaults and the case itself name", () => {
  const { root, first, problems } = loadWritten(
    {
      depends_on: { files: "lib/*.sh", env: ["REGION"] },
      cases: { defaults: { depends_on: { files: ["../shared"] } } },
    },
    { depends_on: ["lib\\a.sh", "LICENSE", "$A", "env:b", "TIER", "REGION"] },
    FILES,
  );
  expect(problems).toEqual([]);
  expect(first.dependsOn).toEqual({
    files: ["LICENSE", "lib/.b.sh", "lib/a.sh", "../shared"].map((path) => join(root, path)),
    env: ["A", "REGION", "TIER", "b"],
    globs: ["lib/*.sh"],
  });
});

test("one text is a list of one", () => {
  expect(loadWritten({ depends_on: "$A" }).first.dependsOn).toEqual({ files: [], env: ["A"] });
});

test("a missing file and a glob with no match warn, and a misspelt key is an error", () => {
  expect(loadWritten({}, { depends_on: ["gone.txt", "lib/*.py"] }, FILES).problems).toEqual([
    expect.stringMatching(/^cases.a.yaml:4:5 warning .*gone.txt, which does not exist/),
    expect.stringMatching(/^cases.a.yaml:5:5 warning .*matches nothing/),
  ]);
  expect(loadWritten({}, { depends_on: { file: ["a"] } }).problems).toEqual([
    expect.stringMatching(/^cases.a.yaml:4:3 error .*Did you mean "files"/),
  ]);
});
