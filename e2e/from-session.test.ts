import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { readJson, skillMd, skillUp, tempDir, writeTree } from "./support/cli.js";
import { startModel } from "./support/model.js";
import { openSession } from "./support/sessions.js";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const NOTES = Array.from({ length: 60 }, (_, index) => `line ${index}\n`).join("");
const PATCH = "*** Begin Patch\n*** Update File: notes.md\n@@\n-line 30\n+edited\n*** End Patch";

/** Codex's are in code mode, where only the log's items tell of the calls. */
function listReplies(engine, home, project) {
  const commands = [
    `PATH=${home}/bin gh pr view 7`,
    "cat .env",
    `cat ${home}/.${engine.split("_")[0]}/skills/demo/style.md`,
  ];
  if (engine === "codex") {
    const calls = [
      `exec_command({cmd: "sed -n '25,35p' notes.md"})`,
      `apply_patch(${JSON.stringify(PATCH)})`,
      "mcp__notes__get({id: 3})",
      ...commands.map((cmd) => `exec_command(${JSON.stringify({ cmd })})`),
    ];
    return [{ tool: "exec", script: calls.map((call) => `text(await tools.${call});`).join("\n") }];
  }
  const file_path = join(project, "notes.md");
  return [
    { tool: "Read", input: { file_path } },
    { tool: "Edit", input: { file_path, old_string: "line 30", new_string: "edited" } },
    { call: "notes/get", args: { id: 3 } },
    ...commands.map((shell) => ({ shell })),
  ];
}

test.each([
  ["claude_code", "/demo Mend the notes", "codex"],
  ["codex", "$demo Mend the notes", "claude_code"],
])("a session of %s becomes a draft that the other CLI can play", async (engine, prompt, other) => {
  const skill = { "SKILL.md": skillMd("demo"), "style.md": "Be brief.\n" };
  const home = writeTree(
    {
      "bin/gh": `#!/bin/sh\necho "open in $HOME by ${TOKEN}"\n`,
      "notes.yaml": { tool_responses: { get: "NOTE-{{params.id}}" } },
    },
    tempDir(),
  );
  writeTree(skill, join(home, `.${engine.split("_")[0]}/skills/demo`));
  const project = writeTree({ "notes.md": NOTES, ".env": "DB=hunter2-hunter2\n" }, join(home, "my-app"));
  const replies = listReplies(engine, home, project);
  const model = await startModel(({ text, step }) =>
    text.includes("Thanks") ? "Welcome" : (replies[step] ?? "It is hunter2-hunter2"),
  );
  const send = openSession(engine, { model, home, project, servers: { notes: join(home, "notes.yaml") } });
  await send(prompt);
  await send("Thanks");
  expect(readFileSync(join(project, "notes.md"), "utf8")).toContain("edited");

  const root = writeTree(skill);
  const made = await skillUp(["new", root, "--from-session", "last"], { env: { HOME: home } });
  expect(made.exitCode, made.all).toBe(0);
  const file = join(root, "evals/cases/mend-the-notes.yaml");
  const text = readFileSync(file, "utf8");
  for (const leak of [home, TOKEN, "hunter2"]) expect(text).not.toContain(leak);
  const draft = parse(text);
  expect(draft.input.turns).toEqual([{ content: "Use the demo skill. Mend the notes" }, { content: "Thanks" }]);
  expect(readdirSync(join(root, draft.context.repo_fixture))).toEqual(["notes.md"]);
  expect(readFileSync(join(root, draft.context.repo_fixture, "notes.md"), "utf8")).toBe(NOTES);

  const run = async (iteration, ...flags) => {
    const { all } = await skillUp(["run", root, "--strict", "--case", "mend-the-notes", ...flags]);
    const dir = join(`${root}-workspace`, `iteration-${iteration}`);
    return { all, dir, result: readJson(dir, "result.json").case_results[0] };
  };
  expect((await run(1, "--engine", "reference")).result.status).toBe("SKIP");
  const checks = "expect:\n  file_contains: [{ path: notes.md, content: edited }]\n";
  expect(JSON.stringify(draft.reference)).not.toContain("gh pr view");
  const turnedOn = text.replace(/^reference:.*/ms, (steps) => steps.replace(/^ {2}# /gm, "  "));
  writeFileSync(file, turnedOn.replace(/^skip:.*/m, "").replace("expect:\n", checks));
  const { all, dir, result } = await run(2, "--engine", other, "--offline");
  expect(result.status, all).toBe("FAIL");
  expect(all.match(/✗.*/g).join(), all).toMatch(/^✗[^✗]*must_contain[^✗]*$/);
  const results = JSON.stringify(
    readJson(dir, result.dir, "outputs/transcript.json").flatMap((entry) => entry.tool_result ?? []),
  );
  for (const output of ["NOTE-3", "Be brief."]) expect(results).toContain(output);
  expect(draft.mocks.commands.gh.rules).toEqual([
    { when: { args: ["pr", "view", "7"] }, stdout: "open in ~ by ***REDACTED***\n" },
  ]);
});
