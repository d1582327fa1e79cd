import { addUsage } from "../../results/usage.js";
import type { AskCli, TurnState } from "../description.js";
import type { AgentEvent, SessionContext } from "../types.js";
import { type Part, partReader } from "./events.js";

/** The fields that skill-up reads from what `opencode export` prints. */
interface Exported {
  messages: { info: { role: string }; parts: (Part & { id: string })[] }[];
}

/**
 * Returns a function that adds the subagents' calls and tokens to a turn. `opencode run` prints neither, but each
 * subagent has a session that can be exported.
 */
export function subagentReader(context: SessionContext): (turn: TurnState, ask: AskCli) => Promise<void> {
  // A subagent can be resumed, and its export then repeats what it did before.
  const seen = new Set<string>();
  return async ({ printed = [], subagents, emit }, ask) => {
    if (!subagents?.size) return;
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
    emit({ type: "retold", events: [...events, { type: "usage", usage }] });
  };
}
