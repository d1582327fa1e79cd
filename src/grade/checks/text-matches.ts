import { readFileSync } from "node:fs";
import { isDocument } from "../../base/documents/text.js";
import { tryTo } from "../../base/files/try-to.js";
import { joinStrings } from "../../base/json/embedded.js";
import { jsRegexFault } from "../../base/patterns/js-regex.js";
import { type Transcript, toolCalls } from "../../store/results/transcript.js";
import { describeRange, requireAllCalls } from "./calls.js";
import type { CheckOf, TextTarget } from "./checks.js";
import { around, quote } from "./excerpt.js";
import { decodeText, readText } from "./file-text.js";
import { createdFiles, readInside } from "./files.js";
import { type Finding, requireSeen, type Subject, skippedFinding } from "./finding.js";
import { foldSearch } from "./fold.js";
import type { Text } from "./text.js";
import { describeUnlisted, findSpelling } from "./workspace-files.js";

export async function checkSearch(search: CheckOf<"search">, subject: Subject): Promise<Finding> {
  const { pattern, flags, target } = search;
  const { min, max } = search.times;
  const where = typeof target === "string" ? `the ${target.replace("_", " ")}` : target.file;
  const expected = `${describeRange({ min, max }, "hit")} of /${pattern}/${flags} in ${where}`;
  const fault = jsRegexFault(pattern, flags);
  if (fault) return { holds: undefined, expected, actual: `the pattern ${fault}` };
  const read =
    typeof target === "string" ? readTargetText(target, subject) : await readFile(target.file, pattern, flags, subject);
  if (typeof read !== "string" && "holds" in read) return { ...read, expected };
  const { source, text } =
    typeof read === "string" ? { source: pattern, text: read } : foldSearch(pattern, read.content);
  const regex = new RegExp(source, `${flags.replace("g", "")}g`);
  let count = 0;
  // Stop counting at this many matches, because more cannot change the result.
  const enough = max === Infinity ? min : max + 1;
  for (const _ of text.matchAll(regex)) if (++count >= enough) break;
  if (target === "mcp_calls" && count < enough) requireAllCalls(subject);
  if (typeof read !== "string" && read.undecoded && count < enough)
    return { holds: undefined, expected, actual: `found ${count}, but ${where} ${read.undecoded}` };
  const shown = subject.redactor.text(text);
  const first = count > 0 ? regex.exec(shown) : undefined;
  const found = `found ${count}${count >= enough ? " or more" : ""}`;
  return {
    holds: count >= min && count <= max,
    expected,
    actual: first ? `${found}: ${around(shown, first.index, first[0].length)}` : `${found} in ${quote(shown)}`,
  };
}

function readTargetText(target: Extract<TextTarget, string>, subject: Subject): string | Finding {
  const { conduct, rawTrace } = subject;
  if (target === "answer") return conduct.output;
  if (target === "created_files") {
    requireSeen(subject.unlistedFolder && describeUnlisted(subject.unlistedFolder));
    return createdFiles(subject).join("\n");
  }
  if (target === "mcp_calls") return mcpCallLines(conduct.transcript);
  const name = conduct.engine?.name;
  if (name !== "claude_code") return skippedFinding(`the trace is Claude Code's own output, and ${name} played`);
  const trace = tryTo(() => readFileSync(rawTrace ?? "", "utf8"));
  const isWhole = trace !== undefined && !/\n\[cut at [^\]]+\]\n$/.test(trace.slice(-100));
  return isWhole ? trace : skippedFinding("Claude Code's output is not stored whole, in one file");
}

/** A pattern that is found in a document's bytes, such as `^%PDF`, is taken to mean them. */
async function readFile(path: string, pattern: string, flags: string, subject: Subject): Promise<Text | Finding> {
  const read = readInside(subject.dir, findSpelling(path, subject.dir));
  if ("problem" in read) return { holds: undefined, expected: "", actual: `${path} ${read.problem}` };
  const saved = decodeText(path, read.bytes, subject);
  if (!isDocument(path) || new RegExp(pattern, flags).test(saved.content)) return saved;
  const text = await readText(path, read.bytes, subject);
  return "problem" in text ? { holds: undefined, expected: "", actual: `${path} ${text.problem}` } : text;
}

function mcpCallLines(transcript: Transcript): string {
  const results = new Map(
    transcript.flatMap((entry) =>
      entry.role === "tool_result" ? [[entry.tool_result.call_id, entry.tool_result]] : [],
    ),
  );
  const calls = toolCalls(transcript).filter(({ tool_call }) => tool_call.name.startsWith("mcp__"));
  const lines = calls.flatMap(({ tool_call: { id, name: tool, arguments: input } }) => {
    const result = results.get(id);
    const [output, isError] = [joinStrings(result?.content ?? ""), result?.status === "error" || undefined];
    // Skip a call that Claude Code rejected itself, as for an unknown tool. It never reached a server.
    if (isError && output.startsWith("<tool_use_error>")) return [];
    return JSON.stringify({ tool, input, output, isError, verdict: isError ? "tool_error" : "ok" });
  });
  return lines.join("\n");
}
