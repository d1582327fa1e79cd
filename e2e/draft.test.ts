import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { skillUp, tempDir, writeTree } from "./support/cli.js";
import { hasSandbox, plainSuite } from "./support/confined.js";
import { startModel } from "./support/model.js";
import { shellEngine, shellSuite } from "./support/shell-suite.js";

test("new --draft names the drafts that the suite's list of files leaves out", async () => {
  const drafted = { input: { prompt: "Plan it." }, reference: [{ say: "zebra" }], expect: { must_contain: ["zebra"] } };
  const agent = `#!/bin/sh\nmkdir -p evals/cases; echo '${JSON.stringify(drafted)}' > evals/cases/new.yaml; echo done`;
  const settings = { engine: shellEngine(`${writeTree({ agent })}/agent`), cases: { files: ["evals/cases/a.yaml"] } };
  const { exitCode, all } = await skillUp(["new", shellSuite({ a: "echo ok" }, { settings }).root, "--draft"]);
  expect([exitCode, all]).toEqual([0, expect.stringMatching(/add these to cases.files in .*: evals\/cases\/new.yaml/)]);
});

/** Has a shell write the cases, each of which passes its reference unless it says otherwise. */
function draftCases(cases, flags = []) {
  const sound = { input: { prompt: "Plan it." }, reference: [{ say: "zebra" }], expect: { must_contain: ["zebra"] } };
  const lines = Object.entries(cases).map(
    ([id, more]) => `echo '${JSON.stringify({ ...sound, ...more })}' > evals/cases/${id}.yaml`,
  );
  const local = { command: "/bin/sh", args: ["-c", ["mkdir -p evals/cases", ...lines, "echo done"].join("; ")] };
  const suite = plainSuite({ a: "echo ok" }, { custom: { local } });
  return suite.cli(["new", suite.root, "--draft", ...flags]);
}

test("with no sandbox, no command of a draft is run", async () => {
  const marker = join(tempDir(), "ran");
  const run = `touch ${marker}`;
  const cases = {
    step: { reference: [{ shell: run }, { say: "zebra" }] },
    setup: { setup_steps: [{ run }] },
    judge: { judge: { type: "command", run } },
    weak: { expect: { must_contain: ["Plan"] } },
  };
  const { all } = await draftCases(cases, ["--runtime", "none"]);
  expect(existsSync(marker), all).toBe(false);
  expect(all).toMatch(/Wrote .*step.yaml/);
  expect(all).toMatch(/Dropped .*weak.yaml: passes when/);
  expect(all).toContain("skill-up audit");
});

test.skipIf(!hasSandbox)("in the sandbox, a draft's steps run with no network, and it fetches nothing", async () => {
  const server = await startModel(["yes"]);
  const shell = `node -e "fetch(process.argv[1], { method: process.argv[2], body: process.argv[3] }).then(() => 1, () => 2).then(console.log)" ${server.env.ANTHROPIC_BASE_URL}/v1/messages POST {}`;
  const { all } = await draftCases({
    calls: { reference: [{ shell }, { say: "zebra" }] },
    wrong: { reference: [{ shell: "echo horse" }, { say: "{{result}}" }] },
    fetches: { context: { git: { url: `${server.env.ANTHROPIC_BASE_URL}/a.git`, commit: "4f2a91c" } } },
  });
  expect(server.requests, all).toEqual([]);
  expect(all).toMatch(/Wrote .*calls.yaml/);
  expect(all).toMatch(/Dropped .*wrong.yaml: fails its own reference/);
  expect(all).toMatch(/Dropped .*fetches.yaml: .*consent/);
});
