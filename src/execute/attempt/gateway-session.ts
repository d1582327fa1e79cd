import type { Engine, Session, SessionContext } from "../../engines/types.js";
import { type Mode, startGateway } from "../../model/gateway/gateway.js";
import type { Attempt } from "./types.js";

/** Starts any session of an attempt. `role` names it in a recording. */
export function startSession(
  { tape }: Attempt,
  role: string,
  engine: Engine,
  context: SessionContext,
): Promise<Session> {
  return tape ? tape.start(role, engine, context) : engine.start(context);
}

/** A session whose CLI has a gateway of its own for a model, and holds only that gateway's token. */
export async function startThroughGateway(engine: Engine, context: SessionContext, mode: Mode): Promise<Session> {
  const gateway = await startGateway(mode);
  try {
    const session = await engine.start({ ...context, gateway });
    return { send: session.send, close: () => session.close().finally(gateway.close) };
  } catch (error) {
    await gateway.close();
    throw error;
  }
}
