import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type ToolCall, type Transcript, userMessages } from "../results/transcript.js";
import type { SkillUse } from "../results/types.js";
import type { SkillSource } from "../suite/types.js";
import { oneLine } from "../text/printable.js";

const READ_TOOL = /(^|_)(read|view|open|cat)(_?(text|many))?(_?files?)?$/i;
const WRITE_TOOL = /write|edit|patch|file_change/i;
const READ_COMMAND = /\b(cat|sed|head|tail|less|more|bat|nl|awk|Get-Content|readFileSync|read_text|open)\b/;
/** A shorter line of a SKILL.md could stand in any output. */
const MIN_TELLING_LINE = 16;

/** A skill as its use can be recognised. */
export interface SkillSigns {
  names: string[];
  /** Lines of its SKILL.md's body that no other skill has. */
  lines: string[];
}

export interface AnsweredCall {
  call: ToolCall;
  /** Every string in its arguments. */
  input: string;
  output: string;
  succeeded: boolean;
}

export function skillSigns(skills: SkillSource[]): SkillSigns[] {
  const bodies = skills.map(({ path }) => {
    const file = join(path, "SKILL.md");
    const body = existsSync(file) ? readFileSync(file, "utf8").replace(/^\W*---[\s\S]*?\n---/, "") : "";
    return body.split("\n").map((line) => line.trim());
  });
  return skills.map(({ name, names }, index) => {
    const elsewhere = new Set(bodies.filter((_, other) => other !== index).flat());
    const lines = (bodies[index] ?? []).filter((line) => line.length >= MIN_TELLING_LINE && !elsewhere.has(line));
    return { names: [...new Set([name, ...names])], lines };
  });
}

/** Which skills an attempt used, subagents included, each once with its first evidence. */
export function skillsUsed(transcript: Transcript, skillEvents: string[], skills: SkillSigns[]): SkillUse[] {
  const prompts = userMessages(transcript);
  const mentions = skills.flatMap(({ names }) => {
    const mention = prompts.flatMap((prompt) => explicitMentions(prompt)).find((word) => names.includes(word.slice(1)));
    return mention ? [use(names[0], "prompt", `the prompt says ${mention}`)] : [];
  });
  const events = skillEvents.map((name) => {
    const known = skills.find(({ names }) => names.includes(name));
    return use(known?.names[0] ?? name, "skill_event", `the engine loaded the skill "${name}"`);
  });
  const reads = answeredCalls(transcript).flatMap((answered) =>
    skills
      .filter((skill) => readsSkill(answered, skill))
      .map(({ names }) => use(names[0], "read", describeCall(answered))),
  );
  const uses = [...mentions, ...events, ...reads];
  return uses.filter((item, index) => uses.findIndex(({ name }) => name === item.name) === index);
}

export function answeredCalls(transcript: Transcript): AnsweredCall[] {
  const calls = new Map<string, ToolCall>();
  return transcript.flatMap((entry) => {
    if (entry.role === "tool_call") calls.set(entry.tool_call.id, entry.tool_call);
    if (entry.role !== "tool_result") return [];
    const call = calls.get(entry.tool_result.call_id);
    const succeeded = entry.tool_result.status === "success";
    return call
      ? [
          {
            call,
            input: textIn(call.arguments).replaceAll("\\", "/"),
            output: textIn(entry.tool_result.content),
            succeeded,
          },
        ]
      : [];
  });
}

export function describeCall({ call, input }: AnsweredCall): string {
  return `${call.name}: ${oneLine(input, 200)}`;
}

/** By what came back, which also catches `cd`, globs and a later command that failed; or by a plain read of its path. */
export function readsSkill({ call, input, output, succeeded }: AnsweredCall, { names, lines }: SkillSigns): boolean {
  if (WRITE_TOOL.test(call.name)) return false;
  const namesFile = /SKILL\.md/i.test(input);
  const shown = namesFile || input.includes("skills/") ? lines.filter((line) => output.includes(line)).length : 0;
  // One line alone may be a search's hit.
  if (shown > 0 && shown >= Math.min(2, lines.length)) return true;
  const paths = names.map((name) => `/${name}/SKILL.md`);
  const command = input
    .split(/[;&|\n]/)
    .find((part) => paths.some((path) => `/${part}`.replace(/[\s"']/g, "/").includes(path)));
  if (command === undefined || !succeeded || /No such file/.test(output)) return false;
  return READ_TOOL.test(call.name) || READ_COMMAND.test(command);
}

/** `/name` and `$name` as words of their own, so that a path such as `/name/x` is none. */
function explicitMentions(prompt: string): string[] {
  return prompt.match(/(?<![^\s("'`])[/$][\p{L}\p{N}_-]+(?![\p{L}\p{N}_/-]|\.\w)/gu) ?? [];
}

function use(name: string | undefined, via: SkillUse["via"], evidence: string): SkillUse {
  return { name: name ?? "", via, evidence };
}

function textIn(value: unknown): string {
  if (typeof value === "string") return value;
  return value !== null && typeof value === "object" ? Object.values(value).map(textIn).join(" ") : "";
}
