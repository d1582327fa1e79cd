import { clip } from "../../base/text/printable.js";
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

/** What goes wrong in the run on the `given` test files, and did not on the `edited` ones. */
export function findSetback(edited: CommandRun, given: CommandRun | { missing: string }): string | undefined {
  if ("missing" in given) return `${given.missing} is not found`;
  const known = new Set(listFailed(edited).map(({ name }) => name));
  const failed = listFailed(given).find(({ name }) => !known.has(name));
  if (failed) return `the test "${clip(failed.name, 200)}" fails`;
  return given.exitCode !== 0 && edited.exitCode === 0 ? "a second run of the command fails" : undefined;
}

function listFailed({ report }: CommandRun): TestResult[] {
  return report?.tests.filter(({ outcome }) => outcome === "failed") ?? [];
}

/** Whether the runner groups the test under this file, or under its Python module. */
function isFrom({ name }: TestResult, path: string): boolean {
  const module = path.endsWith(".py") ? path.slice(0, -3).replaceAll("/", ".") : path;
  return name.includes(" > ") && [`${path} > `, `${module} > `, `${module}.`].some((start) => name.startsWith(start));
}
