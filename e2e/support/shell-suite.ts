import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readJson, skillMd, skillUp, tempDir, writeTree } from "./cli.js";

/** The prompt is a shell script, and what it prints is the answer. Every call is noted in the file `$LEDGER`. */
const AGENT = `#!/bin/sh
echo "$1 $SKILL_UP_VARIANT" >> "$LEDGER"
export STATE="$(dirname "$LEDGER")"
exec sh -c "$2"
`;

export function shellEngine(agent, custom = {}) {
  const local = { command: agent, args: ["${case_id}", "${prompt}"] };
  return { name: "shell", custom: { transport: "local", response_format: "text", local, ...custom } };
}

/** A case that runs `script` and passes if that prints `ok`. */
export function shellCase(script = "echo ok", more = {}) {
  return { input: { prompt: script }, expect: { must_contain: ["ok"] }, ...more };
}

/** A skill whose agent is a shell, so that a test decides what it does. `cases` maps ids to cases or scripts. */
export function shellSuite(cases, { settings = {}, custom, files = {}, dir, env } = {}) {
  const state = tempDir();
  const ledger = join(state, "ledger");
  writeTree({ agent: AGENT }, state);
  const caseFile = ([id, spec]) => [`evals/cases/${id}.yaml`, typeof spec === "string" ? shellCase(spec) : spec];
  const engine = shellEngine(join(state, "agent"), custom);
  const root = writeTree(
    {
      "SKILL.md": skillMd("demo"),
      "evals/eval.yaml": { schema_version: "v1alpha1", environment: { type: "none" }, engine, ...settings },
      ...Object.fromEntries(Object.entries(cases).map(caseFile)),
      ...files,
    },
    dir,
  );
  const folder = (iteration = 1) => join(`${root}-workspace`, `iteration-${iteration}`);
  const cli = (args, options = {}) => skillUp(args, { ...options, env: { LEDGER: ledger, ...env, ...options.env } });
  return {
    root,
    state,
    folder,
    cli,
    run: (...flags) => cli(["run", root, ...flags]),
    setCase: (id, spec) => writeTree(Object.fromEntries([caseFile([id, spec])]), root),
    result: (iteration) => readJson(folder(iteration), "result.json"),
    /** The ids of the cases that the agent was started for, in order. */
    calls: (variant = "") =>
      (existsSync(ledger) ? readFileSync(ledger, "utf8").trimEnd().split("\n") : [])
        .filter((line) => line.endsWith(variant))
        .map((line) => line.split(" ")[0]),
  };
}

export function statuses(result, configuration = "with_skill") {
  const own = result.case_results.filter((entry) => entry.configuration === configuration);
  return Object.fromEntries(own.map((entry) => [entry.case_id, entry.error_kind ?? entry.status]));
}
