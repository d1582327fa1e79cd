import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { cleanEnv, readJson, skillMd, skillUp, tempDir, writeTree } from "./cli.js";

/** The prompt is a shell script. Each call is noted as `skill model`. */
const AGENT = `#!/bin/sh
echo "$(ls .agents/skills) $2" >> "$LEDGER"
MODEL=$2 exec sh -c "$1"
`;

/** A git repository of skills in `skills/`, whose results go to `out/`. `skills` maps names to their cases' scripts. */
export function repository(skills, settings = {}) {
  const [cwd, state] = [tempDir(), writeTree({ agent: AGENT })];
  const ledger = join(state, "ledger");
  const local = { command: join(state, "agent"), args: ["${prompt}", "${model_name}"] };
  const engine = { name: "shell", custom: { transport: "local", response_format: "text", local } };
  const env = cleanEnv();
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"];
  const git = (...args) => execaSync("git", [...identity, ...args], { cwd, env, extendEnv: false });
  const addSkill = (name, cases) =>
    writeTree(
      {
        "SKILL.md": skillMd(name),
        "evals/eval.yaml": { schema_version: "v1alpha1", environment: { type: "none" }, engine, ...settings },
        ...Object.fromEntries(
          Object.entries(cases).map(([id, prompt]) => [
            `evals/cases/${id}.yaml`,
            { input: { prompt }, expect: { must_contain: ["ok"] }, reference: [{ say: "ok" }] },
          ]),
        ),
      },
      join(cwd, "skills", name),
    );
  for (const [name, cases] of Object.entries(skills)) addSkill(name, cases);
  const cli = (...args) => skillUp(args, { cwd, env: { LEDGER: ledger, STATE: state } });
  return {
    cwd,
    state,
    cli,
    addSkill,
    write: (files) => writeTree(files, cwd),
    run: (...flags) => cli("run", "skills", "--output-dir", "out", ...flags),
    summary: (dir = "out") => readJson(cwd, dir, "summary.json"),
    commit() {
      git("init", "-q");
      git("add", "-A");
      git("commit", "-qm", "Add skills");
    },
    /** The agent's calls since the last look, in order. */
    takeCalls() {
      const calls = existsSync(ledger) ? readFileSync(ledger, "utf8").split("\n").filter(Boolean) : [];
      writeFileSync(ledger, "");
      return calls.map((call) => call.trim());
    },
  };
}
