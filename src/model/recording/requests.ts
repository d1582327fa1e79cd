import type { Exchange, ReplyBlock } from "../../store/recording.js";
import { type Content, isAside, PROTOCOLS, type RequestBody, textOf, type Wire } from "../wire.js";
import { type NoiseRules, withoutReminders } from "./noise.js";
import { shortDigest } from "./outputs.js";
import type { Places } from "./places.js";

/** What recording and replaying a session both need. */
export interface Surroundings {
  places: Places;
  noise: NoiseRules;
}

/** What a request adds to those before it. The rest is the CLI's own prompt, or has been seen. */
export interface News {
  aside: boolean;
  prompt: string | undefined;
  results: { of: string; text: string }[];
}

/** Returns the function that reads each request of one session, in the order in which they come. */
export function newsReader(places: Places): (wire: Wire, body: RequestBody) => News {
  const seen = new Set<string>();
  return (wire, body) => {
    const aside = isAside(wire, body);
    const uses = new Map<string, number>();
    const results = (aside ? [] : PROTOCOLS[wire].results(body)).flatMap(([id, output]) => {
      if (id === undefined) return [];
      // Some servers give every call the same id.
      const count = (uses.get(id) ?? 0) + 1;
      uses.set(id, count);
      const of = count > 1 ? `${id} (${count})` : id;
      if (seen.has(of)) return [];
      seen.add(of);
      return [{ of, text: places.marked(withoutReminders(textOf(output))) }];
    });
    return { aside, prompt: results.length > 0 ? undefined : shortDigest(places.marked(lastWords(body))), results };
  };
}

/** The call that a result answers, among those of the exchanges. */
export function callFor(
  of: string,
  exchanges: Pick<Exchange, "reply">[],
): Extract<ReplyBlock, { call: string }> | undefined {
  const [, id = of, count = 1] = /^(.*) \((\d+)\)$/.exec(of) ?? [];
  const calls = exchanges.flatMap(({ reply }) => reply.filter((block) => "call" in block));
  return calls.filter((call) => call.id === id)[Number(count) - 1];
}

export function callJson(call: ReturnType<typeof callFor>): string {
  return JSON.stringify({ call: call?.call, input: call?.input });
}

function lastWords({ messages, input }: RequestBody): string {
  const items = (messages ?? (Array.isArray(input) ? input : [])) as { role?: string; content?: Content }[];
  const content = items.findLast(({ role }) => role === "user")?.content;
  return withoutReminders(textOf(Array.isArray(content) ? content.slice(-1) : content));
}
