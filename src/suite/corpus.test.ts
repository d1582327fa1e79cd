import { describe, expect, test } from "vitest";
import { corpusFiles, hasCorpus } from "../../e2e/support/corpus.js";
import { listCases, loadSuite } from "./load.js";

const rows = corpusFiles("suite", "evals-json");

describe.skipIf(!hasCorpus)("public suites", () => {
  test("are listed in the index", () => expect(rows.length).toBeGreaterThan(0));

  test.each(rows)("$name has $cases cases, and no error but files left out of the corpus", ({ file, cases }) => {
    expect(listCases(file).cases).toHaveLength(cases);
    expect(errorsOf(file).filter(({ message }) => !message.includes("which does not exist"))).toEqual([]);
  });
});

function errorsOf(file) {
  try {
    expect(loadSuite(file).skills).toHaveLength(1);
    return [];
  } catch (error) {
    if (!error.problems) throw error;
    return error.problems.filter(({ severity }) => severity === "error");
  }
}
