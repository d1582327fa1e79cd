import { appendFileSync, closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { writing } from "../../../base/files/write-error.js";
import type { Redactor } from "../../../base/secrets/redactor.js";
import { TrialError } from "../../../store/results/trial-error.js";
import { formatLimit, LIMITS } from "../limits.js";

/** Takes one output stream. None holds more than a limit in memory or on disk. */
export interface Sink {
  write(chunk: Buffer): void;
  end(): void;
  /** True once it drops all that it is given. */
  isFull?(): boolean;
}

const NOTHING = Buffer.alloc(0);

/** Passes bytes on without secrets, holding back those that could be the start of one. */
export function redacting(redactor: Redactor, sinks: Sink[]): Sink {
  let held: Buffer = NOTHING;
  const pass = (bytes: Buffer): void => {
    if (bytes.length === 0) return;
    const clean = redactor.bytes(bytes);
    for (const sink of sinks) sink.write(clean);
  };
  return {
    write(chunk) {
      if (sinks.every((sink) => sink.isFull?.())) return;
      const bytes = held.length === 0 ? chunk : Buffer.concat([held, chunk]);
      const settled = redactor.settled(bytes);
      held = bytes.subarray(settled);
      pass(bytes.subarray(0, settled));
    },
    end() {
      try {
        pass(held);
      } finally {
        for (const sink of sinks) sink.end();
      }
    },
  };
}

/** Writes at once, so that a fast writer waits for the disk and nothing queues in memory. */
export function fileSink(file: string): Sink {
  let descriptor: number | undefined;
  let room = LIMITS.logBytes;
  const append = (chunk: Buffer): void => {
    if (descriptor === undefined) {
      mkdirSync(dirname(file), { recursive: true });
      descriptor = openSync(file, "a");
    }
    appendFileSync(descriptor, chunk.subarray(0, room));
    room -= chunk.length;
    if (room < 0) appendFileSync(descriptor, `\n[cut at ${formatLimit(LIMITS.logBytes)}]\n`);
  };
  return {
    write(chunk) {
      if (room >= 0) writing(file, () => append(chunk));
    },
    end() {
      if (descriptor !== undefined) closeSync(descriptor);
    },
    isFull: () => room < 0,
  };
}

export function headSink(redactor: Redactor): Sink & { text(): string; truncated(): boolean } {
  const chunks: Buffer[] = [];
  let room = LIMITS.stdoutBytes;
  return {
    write(chunk) {
      if (room > 0) chunks.push(chunk.subarray(0, room));
      room -= chunk.length;
    },
    end() {},
    text() {
      const bytes = Buffer.concat(chunks.splice(0));
      return new TextDecoder().decode(room < 0 ? bytes.subarray(0, redactor.settled(bytes)) : bytes);
    },
    truncated: () => room < 0,
  };
}

export function tailSink(): Sink & { text(): string } {
  let tail: Buffer = NOTHING;
  return {
    write(chunk) {
      tail = Buffer.concat([tail, chunk]).subarray(-LIMITS.stderrTailBytes);
    },
    end() {},
    text: () => tail.toString(),
  };
}

export function lineSink(onLine: (line: string) => void, maxBytes: number): Sink {
  const parts: Buffer[] = [];
  let length = 0;
  const add = (part: Buffer): void => {
    length += part.length;
    if (length > maxBytes) {
      throw new TrialError("engine", `the agent printed a line longer than the limit of ${formatLimit(maxBytes)}`);
    }
    parts.push(part);
  };
  const flush = (): void => {
    const line = Buffer.concat(parts.splice(0)).toString();
    length = 0;
    onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
  };
  return {
    write(chunk) {
      let start = 0;
      for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
        add(chunk.subarray(start, end));
        start = end + 1;
        flush();
      }
      add(chunk.subarray(start));
    },
    end() {
      if (length > 0 && length <= maxBytes) flush();
    },
  };
}
