import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { writeResultJson } from "./write.js";

const dir = mkdtempSync(join(tmpdir(), "su-write-"));
const file = join(dir, "result.json");
afterAll(() => rmSync(dir, { recursive: true }));

test("a result written a case at a time is the same text as one written whole", () => {
  const property = fc.property(fc.array(fc.jsonValue()), fc.jsonValue(), (case_results, more) => {
    const result = { skill_name: '\n  "case_results": []', nested: { case_results: [] }, case_results, more };
    writeResultJson(file, result);
    expect(readFileSync(file, "utf8")).toBe(`${JSON.stringify(result, null, 2)}\n`);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a write that fails leaves the earlier file, and nothing else", () => {
  writeResultJson(file, { case_results: [1] });
  expect(() => writeResultJson(file, { case_results: [2, 3n] })).toThrow("BigInt");
  expect([readdirSync(dir), JSON.parse(readFileSync(file, "utf8"))]).toEqual([["result.json"], { case_results: [1] }]);
});
