import type { Engine, Session } from "../../engines/types.js";
import type { Case } from "../../suite/types.js";

/** For an engine that takes no `agent` options: what is to be added to its system prompt follows the first message. */
export function withInstructions(session: Session, engine: Engine, { agent }: Case): Session {
  let pending = engine.takesAgentOptions || engine.scripted ? undefined : agent?.appendSystemPrompt;
  if (!pending) return session;
  return {
    close: () => session.close(),
    send(request) {
      const messages = request.messages.map((text, index) => (index === 0 && pending ? `${text}\n\n${pending}` : text));
      pending = undefined;
      return session.send({ ...request, messages });
    },
  };
}
