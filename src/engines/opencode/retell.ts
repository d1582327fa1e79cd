import { addUsage } from "../../results/usage.js";
import type { AskCli, TurnState } from "../description.js";
import type { AgentEvent, SessionContext } from "../types.js";
import { type Part, partReader, partsOfTurn } from "./events.js";

/** The fields that skill-up reads from what `opencode export` prints. */
interface Exported {
  messages: { info: { role: string }; parts: (Part & { id: string })[] }[];
}

/**
 * Returns a function that tells a turn again as the model made it. `opencode run` prints each part when it ends, so a
 * slow call comes late. It prints nothing of a subagent, but each of those has a session that can be exported.
 */
export function turnReteller(context: SessionContext): (turn: TurnState, ask: AskCli) => Promise<void> {
  // A subagent can be resumed, and its export then repeats what it did before.
  const seen = new Set<string>();
  return async (turn, ask) => {
    const printed: AgentEvent[] = [];
    const subagents = new Map<string, string>();
    const parts = (partsOfTurn.get(turn) ?? []).toSorted(
      ({ id: a = "" }, { id: b = "" }) => Number(a > b) - Number(a < b),
    );
    if (parts.length === 0) return;
    parts.forEach(partReader(context, subagents, (event) => printed.push(event)));
    const events = printed.filter(({ type }) => type !== "usage" && type !== "skill");
    const usages = [printed.findLast(({ type }) => type === "usage")];
    // `partReader` adds nested subagents to the map, and this loop visits them too.
    for (const [session, parentCallId] of subagents) {
      const { messages }: Exported = JSON.parse(await ask(["export", session]));
      const subagentEvents: AgentEvent[] = [];
      const read = partReader(context, subagents, (event) => subagentEvents.push({ ...event, parentCallId }));
      for (const part of messages.flatMap(({ info, parts }) => (info.role === "assistant" ? parts : []))) {
        if (!seen.has(part.id)) read(part);
        seen.add(part.id);
      }
      usages.push(subagentEvents.findLast(({ type }) => type === "usage"));
      const start = events.findIndex((event) => event.type === "tool_call" && event.call.id === parentCallId);
      events.splice(start + 1, 0, ...subagentEvents.filter(({ type }) => type !== "usage"));
    }
    const usage = addUsage(usages.flatMap((event) => (event?.type === "usage" ? event.usage : [])));
    turn.emit({ type: "retold", events: [...events, { type: "usage", usage }] });
  };
}
