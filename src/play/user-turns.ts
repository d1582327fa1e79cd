import { readErrorMessage } from "../base/errors/problems.js";
import type { Redactor } from "../base/secrets/redactor.js";
import { within } from "../base/time/deadline.js";
import type { AskModel } from "../model/direct.js";
import type { Simulator } from "../model/simulator.js";
import { TrialError } from "../store/results/trial-error.js";
import type { Assertion, TurnResult, Usage } from "../store/results/types.js";
import type { Attachment } from "../suite/attachments.js";
import { needsSeparateTurns, needsSimulator } from "../suite/case-rules.js";
import type { Case, Turn } from "../suite/types.js";
import { capture, checkPostCondition, fillVariables } from "./turn-checks.js";

interface Dialogue {
  testCase: Case;
  resumes: boolean;
  /** One user turn. It gives the reply. */
  send(messages: string[], attachments: Attachment[] | undefined, signal: AbortSignal): Promise<string>;
  simulator: Simulator | undefined;
  asker?: AskModel | undefined;
  redactor: Redactor;
  signal: AbortSignal;
  /** Filled as the conversation goes, so that it is there after an error too. */
  turns: TurnResult[];
  warn(message: string): void;
  /** Gets what each request of the simulator used. */
  spend(usage: Usage): void;
}

/** Plays the user's side of a case. `failure` is a `post_condition` that fails the case. */
export async function converse(dialogue: Dialogue): Promise<{ failure?: Assertion }> {
  const { testCase, resumes } = dialogue;
  const { input, maxTurns } = testCase;
  if (needsSimulator(testCase) && !resumes)
    throw new TrialError("setup", "the user simulator needs an engine that can resume a session");
  if (needsSimulator(testCase)) dialogue.simulator?.requireReady();
  if (input.type === "prompt") {
    await exchange(dialogue, input.prompt, "fixed", input);
    if (testCase.scenario !== undefined) await improvise(dialogue);
    return {};
  }
  if (input.turns.length > maxTurns)
    throw new TrialError("setup", `the case has ${input.turns.length} turns, and max_turns is ${maxTurns}`);
  if (resumes || input.turns.length === 1) return playTurns(dialogue, input.turns);
  if (needsSeparateTurns(testCase))
    throw new TrialError(
      "setup",
      "the engine takes all turns at once, so no post_condition, capture or rule on a turn can apply. Set engine.custom.conversation_mode: stateful",
    );
  dialogue.warn("the engine cannot resume a session, so it got all turns at once");
  await dialogue.send(
    input.turns.map(({ text }) => text),
    input.turns.flatMap(({ attachments = [] }) => attachments),
    dialogue.signal,
  );
  return {};
}

async function playTurns(dialogue: Dialogue, script: Turn[]): Promise<{ failure?: Assertion }> {
  const variables = new Map<string, string>();
  try {
    for (const turn of script) {
      const text = fillVariables(turn.text, variables, dialogue.turns.length + 1);
      const content = turn.type === "content" ? text : await respond(dialogue, text);
      const result = await exchange(dialogue, content, turn.type === "content" ? "fixed" : "simulated", turn);
      const failure = turn.postCondition && (await checkPostCondition(turn.postCondition, result, dialogue));
      if (failure) {
        Object.assign(result, { status: "failed", reason: `post_condition: ${failure.evidence}` });
        return turn.postCondition?.onFail === "fail" ? { failure } : {};
      }
      for (const each of turn.capture) variables.set(each.variable, await capture(each, result, dialogue.signal));
    }
    return {};
  } finally {
    for (const { text } of script.slice(dialogue.turns.length)) {
      const turn_number = dialogue.turns.length + 1;
      dialogue.turns.push({
        turn_number,
        content: text,
        response: "",
        status: "skipped",
        reason: "the conversation ended before it",
      });
    }
  }
}

async function exchange(
  dialogue: Dialogue,
  content: string,
  source: TurnResult["source"],
  { attachments, timeoutSeconds: seconds }: Partial<Pick<Turn, "attachments" | "timeoutSeconds">> = {},
): Promise<TurnResult> {
  const result: TurnResult = { turn_number: dialogue.turns.length + 1, content, source, response: "", status: "error" };
  dialogue.turns.push(result);
  const reason = new TrialError("timeout", `turn ${result.turn_number} timed out after ${seconds} s`);
  try {
    const response = await within({ signal: dialogue.signal, seconds, reason }, (signal) =>
      dialogue.send([content], attachments, signal),
    );
    return Object.assign(result, { response, status: "completed" as const });
  } catch (error) {
    result.reason = readErrorMessage(error);
    throw error;
  }
}

async function respond(dialogue: Dialogue, instruction: string): Promise<string> {
  const move = await simulate(dialogue, instruction);
  if (move.action === "reply") return move.message;
  throw new TrialError("provider", `the user simulator stopped where a "respond" turn needs a reply: ${move.reason}`);
}

/** The simulator goes on until it stops. */
async function improvise(dialogue: Dialogue): Promise<void> {
  const { turns, testCase } = dialogue;
  while (true) {
    const move = await simulate(dialogue, undefined);
    if (move.action === "stop") {
      (turns.at(-1) as TurnResult).stop_reason = move.reason;
      return;
    }
    if (turns.length >= testCase.maxTurns)
      throw new TrialError(
        "max_turns",
        `the conversation had not ended after max_turns (${testCase.maxTurns}). If it needs more, raise constraints.max_turns`,
      );
    await exchange(dialogue, move.message, "simulated");
  }
}

function simulate(
  { simulator, testCase, turns, signal, redactor, warn, spend, asker }: Dialogue,
  instruction: string | undefined,
): ReturnType<Simulator["next"]> {
  if (!simulator) throw new TrialError("setup", "the suite has no user_simulator");
  return simulator.next(
    { scenario: testCase.scenario, instruction, turns: redactor.value(turns), warn, spend, asker },
    signal,
  );
}
