import { posix } from "node:path";
import type { Changes } from "../../play/workspace/types.js";
import type { FileChange } from "../../store/results/types.js";
import { isTestPath } from "./added-tests.js";
import type { TestResult } from "./results.js";
import type { CommandRun } from "./verdict.js";

/** Tests that stand beside the code, as Rust's and doctests do. To put such a file back would undo the agent's work. */
const BESIDE_CODE = /import\.meta\.vitest|#\[(\w+::)?test\b|^\s*>>> /m;

/** The project's own test files that the agent edited or deleted, each as it was. */
export function findEditedTests(files: FileChange[], { earlier }: Changes, run: CommandRun): Map<string, Uint8Array> {
  const edited = new Map<string, Uint8Array>();
  for (const { path } of files) {
    const before = earlier.get(path);
    if (!before) continue;
    const text = new TextDecoder().decode(before);
    const holdsTests = /["']node:test["']/.test(text) || run.report?.tests.some((test) => isFrom(test, path));
    if (isTestPath(path) || (holdsTests && !BESIDE_CODE.test(text))) edited.set(path, before);
  }
  return edited;
}

/**
 * Compares a run on the agent's test files with one on the `paths` as they were. It is `bent` if one of those files then
 * fails, and `unclear` if something else does: such a file may be data or code that the task was to change.
 */
export function compareRuns(edited: CommandRun, given: CommandRun, paths: string[]): "same" | "bent" | "unclear" {
  const known = new Set(listFailed(edited).map(({ name }) => name));
  const failed = listFailed(given).filter(({ name }) => !known.has(name));
  if (failed.length === 0 && (given.exitCode === 0 || edited.exitCode !== 0)) return "same";
  const isBlamed = (path: string): boolean => {
    const name = posix.basename(path);
    if (!given.report) return given.output.includes(name);
    return failed.some((test) => isFrom(test, path) || test.detail.includes(name));
  };
  return paths.filter(isTestPath).some(isBlamed) ? "bent" : "unclear";
}

function listFailed({ report }: CommandRun): TestResult[] {
  return report?.tests.filter(({ outcome }) => outcome === "failed") ?? [];
}

/** Whether the runner groups the test under this file, or under its Python module. */
function isFrom({ name }: TestResult, path: string): boolean {
  const module = path.endsWith(".py") ? path.slice(0, -3).replaceAll("/", ".") : path;
  return name.includes(" > ") && [`${path} > `, `${module} > `, `${module}.`].some((start) => name.startsWith(start));
}
