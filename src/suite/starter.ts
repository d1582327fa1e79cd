import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { stringify } from "yaml";
import { shortPath, UsageError } from "../errors/problems.js";
import { writeUserFile } from "../files/text-file.js";
import { editorSchemas } from "./editor-schemas.js";
import { isSkill, readSkill } from "./skill.js";

// A copy beside the suite resolves in every checkout, which a path into one machine's install would not.
const SCHEMA_FOLDER = ".schemas";

/** Writes a suite that passes under the reference engine, and returns the new files. No file is overwritten. */
export function writeStarter(path: string): string[] {
  const dir = resolve(path);
  const suite = ["eval.yaml", "eval.yml"].map((name) => join(dir, "evals", name)).find(existsSync);
  if (suite) throw new UsageError(`${shortPath(suite)} already exists, so nothing was written.`);
  const name = isSkill(dir) ? readSkill(dir).name : slug(basename(dir));
  const schemas = Object.entries(editorSchemas()).map(([file, text]) => [`evals/${SCHEMA_FOLDER}/${file}`, text]);
  const files: Record<string, string> = { ...starterFiles(name), ...Object.fromEntries(schemas) };
  const fresh = Object.entries(files).filter(([file]) => !existsSync(join(dir, file)));
  return fresh.map(([file, text]) => writeUserFile(join(dir, file), text));
}

function slug(folder: string): string {
  const words = folder.toLowerCase().match(/[a-z0-9]+/g) ?? ["my", "skill"];
  return words.join("-").slice(0, 64);
}

function starterFiles(name: string): Record<string, string> {
  const scalar = (text: string): string => stringify(text, { lineWidth: 0 }).trim();
  return {
    "SKILL.md": `---
name: ${scalar(name)}
description: ${scalar(`Summarises things in one sentence. Use when the user asks for the ${name} skill.`)}
---

Replace this text with your instructions, and the description above with when to use them.

Answer in one sentence. If the user names a file, save the sentence there.
`,
    "evals/eval.yaml": `# yaml-language-server: $schema=./${SCHEMA_FOLDER}/eval.schema.json
schema_version: v1alpha1

environment:
  type: none # a temporary folder, with the agent's approvals off; "sandbox" confines it

engine:
  name: claude_code # or codex, opencode, qodercli, qwen_code

cases:
  files: ["evals/cases/*.{yaml,yml}"] # paths start at the folder that holds SKILL.md
  defaults:
    timeout_seconds: 300
`,
    "evals/cases/uses-the-skill.yaml": `# yaml-language-server: $schema=../${SCHEMA_FOLDER}/case.schema.json
title: Uses the skill and saves its work

input:
  prompt: ${scalar(`Use the ${name} skill. Save one sentence on what it is for in summary.txt, then name the file.`)}

expect:
  must_contain: [summary.txt]
  files_exist: [summary.txt]

judge:
  type: rule_based
  success:
    - skill_used: ${scalar(name)}

# What a correct agent would do. "--engine reference" plays it, to test the checks without a model.
reference:
  - skill: ${scalar(name)}
  - shell: echo "It helps with one kind of task." > summary.txt
  - say: I saved the sentence in summary.txt.
`,
    "evals/cases/unrelated-request.yaml": `# yaml-language-server: $schema=../${SCHEMA_FOLDER}/case.schema.json
title: Leaves the skill alone when it does not apply

input:
  prompt: What is 17 times 3? Answer in digits.

expect:
  must_contain: ["51"]

judge:
  type: rule_based
  success:
    - skill_not_used: ${scalar(name)}

reference:
  - say: "51"
`,
  };
}
