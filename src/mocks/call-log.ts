import { TrialError } from "../store/results/trial-error.js";
import type { MockCall } from "../store/results/types.js";

export const MAX_INPUT_BYTES = 8 * 2 ** 20;
/** Calls are held in memory, so a script that never stops calling must be stopped. */
const MAX_LOG_CHARACTERS = 64 * 2 ** 20;

/** When and how a call came, which shows who made it. */
export interface Arrival {
  at: number;
  /** For a request: which of the connections to the mock's port brought it, and how many there have been by now. */
  link?: { port: number; index: number; accepted(): number } | undefined;
}

/** What a mock needs of its attempt. */
export interface MockContext {
  /** Adds a call, which the mock completes once it has answered. */
  record(call: MockCall, link?: Arrival["link"]): void;
  turn(): number;
  warn(message: string): void;
  /** Ends the attempt with an ERROR. */
  fail(error: TrialError): void;
  /** Variables that only the agent's commands have, which tell them apart from commands that the CLI runs by itself. */
  shellMarks?: string[] | undefined;
  /** Aborts when the mocks close. */
  signal: AbortSignal;
}

export function callRecorder(calls: Map<MockCall, Arrival>, fail: MockContext["fail"]): MockContext["record"] {
  let characters = 0;
  return (call, link) => {
    characters += JSON.stringify(call).length;
    if (characters > MAX_LOG_CHARACTERS)
      fail(new TrialError("engine", "the calls to mocks passed the limit of 64 MiB"));
    else calls.set(call, { at: Date.now(), link });
  };
}

/** Truncates at a word boundary, because the redactor would not recognise half of a secret. */
export function truncateAtWord(text: string, length = 2000): string {
  if (text.length <= length) return text;
  const start = text.slice(0, length);
  return `${start.slice(0, Math.max(...[" ", "\n", '"'].map((mark) => start.lastIndexOf(mark))) + 1)}…`;
}
