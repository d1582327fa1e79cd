import { asText } from "../../base/json/values.js";
import { buildGrading } from "../../store/results/grading.js";
import type { Transcript } from "../../store/results/transcript.js";
import type { Assessment, TrialResult } from "../../store/results/types.js";
import type { Action } from "./actions.js";
import type { StepReport } from "./run-file.js";
import type { StepRun } from "./step.js";

const TRIAL_DEFAULTS = { trial: 1, turns: 0, input_tokens: 0, output_tokens: 0, duration_ms: 0 };

export function describeAction({ name, subject, args }: Action): string {
  return [name, subject, args && JSON.stringify(args)].filter(Boolean).join(" ");
}

/** A step in the form of a trial, so that every report and `compare` can read it. */
export function buildTrial(report: StepReport, dir: string): TrialResult {
  if (!("run" in report)) {
    return { ...TRIAL_DEFAULTS, status: "SKIP", skip_reason: `the step "${report.after}" did not pass`, grading: null };
  }
  const { run, timeout } = report;
  return {
    ...TRIAL_DEFAULTS,
    ...assessStep(run),
    response: run.status === "error" ? undefined : asText(run.answer.value),
    duration_ms: run.durationMs,
    start_time: new Date(run.startedAt).toISOString(),
    end_time: new Date(run.startedAt + run.durationMs).toISOString(),
    slot: 1,
    attempts: run.attempts,
    timeout_seconds: timeout || undefined,
    dir,
  };
}

function assessStep(run: StepRun): Assessment {
  if (run.status !== "error") {
    const status = run.status === "passed" ? "PASS" : "FAIL";
    return { status, grading: buildGrading(status, run.assertions, []) };
  }
  const { kind, message } = run.error;
  if (kind !== "timeout") return { status: "ERROR", error: message, error_kind: "mcp_unavailable", grading: null };
  const error = `${message}\nTo wait longer, raise timeout_seconds, or set it to 0 for no limit.`;
  return { status: "ERROR", error, error_kind: "timeout", grading: null };
}

/** The request, and the last attempt's answer. */
export function buildTranscript({ name, subject, args = {} }: Action, run: StepRun): Transcript {
  const at = (ms: number): { turn: number; timestamp: string } => ({ turn: 1, timestamp: new Date(ms).toISOString() });
  const end = at(run.startedAt + run.durationMs);
  const called = name === "callTool" && subject ? subject : describeAction({ name, subject });
  return [
    { role: "tool_call", ...at(run.startedAt), tool_call: { id: "1", name: called, arguments: args } },
    run.status === "error"
      ? { role: "error", ...end, content: run.error.message }
      : {
          role: "tool_result",
          ...end,
          tool_result: {
            call_id: "1",
            status: run.answer.ok ? "success" : "error",
            content: run.answer.value,
            duration_ms: run.durationMs,
          },
        },
  ];
}
