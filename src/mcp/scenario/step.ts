import { setTimeout as sleep } from "node:timers/promises";
import { McpError } from "@modelcontextprotocol/sdk/types.js";
import type { Assertion } from "../../results/types.js";
import type { Redactor } from "../../secrets/redactor.js";
import { type Connection, timeoutMs } from "../client.js";
import { ServerError } from "../client-error.js";
import { type Action, perform, refusal } from "./actions.js";
import { type Check, evaluate, SUCCESS } from "./assertions.js";
import type { Answer, RetryOptions } from "./types.js";

/** A step as data: what the chainable API and a scenario file both come down to. */
export interface StepSpec {
  name: string;
  action: Action;
  checks: Check[];
  retry?: RetryOptions;
  timeout?: number;
}

export interface StepContext {
  connection: Connection;
  /** Seconds, for a step that gives none. */
  timeout: number | undefined;
  redactor: Redactor;
  /** Ends the wait between attempts. */
  signal: AbortSignal;
}

type Attempt =
  { status: "passed" | "failed"; answer: Answer; assertions: Assertion[] } | { status: "error"; error: ServerError };

export type StepRun = Attempt & { attempts: number; startedAt: number; durationMs: number };

/** Tries until the checks hold, so that a retry also polls. With no checks, the step must succeed. */
export async function runStep(spec: StepSpec, context: StepContext): Promise<StepRun> {
  const { maxAttempts = 3, delay = 0.25, backoff = 1 } = spec.retry ?? { maxAttempts: 1 };
  const startedAt = Date.now();
  for (let attempts = 1; ; attempts++) {
    const attempt = await tryOnce(spec, context);
    const isLast = attempt.status === "passed" || attempts >= maxAttempts || context.connection.isLost();
    if (isLast || !(await pause(delay * backoff ** (attempts - 1), context.signal))) {
      return { ...attempt, attempts, startedAt, durationMs: Date.now() - startedAt };
    }
  }
}

async function tryOnce(spec: StepSpec, { connection, timeout, redactor }: StepContext): Promise<Attempt> {
  const answer = await perform(connection.client, spec.action, timeoutMs(spec.timeout ?? timeout)).catch((thrown) => {
    const error = connection.explain(thrown);
    return error instanceof McpError ? refusal(error.message, error.code) : (error as ServerError);
  });
  if (answer instanceof ServerError) return { status: "error", error: answer };
  const assertions = evaluate(spec.checks.length > 0 ? spec.checks : [SUCCESS], answer, redactor);
  return { status: assertions.every(({ passed }) => passed) ? "passed" : "failed", answer, assertions };
}

/** False if it was cut short. */
function pause(seconds: number, signal: AbortSignal): Promise<boolean> {
  return sleep(seconds && timeoutMs(seconds), true, { signal }).catch(() => false);
}
