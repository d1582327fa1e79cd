import { rmSync } from "node:fs";
import { readErrorMessage } from "../base/errors/problems.js";
import { printable } from "../base/text/printable.js";
import { describeFailure } from "../play/workspace/shell.js";
import type { Command, Exit } from "../play/workspace/types.js";
import { TrialError } from "../store/results/trial-error.js";
import type { CliDescription, TurnReader, TurnState } from "./description.js";
import { engineFailure } from "./failures.js";
import type { AgentEvent, SessionContext, TurnReply } from "./types.js";
import { readUserText } from "./user-files.js";

/** How long a CLI that has answered may take to save its session or choose its exit code. */
const EXIT_GRACE_MS = 5000;

/** Runs the CLI once, and decides whether what it did was a valid turn. */
export async function runTurn(
  cli: CliDescription,
  context: SessionContext,
  turn: TurnState,
  command: Command,
  reader: TurnReader,
): Promise<TurnReply> {
  const stopCli = new AbortController();
  let grace: NodeJS.Timeout | undefined;
  const onLine = (line: string): "done" | undefined => {
    if (grace || stopCli.signal.aborted) return undefined;
    readLine(line, reader, turn);
    if (turn.end !== "result") {
      // Once the trial is known to be invalid, the CLI is ended, so that no further request is paid for.
      if (turn.failure) stopCli.abort();
      return undefined;
    }
    if (!context.multiTurn && !context.expectsExitCode) return "done";
    grace = setTimeout(() => stopCli.abort(), EXIT_GRACE_MS);
    return undefined;
  };
  let exit: Exit = { exitCode: 0, stdout: "", stdoutTruncated: false, stderr: "" };
  try {
    const signal = AbortSignal.any([command.signal, stopCli.signal]);
    exit = await context.workspace.exec({ ...command, signal, onLine });
  } catch (error) {
    if (command.signal.aborted) throw await blameProvider(command, turn, reader);
    if (error instanceof TrialError) throw error;
    if (!stopCli.signal.aborted) throw engineFailure(`${cli.name} could not run: ${readErrorMessage(error)}`);
  } finally {
    clearTimeout(grace);
  }
  if (turn.recovered && exit.exitCode === 1) exit = { ...exit, exitCode: 0 };
  // If the case expects an exit code, a failure of the CLI itself is graded. A failure of the model is still an ERROR.
  const isExpectedFailure = context.expectsExitCode && exit.exitCode !== 0 && turn.failure?.kind === "engine";
  const reported = isExpectedFailure ? undefined : turn.failure;
  // Where the events do not say what kind of failure it was, stderr may.
  const failure =
    (reported?.kind === "engine" ? undefined : reported) ??
    reader.diagnose?.(exit) ??
    reported ??
    exitFailure(cli, context, turn, exit);
  if (failure) throw failure;
  return { text: turn.text, exitCode: exit.exitCode };
}

/** A timeout counts against the skill. One that came while the CLI retried a failed request is the provider's error. */
async function blameProvider(
  { signal: { reason }, stderrFile = "" }: Command,
  turn: TurnState,
  reader: TurnReader,
): Promise<unknown> {
  if (!(reason instanceof TrialError && reason.kind === "timeout")) return reason;
  // A log that cannot be read shows no retry.
  const retrying = turn.retrying ?? (await reader.findRetry?.(stderrFile).catch(() => undefined));
  if (!retrying) return reason;
  return new TrialError(retrying.kind, `${reason.message} while the CLI retried: ${retrying.message}`, retrying.limit);
}

interface SilenceWatch {
  see(event: AgentEvent): void;
  /** The provider's error in place of a timeout that its silence caused. Any other error is returned as it is. */
  blame(error: unknown, turn: TurnState): unknown;
}

/**
 * Follows a turn's events, to know since when the CLI has waited for its model. A timeout is not the skill's if the
 * session's first request was never answered, or if one silent request took half of the case's time.
 */
export function watchSilence(context: SessionContext, isFirstTurn: boolean, isWaiting: boolean): SilenceWatch {
  const openCalls = new Set<string>();
  let waitingSince = isWaiting ? Date.now() : undefined;
  let [started, answered] = [false, !isFirstTurn];
  const see = (event: AgentEvent, at = event.at ?? Date.now()): void => {
    if (event.type === "retold") {
      // Only the CLI's log has every call. An event without a time says nothing new about the wait.
      const known = waitingSince ?? Date.now();
      openCalls.clear();
      for (const told of event.events) see(told, told.at ?? known);
    }
    if (event.type === "ready" && !started) waitingSince ??= at;
    started ||= event.type === "ready";
    if (event.type === "tool_call") openCalls.add(event.call.id);
    if (event.type === "tool_result" && openCalls.delete(event.callId) && openCalls.size === 0) waitingSince = at;
    if (event.type === "tool_call" || (event.type === "message" && event.role === "assistant"))
      [answered, waitingSince] = [true, undefined];
  };
  return {
    see: (event) => see(event),
    blame(error, { replying }) {
      if (!(error instanceof TrialError && error.kind === "timeout") || replying || waitingSince === undefined)
        return error;
      const seconds = Math.round((Date.now() - waitingSince) / 1000);
      if (answered && seconds < (context.timeoutSeconds ?? Infinity) / 2) return error;
      const silence = answered ? `left a request unanswered for ${seconds} s` : "never answered";
      const advice = "Check its address and the network. If it is only slow, raise timeout_seconds";
      return new TrialError("provider", `${error.message}: the model ${silence}. ${advice}`);
    },
  };
}

/**
 * Runs a subcommand of the CLI and returns all its stdout, which passes through `file`: OpenCode exits before a pipe
 * has taken a long text. Windows has no such shell, so there it is read from the pipe.
 */
export async function readPrinted({ workspace }: SessionContext, command: Command, file: string): Promise<string> {
  const isPiped = process.platform === "win32";
  const lines: string[] = [];
  const redirected = { file: "/bin/sh", args: ["-c", 'exec "$@" >"$0"', file, command.file, ...command.args] };
  try {
    const exit = await workspace.exec({
      ...command,
      ...(isPiped ? { onLine: (line) => void lines.push(line) } : redirected),
    });
    if (exit.exitCode !== 0) throw new Error(`its ${command.args[0]} command ${describeFailure(exit)}`);
    return isPiped ? lines.join("\n") : readUserText(file);
  } finally {
    rmSync(file, { force: true });
  }
}

function readLine(line: string, reader: TurnReader, turn: TurnState): void {
  let event: unknown;
  try {
    event = line.trimStart().startsWith("{") && JSON.parse(line);
  } catch {
    turn.emit({ type: "warning", message: "the CLI printed an event that is not valid JSON, which was left out" });
  }
  try {
    if (event) reader.read(event as never);
  } catch (error) {
    turn.failure ??= engineFailure(
      `the CLI printed an event of an unknown shape (${readErrorMessage(error)}): ${line}`,
    );
  }
}

function exitFailure(
  cli: CliDescription,
  context: SessionContext,
  turn: TurnState,
  exit: Exit,
): TrialError | undefined {
  if (turn.capped) return undefined;
  if (exit.exitCode === 0 ? turn.end : context.expectsExitCode) return undefined;
  const stderr = cli.noise ? exit.stderr.replace(cli.noise, "") : exit.stderr;
  return new TrialError(
    "engine",
    printable(`${cli.name} ${turn.end ? "" : "gave no answer, and "}${describeFailure({ ...exit, stderr })}`),
  );
}
