import { clip, oneLine } from "../../input/printable.js";
import type { Transcript, TranscriptEntry } from "../../results/transcript.js";
import type { Outcome } from "../../results/types.js";
import { resultsByCall, valueText } from "../describe/calls.js";
import { formatDuration } from "../format.js";
import { placed, type Span } from "./bars.js";

const MOST_STEPS = 150;
const MOST_CHARACTERS = 2000;
/** A shorter gap between two steps is not worth a row. */
const NOTICEABLE_MS = 5;

interface Step extends Span {
  kind: "user" | "start" | "model" | "builtin" | "mcp" | "error";
  label: string;
  nested?: boolean;
  mark?: string;
  parts: { label: string; text: string }[];
}

export interface Waterfall {
  steps: object[];
  /** Whether anything was left out, so that the reader needs the file. */
  cut: boolean;
  characters: number;
}

/** A row for each message and tool call, and for the model's time between them. */
export function waterfall(transcript: Transcript, { duration_ms, phases }: Outcome): Waterfall {
  const results = resultsByCall(transcript);
  const start = timeOf(transcript[0]);
  const whole = { start, end: transcript.reduce((last, entry) => Math.max(last, timeOf(entry)), start + duration_ms) };
  const turns = transcript.at(-1)?.turn || 1;
  const steps: Step[] = [];
  let idleFrom = start;
  const add = (step: Step): void => {
    steps.push(step);
    idleFrom = Math.max(idleFrom, step.end);
  };
  for (const [index, entry] of transcript.entries()) {
    const [at, nested] = [timeOf(entry), entry.parent_call_id !== undefined];
    if (entry.role === "tool_result") continue;
    if (entry.role === "tool_call") {
      const { id, name, arguments: args } = entry.tool_call;
      const result = results.get(id);
      if (at - idleFrom >= NOTICEABLE_MS) add({ kind: "model", label: "model", start: idleFrom, end: at, parts: [] });
      const parts = [
        { label: "Arguments", text: valueText(args ?? {}) },
        ...(result ? [{ label: "Result", text: valueText(result.content) }] : []),
      ];
      const mark = result ? (result.status === "error" ? "error" : undefined) : "never returned";
      add({
        kind: name.startsWith("mcp__") ? "mcp" : "builtin",
        label: name,
        nested,
        mark,
        start: at,
        end: result ? at + (result.duration_ms ?? 0) : whole.end,
        parts,
      });
      continue;
    }
    const kind = entry.role === "user" || entry.role === "error" ? entry.role : "model";
    const from = entry.role === "assistant" ? Math.min(idleFrom, at) : at;
    add({
      kind,
      label: entry.role,
      nested,
      start: from,
      end: at,
      parts: [{ label: "Text", text: entry.content ?? "" }],
    });
    const startUp = Math.min((phases?.engine_start_ms ?? 0) / turns, (timeOf(transcript[index + 1]) || whole.end) - at);
    if (kind === "user" && startUp >= NOTICEABLE_MS)
      add({ kind: "start", label: "engine start", start: at, end: at + startUp, parts: [] });
  }
  if (whole.end - idleFrom >= NOTICEABLE_MS && transcript.at(-1)?.role !== "assistant") {
    add({ kind: "model", label: "model", mark: "no answer", start: idleFrom, end: whole.end, parts: [] });
  }
  const shown =
    steps.length > MOST_STEPS ? [...steps.slice(0, MOST_STEPS / 2), ...steps.slice(-MOST_STEPS / 2)] : steps;
  const texts = shown.flatMap(({ parts }) => parts.map(({ text }) => text.length));
  return {
    steps: shown.map((step) => rowOf(step, whole)),
    cut: shown !== steps || texts.some((length) => length > MOST_CHARACTERS),
    characters: texts.reduce((total, length) => total + Math.min(length, MOST_CHARACTERS), shown.length * 300),
  };
}

function rowOf({ parts, ...step }: Step, whole: Span): object {
  return {
    ...step,
    preview: oneLine(parts[0]?.text ?? "", 90),
    place: placed(step, whole),
    time: step.end > step.start ? formatDuration(step.end - step.start) : "",
    parts: parts.map(({ label, text }) => ({ label, text: clip(text, MOST_CHARACTERS) })),
  };
}

/** The Go tool's transcripts may have no times. */
function timeOf(entry: TranscriptEntry | undefined): number {
  return Math.max(0, Date.parse(entry?.timestamp ?? "")) || 0;
}
