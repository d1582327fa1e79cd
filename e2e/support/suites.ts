import { join, relative } from "node:path";
import { loadSuite } from "../../src/suite/load.js";
import { skillMd, writeTree } from "./cli.js";

export const HEAD = { schema_version: "v1alpha1", environment: { type: "none" }, engine: { name: "claude_code" } };
export const PROMPT = { input: { prompt: "hi" } };

/** Writes a suite of one case and loads it. `problems` are as printed, from the skill's `evals` folder. */
export function loadWritten(evalKeys = {}, caseKeys = {}, files = {}, options = {}) {
  const root = writeTree({
    "SKILL.md": skillMd("planner"),
    "evals/eval.yaml": { ...HEAD, ...evalKeys },
    "evals/cases/a.yaml": typeof caseKeys === "string" ? caseKeys : { ...PROMPT, ...caseKeys },
    ...files,
  });
  const shown = (problems) =>
    problems.map((p) => `${relative(join(root, "evals"), p.file)}:${p.line}:${p.column} ${p.severity} ${p.message}`);
  try {
    const suite = loadSuite(join(root, "evals/eval.yaml"), { env: {}, ...options });
    return { root, suite, first: suite.cases[0], problems: shown(suite.warnings) };
  } catch (error) {
    if (!error.problems) throw error;
    return { root, problems: shown(error.problems) };
  }
}
