import { describe, expect, test } from "vitest";
import { readJson, skillUp, tempDir } from "./support/cli.js";
import { corpusFiles, hasCorpus } from "./support/corpus.js";
import { startModel } from "./support/model.js";

/** As agent it says one word. As judge it passes every criterion. */
function reply({ text }) {
  const ids = [...text.matchAll(/- (criterion-\d+):/g)].map(([, id]) => id);
  const results = ids.map((criterion_id) => ({ criterion_id, passed: true, evidence: ["seen"], failures: [] }));
  return results.length > 0 ? JSON.stringify({ results }) : "Done.";
}

describe.skipIf(!hasCorpus)("public suites, unchanged and on their own engines", () => {
  test.each(corpusFiles("suite"))("$name runs to a verdict", async ({ file, cases }) => {
    const [model, output] = [await startModel(reply), tempDir()];
    const run = await skillUp(["run", file, "--output-dir", output, "--parallelism", "2"], { env: model.env });
    expect([0, 1], run.all).toContain(run.exitCode);
    const statuses = readJson(output, "iteration-1/result.json").case_results.map(({ status }) => status);
    expect(statuses, run.all).toEqual(Array(cases).fill(expect.stringMatching(/^(PASS|FAIL)$/)));
  });
});
