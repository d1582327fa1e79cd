import type { GradeInput } from "../grade/types.js";
import type { Variant } from "../plan/variant.js";
import type { Conduct } from "../store/results/conduct.js";
import type { Assertion } from "../store/results/types.js";
import { engineWithTools, listActions } from "./transcript/actions.js";

/** All that grading sees of a trial. `play` leaves it, and `regrade/rebuild.ts` makes it again from what was stored. */
export interface Evidence extends Pick<GradeInput, "conduct" | "workspace" | "installed" | "changes"> {
  /** The model that played the agent, by its engine's word. */
  model: string | undefined;
  /** The failure at which the agent was stopped. It leaves nothing else to grade. */
  halt?: Assertion | undefined;
  /** The agent was stopped because its checks seemed to be settled. */
  stoppedEarly?: boolean;
}

/** The part of conduct that is observed and stored. The rest follows from it. */
export type Account = Omit<Conduct, "engine" | "actions" | "skillNames" | "offeredSkills">;

/** `engine` is the name of the one that played. */
export function buildConduct(
  engine: string,
  { signs, offeredSkills, customTools }: Pick<Variant, "signs" | "offeredSkills" | "customTools">,
  account: Account,
): Conduct {
  return {
    ...account,
    engine: engineWithTools(engine, customTools),
    actions: listActions(account.transcript, engine),
    skillNames: signs.map(({ names }) => names),
    offeredSkills,
  };
}
