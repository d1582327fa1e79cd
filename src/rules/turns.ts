import type { Finding, Subject } from "./matcher.js";
import { type Text, textOf } from "./text.js";

/** No rule about a turn holds unless that turn was completed. */
export function checkTurn(turn: number, subject: Subject, check: (reply: Text) => Finding): Finding {
  const { turns } = subject.conduct;
  const result = turns.find((candidate) => candidate.turn_number === turn);
  if (result?.status === "completed") return check(textOf(`the reply of turn ${turn}`, result.response, subject));
  const absent = turns.length === 0 ? "the engine took all turns at once" : `there was no turn ${turn}`;
  return {
    holds: false,
    expected: `turn ${turn} should be completed`,
    actual: result ? `turn ${turn}: ${result.status}${result.reason ? ` (${result.reason})` : ""}` : absent,
  };
}
