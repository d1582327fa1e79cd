import type { Redactor } from "../../base/secrets/redactor.js";
import { type Connection, connect } from "../client.js";
import { ServerError } from "../client-error.js";
import type { ScenarioFile } from "./file.js";
import { runStep, type StepRun, type StepSpec } from "./step.js";

/** `run` is absent for a step that was skipped, because the one named in `after` did not pass. */
export type StepReport = { spec: StepSpec; timeout: number } & ({ run: StepRun } | { after: string });

/** A step's timeout is chosen for one answer, and a server may need longer to start. */
const MIN_HANDSHAKE_SECONDS = 10;
/** As long as Node waits for an HTTP server. Unlike a script's steps, a file's have no test runner to end them. */
const DEFAULT_SECONDS = 300;

/** Yields each step as it ends. After `signal` aborts it yields no more. */
export async function* runScenario(
  { target, timeout: given, steps }: ScenarioFile,
  redactor: Redactor,
  signal: AbortSignal,
): AsyncGenerator<StepReport> {
  const startedAt = Date.now();
  const timeout = given ?? DEFAULT_SECONDS;
  const connection: Connection | ServerError | undefined = await connect(target, {
    signal,
    timeoutSeconds: given ?? handshakeSeconds(steps) ?? timeout,
  }).catch((error: unknown) => {
    if (error instanceof ServerError) return error;
    if (!signal.aborted) throw error;
  });
  if (!connection) return;
  const perform = async (spec: StepSpec): Promise<StepRun> =>
    connection instanceof ServerError
      ? { status: "error", error: connection, attempts: 1, startedAt, durationMs: Date.now() - startedAt }
      : runStep(spec, { connection, timeout, redactor, signal });
  try {
    let after: string | undefined;
    for (const spec of steps) {
      const outcome = after === undefined ? { run: await perform(spec) } : { after };
      if (signal.aborted) return;
      // Later steps may rely on this one, and may change real data.
      if (outcome.run && outcome.run.status !== "passed") after = spec.name;
      yield { spec, timeout: spec.timeout ?? timeout, ...outcome };
    }
  } finally {
    if (!(connection instanceof ServerError)) await connection.close();
  }
}

/** The first step's timeout also limits the handshake, which that step has to wait for. */
function handshakeSeconds([first]: StepSpec[]): number | undefined {
  return first?.timeout && Math.max(first.timeout, MIN_HANDSHAKE_SECONDS);
}
