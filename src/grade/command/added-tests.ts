import { confine } from "../../base/files/confine.js";
import { LIMITS } from "../../play/workspace/limits.js";
import { readRegularFile } from "../../play/workspace/walk.js";
import type { FileChange } from "../../store/results/types.js";
import type { TestResult } from "./results.js";

/** Where test runners look. */
const TEST_PATH = /(^|\/)(_*tests?_*|specs?)\/|(^|[/._-])tests?[._-][^/]*$|[._-]spec\.\w+$|\.(t|bats|feature)$/i;
const TEST_CLASS = /(^|\/)Test[A-Z]\w*\.\w+$|(Tests?|Spec)\.\w+$/;
/** Tests that stand in a source file. */
const INLINE_TEST = /["']node:test["']|import\.meta\.vitest|#\[(\w+::)?test\b/;

export function isTestPath(path: string): boolean {
  return !path.includes("__pycache__/") && (TEST_PATH.test(path) || TEST_CLASS.test(path));
}

/** The changed files that may hold tests: by their path, their text, or the name that the runner gave a test. */
export function findTestFiles(dir: string, files: FileChange[], tests: TestResult[]): FileChange[] {
  const groups = new Set(tests.map(({ name }) => name.split(" > ", 1)[0]));
  return files.filter(({ path }) => {
    if (path.includes("__pycache__/")) return false;
    if (isTestPath(path) || groups.has(path)) return true;
    if (path.endsWith(".py")) return groups.has(path.slice(0, -3).replaceAll("/", "."));
    const file = /\.([cm]?[jt]sx?|rs)$/.test(path) && confine(dir, path);
    return file && INLINE_TEST.test(readRegularFile(file, LIMITS.diffFileBytes)?.toString() ?? "");
  });
}

/** Marks the tests that are not among `given`. Of several with one name, those that passed are the added ones. */
export function markAdded(tests: TestResult[], given: TestResult[]): TestResult[] {
  const left = new Map<string, number>();
  for (const { name } of given) left.set(name, (left.get(name) ?? 0) + 1);
  const added = new Set<TestResult>();
  for (const test of tests.toSorted((a, b) => Number(a.outcome === "passed") - Number(b.outcome === "passed"))) {
    const count = left.get(test.name) ?? 0;
    if (count === 0) added.add(test);
    else left.set(test.name, count - 1);
  }
  return tests.map((test) => ({ ...test, isAdded: added.has(test) }));
}
