import { expect, test } from "vitest";
import { skillUp, writeTree } from "./support/cli.js";
import { shellEngine, shellSuite } from "./support/shell-suite.js";

test("new --draft names the drafts that the suite's list of files leaves out", async () => {
  const drafted = { input: { prompt: "Plan it." }, reference: [{ say: "zebra" }], expect: { must_contain: ["zebra"] } };
  const agent = `#!/bin/sh\nmkdir -p evals/cases; echo '${JSON.stringify(drafted)}' > evals/cases/new.yaml; echo done`;
  const settings = { engine: shellEngine(`${writeTree({ agent })}/agent`), cases: { files: ["evals/cases/a.yaml"] } };
  const { exitCode, all } = await skillUp(["new", shellSuite({ a: "echo ok" }, { settings }).root, "--draft"]);
  expect([exitCode, all]).toEqual([0, expect.stringMatching(/add these to cases.files in .*: evals\/cases\/new.yaml/)]);
});
