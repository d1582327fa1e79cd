import { existsSync } from "node:fs";
import { join } from "node:path";
import { readJson, skillMd, skillUp, writeTree } from "./cli.js";

export const MAIN_ENGINES = ["claude_code", "codex"];
/** For the tests that hold on any engine. The other CLIs start too slowly for every run, so they are asked for by name. */
export const CONFORMING_ENGINES = process.env.SKILL_UP_TEST_ENGINES?.split(",") ?? MAIN_ENGINES;
export const isAskedFor = (engine) => CONFORMING_ENGINES.includes(engine);
export const MOCK = { name: "notes", mode: "mocked", tool_responses: { get: "NOTE-{{params.id}}" } };

/** A skill named `demo` with the given cases, by id. A case without `input` gets a prompt. */
export function suiteOf(engine, cases, { files = {}, ...more } = {}) {
  const caseFiles = Object.entries(cases).map(([id, body]) => [
    `evals/cases/${id}.yaml`,
    { input: { prompt: `Do ${id}.` }, ...body },
  ]);
  return writeTree({
    "SKILL.md": skillMd("demo"),
    "evals/eval.yaml": {
      schema_version: "v1alpha1",
      environment: { type: "none" },
      engine: engine.name ? engine : { name: engine },
      ...more,
    },
    ...Object.fromEntries(caseFiles),
    ...files,
  });
}

/** Runs a suite. Besides the process's output, it gives `result`, `cases` by id, and `transcript(id)`. */
export async function runSuite(root, args = [], options = {}) {
  const run = await skillUp(["run", root, ...args], options);
  const dir = join(`${root}-workspace`, "iteration-1");
  if (!existsSync(join(dir, "result.json"))) throw new Error(run.all);
  const result = readJson(dir, "result.json");
  const cases = Object.fromEntries(result.case_results.map((one) => [one.case_id, one]));
  return { ...run, dir, result, cases, transcript: (id) => readJson(dir, cases[id].dir, "outputs/transcript.json") };
}

export function callNames(transcript) {
  return transcript.flatMap((entry) => entry.tool_call?.name ?? []);
}
