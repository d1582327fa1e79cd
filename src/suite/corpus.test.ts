import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { listCases, loadSuite } from "./load.js";

const CORPUS = resolve(import.meta.dirname, "../../../shared/corpus");
const INDEX = resolve(CORPUS, "index.tsv");
const present = existsSync(INDEX);
if (!present) console.warn(`Skipping the public suites: there is no ${INDEX}`);

const rows = (present ? readFileSync(INDEX, "utf8").trim().split("\n") : [])
  .map((line) => line.split("\t"))
  .filter(([, , , kind]) => kind === "suite" || kind === "evals-json")
  .map(([repo, , , , path, cases]) => [`${repo.replace("/", "+")}/${path}`, Number(cases)]);

describe.skipIf(!present)("public suites", () => {
  test("are listed in the index", () => expect(rows.length).toBeGreaterThan(0));

  test.each(rows)("%s has %i cases, and no error but files left out of the corpus", (path, cases) => {
    const file = resolve(CORPUS, path);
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
