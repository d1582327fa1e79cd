import { randomUUID } from "node:crypto";
import type { ReferenceStep } from "../suite/types.js";
import { type ModelRequest, startEndpoint } from "./endpoint.js";
import { fillResult, stepsByTurn } from "./reference.js";
import { type ModelAnswer, type ModelCall, toolResults } from "./wire.js";

export type ToolStep = Exclude<ReferenceStep, { type: "say" }>;

/** How a model asks one CLI for a step. */
export interface Dialect {
  call(step: ToolStep, skillFile: (name: string) => string): ModelCall;
  /** A tool's own output, without what the CLI wraps it in for its model. */
  output(text: string): string;
  /** What to say in place of nothing, to a CLI that would ask again and again. */
  silence?: string;
  /** For a result that says the step is still running: the call that waits for more. */
  poll?(text: string): ModelCall | undefined;
}

/** One session's script, at an address of its own. */
export interface Dictation {
  url: string;
  /** Call it before each user turn. False if the script has run out. */
  nextTurn(): boolean;
  close(): void;
}

export interface Dictator {
  open(steps: ReferenceStep[], skillFile: (name: string) => string): Dictation;
  close(): Promise<void>;
}

/** One loopback endpoint that dictates each session's `reference` steps to a real CLI. */
export async function startDictator(dialect: Dialect): Promise<Dictator> {
  const players = new Map<string, Player>();
  const endpoint = await startEndpoint(
    (request) =>
      players.get(request.path.split("/")[1] ?? "")?.answer(request) ?? {
        status: 404,
        error: { type: "not_found_error", message: "no such scripted session" },
      },
  );
  return {
    open(steps, skillFile) {
      const id = randomUUID();
      const player = createPlayer(steps, dialect, skillFile);
      players.set(id, player);
      return { url: `${endpoint.url}/${id}`, nextTurn: player.nextTurn, close: () => players.delete(id) };
    },
    close: endpoint.close,
  };
}

interface Player {
  nextTurn(): boolean;
  answer(request: ModelRequest): ModelAnswer;
}

function createPlayer(steps: ReferenceStep[], dialect: Dialect, skillFile: (name: string) => string): Player {
  const turns = stepsByTurn(steps);
  let remaining: ReferenceStep[] = [];
  let output = "";
  let calls = 0;
  let awaited: string | undefined;
  const ask = (call: ModelCall): ModelAnswer => {
    awaited = `call_reference_${++calls}`;
    return { call: { ...call, id: awaited } };
  };
  return {
    nextTurn() {
      remaining = turns.shift() ?? [];
      return remaining.length > 0;
    },
    answer({ wire, body }) {
      // CLIs also ask for titles and summaries. Those requests offer no tools, or lack the result that is due.
      const aside = { text: "(scripted)" };
      if (wire !== "responses" && !body.tools?.length) return aside;
      if (awaited) {
        const result = toolResults(wire, body).get(awaited);
        if (result === undefined) return aside;
        awaited = undefined;
        output += dialect.output(result);
        const poll = dialect.poll?.(result);
        if (poll) return ask(poll);
      }
      const step = fillResult(remaining.shift() ?? { type: "say", text: "" }, output);
      if (step.type === "say") return { text: step.text || (dialect.silence ?? "") };
      output = "";
      return ask(dialect.call(step, skillFile));
    },
  };
}
