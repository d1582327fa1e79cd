import { expect, test } from "vitest";
import { skillsUsed } from "./skills-used.js";

const LINES = ["Always begin with the date.", "Keep each note under a page."];
const SKILLS = [{ names: ["notes", "note-taker"], lines: LINES }];
const BODY = `---\nname: notes\n---\n${LINES.join("\n")}`;

const call = (name, input, content, status = "success", more = {}) => [
  { role: "tool_call", tool_call: { id: "1", name, arguments: input }, ...more },
  { role: "tool_result", tool_result: { call_id: "1", status, content }, ...more },
];
const shell = (command, output, status) => call("Bash", { command }, output, status);
const prompt = (content) => [{ role: "user", content }];
const evidence = (transcript, events = []) =>
  skillsUsed(transcript, events, SKILLS).map(({ name, via }) => `${name} ${via}`);

test.each([
  ["the read tool", call("Read", { file_path: "/w/.claude/skills/notes/SKILL.md" }, "…")],
  ["a Windows path", call("read_file", { path: "C:\\w\\skills\\notes\\SKILL.md" }, "…")],
  ["the folder's name", shell("bash -lc 'sed -n 1,2p skills/note-taker/SKILL.md'", "---")],
  ["cd, then cat", shell("cd .codex/skills/notes && cat SKILL.md", BODY)],
  ["a glob", shell("cat .codex/skills/*/SKILL.md", BODY)],
  ["a later command that failed", shell("cat skills/notes/SKILL.md; false", BODY, "error")],
  ["a subagent", call("Read", { file_path: "skills/notes/SKILL.md" }, BODY, "success", { parent_call_id: "0" })],
])("a read counts: %s", (_name, transcript) => {
  expect(evidence(transcript)).toEqual(["notes read"]);
});

test.each([
  ["a failed read", call("Read", { file_path: "skills/notes/SKILL.md" }, "no file", "error")],
  ["a hidden failure", shell("cat x/notes/SKILL.md || true", "cat: x/notes/SKILL.md: No such file or directory")],
  ["a listing", shell("ls skills/notes/SKILL.md | head", "skills/notes/SKILL.md")],
  ["a search's hit", shell("grep -r date skills/", `skills/notes/SKILL.md:${LINES[0]}`)],
  ["another skill", shell("cat skills/my-notes/SKILL.md", "other")],
  ["a write", call("Write", { file_path: "skills/notes/SKILL.md", content: BODY }, BODY)],
  ["a path in the prompt", prompt("Look in /notes/today and src/notes, and open /notes.txt")],
  ["a longer name in the prompt", prompt("Use $notes-extra")],
])("no use: %s", (_name, transcript) => {
  expect(evidence(transcript)).toEqual([]);
});

test("a skill counts once, under its first name, and a skill that is not ours keeps its own", () => {
  expect(evidence(prompt("/notes on this"), ["note-taker", "other"])).toEqual(["notes prompt", "other skill_event"]);
  expect(evidence(prompt("Use $note-taker."))).toEqual(["notes prompt"]);
});
