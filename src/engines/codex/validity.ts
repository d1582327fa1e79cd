import { dirname, join } from "node:path";
import { modelFailure } from "../../model/failure.js";
import { switchWarning } from "../../model/switch.js";
import type { InstalledSkill } from "../../workspace/types.js";
import type { TurnState } from "../description.js";
import { noModelFailure } from "../failures.js";
import type { SessionContext } from "../types.js";

/** The fields that skill-up reads, from all kinds of event. */
interface CodexEvent {
  type: string;
  message?: string;
  item?: { type: string; message?: string };
  usage?: { input_tokens?: number };
}

/** `[$name](path)` is a link, which Codex follows by its path and not by the name. */
const MENTION = /\[\$[\w:-]+\]\([^)]*\)|\$[\w:-]+/g;
const RETRYING = /^Reconnecting\b/;
const REROUTED = /^model rerouted: (\S+) -> (\S+)/;

/**
 * Watches for retries, a model switch and whether a model answered. Codex loads a skill if the prompt has `$name`
 * anywhere, so that counts as a use.
 */
export function codexWatcher(turn: TurnState, context: SessionContext, prompt: string): (event: CodexEvent) => void {
  const tokensBefore = turn.totals.input_tokens;
  const notices: string[] = [];
  let answered = false;

  const noteAnswer = (): void => {
    turn.retrying = undefined;
    if (answered) return;
    answered = true;
    const mentions: string[] = prompt.match(MENTION) ?? [];
    for (const { source } of context.skills.filter((skill) => codexFinds(skill, context))) {
      const mention = `$${source.names[0]}`;
      if (mentions.includes(mention)) turn.emit({ type: "skill", name: source.name, mention });
    }
  };

  return ({ type, message = "", item, usage }) => {
    if (type === "error" && RETRYING.test(message)) turn.retrying = modelFailure({ message });
    if (item?.type === "error") {
      notices.push(item.message ?? "");
      const [, asked, model] = REROUTED.exec(item.message ?? "") ?? [];
      const warning = switchWarning(asked, model);
      if (model && warning) turn.emit({ type: "model_switch", model, warning });
    } else if (item || (usage?.input_tokens ?? 0) > tokensBefore) noteAnswer();
    if (type === "turn.completed" && !answered) turn.failure ??= noModelFailure(notices.at(-1) ?? "");
  };
}

function codexFinds({ discoverable, dir }: InstalledSkill, { workspace }: SessionContext): boolean {
  return discoverable || dirname(dir) === join(workspace.dir, ".agents/skills");
}
