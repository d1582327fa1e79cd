import type { Transcript, TranscriptEntry } from "../../results/transcript.js";
import type { Outcome } from "../../results/types.js";
import { clip, oneLine } from "../../text/printable.js";
import { resultsByCall, valueText } from "../describe/calls.js";
import { formatDuration } from "../format.js";
import { placed, type Span } from "./bars.js";

const MOST_STEPS = 150;
const MOST_CHARACTERS = 2000;
/** A shorter gap between two steps is not worth a row. */
const NOTICEABLE_MS = 5;
/** Less model time than this before a call shares that call's row. */
const OWN_ROW_MS = 1000;

interface Step extends Span {
  kind: "user" | "start" | "model" | "builtin" | "mcp" | "error";
  label: string;
  nested?: boolean;
  mark?: string;
  server?: string;
  /** When the model began to write this call, if that has no row of its own. */
  modelFrom?: number;
  parts: { label: string; text: string }[];
}

interface Waterfall {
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
      if (at - idleFrom >= OWN_ROW_MS) add({ kind: "model", label: "model", start: idleFrom, end: at, parts: [] });
      const [, server, tool = name] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
      const parts = [
        { label: `Arguments of ${name}`, text: valueText(args ?? {}) },
        ...(result ? [{ label: "Result", text: valueText(result.content) }] : []),
      ];
      const mark = result ? (result.status === "error" ? "error" : undefined) : "never returned";
      add({
        kind: server ? "mcp" : "builtin",
        label: tool,
        server,
        modelFrom: at - idleFrom >= NOTICEABLE_MS ? idleFrom : undefined,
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

function rowOf({ parts, server, modelFrom, ...step }: Step, whole: Span): object {
  const spans =
    modelFrom === undefined ? [step] : [{ kind: "model", label: "model", start: modelFrom, end: step.start }, step];
  return {
    ...step,
    preview: oneLine(`${server ?? ""} ${parts[0]?.text ?? ""}`, 90),
    bars: spans.map((span) => ({
      kind: span.kind,
      place: placed(span, whole),
      title: `${span.label}: ${formatDuration(span.end - span.start)}`,
    })),
    time: step.end > step.start ? formatDuration(step.end - step.start) : "",
    parts: parts.map(({ label, text }) => ({ label, text: clip(text, MOST_CHARACTERS) })),
  };
}

/** The Go tool's transcripts may have no times. */
function timeOf(entry: TranscriptEntry | undefined): number {
  return Math.max(0, Date.parse(entry?.timestamp ?? "")) || 0;
}
