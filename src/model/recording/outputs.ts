import { createHash } from "node:crypto";
import type { RecordedOutput } from "../../store/recording.js";
import { firstUnexplainedPair, maskNoise, type NoiseRules } from "./noise.js";

/** Where a tool's result or a file first differs from the recording. */
export interface Difference {
  where: string;
  expected: string;
  actual: string;
}

/** A recorded id or time, and the one that this attempt has in its place. */
export type Swap = [recorded: string, actual: string];

/** The most that is stored of one output, so that a recording of five steps fits in 50 KB. */
const KEPT_BYTES = 8000;
/** A line in a block of YAML is indented by about this much. */
const LINE_BYTES = 18;
const SHOWN_CHARACTERS = 160;
const END = "(nothing more)";

export function shortDigest(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 16);
}

export function imageMark(image: string | Buffer): string {
  return `[image ${shortDigest(image)}]`;
}

/**
 * An output as it is recorded: whole, or its first lines and a digest. `text` already has marks for its paths. `call`
 * is the JSON of the call that gave it, if one did.
 */
export async function keepOutput(
  { of, text, call }: { of: string; text: string; call: string },
  noise: NoiseRules,
  maxBytes = KEPT_BYTES,
): Promise<RecordedOutput> {
  let used = 0;
  const kept = text.split("\n").filter((line) => {
    used += Buffer.byteLength(line) + LINE_BYTES;
    return used <= maxBytes;
  });
  if (used <= maxBytes) return { of, text };
  return { of, text: kept.join("\n"), digest: shortDigest((await maskNoise(text, call, noise)).text) };
}

export async function compareOutput(
  recorded: RecordedOutput,
  { text, call }: { text: string; call: string },
  noise: NoiseRules,
): Promise<{ difference: Difference } | { swaps: Swap[] }> {
  if (recorded.digest === undefined && recorded.text === text) return { swaps: [] };
  const [was, now] = [await maskNoise(recorded.text, call, noise), await maskNoise(text, call, noise)];
  if (recorded.digest === undefined ? was.text === now.text : recorded.digest === shortDigest(now.text)) {
    const unexplained = firstUnexplainedPair(was, now, call, noise);
    if (unexplained) return { difference: { ...firstDifference(...unexplained, false), where: "in a time" } };
    const pairs = Object.entries(was.found).flatMap(([rule, found]) =>
      found.map((value, index): Swap => [value, now.found[rule]?.[index] ?? value]),
    );
    return { swaps: pairs.filter(([before, after]) => before !== after) };
  }
  return { difference: firstDifference(was.text, now.text, recorded.digest !== undefined) };
}

function firstDifference(was: string, now: string, isCut: boolean): Difference {
  const linesOf = (text: string): string[] => (text === "" ? [] : text.split("\n"));
  const [before, after] = [linesOf(was), linesOf(now)];
  const differing = before.findIndex((line, index) => line !== after[index]);
  if (differing < 0 && isCut) {
    const where = `past line ${before.length}, where the recording has only a digest`;
    return { where, expected: "the same text", actual: `another, of ${after.length} lines` };
  }
  const index = differing < 0 ? before.length : differing;
  const [expected, actual] = [before[index], after[index]];
  let column = 0;
  while (expected?.[column] !== undefined && expected[column] === actual?.[column]) column++;
  const from = Math.max(0, column - SHOWN_CHARACTERS / 2);
  const shown = (line: string | undefined): string => {
    if (line === undefined) return END;
    const [head, tail] = [from > 0, line.length > from + SHOWN_CHARACTERS].map((isLeftOut) => (isLeftOut ? "…" : ""));
    return JSON.stringify(head + line.slice(from, from + SHOWN_CHARACTERS) + tail);
  };
  return { where: `at line ${index + 1}`, expected: shown(expected), actual: shown(actual) };
}
