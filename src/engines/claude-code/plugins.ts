import { TrialError } from "../../results/trial-error.js";
import { oneLine } from "../../text/printable.js";
import type { TurnState } from "../description.js";
import { claudeWatcher } from "../stream-json/validity.js";
import type { SessionContext } from "../types.js";

type Watched = Parameters<ReturnType<typeof claudeWatcher>>[0];

interface Init {
  plugins?: { name?: string; path?: string }[];
  plugin_errors?: { plugin?: string; message?: string }[];
}

export function pluginArgs({ skills }: SessionContext): string[] {
  return skills.flatMap(({ source, dir }) => (source.plugin ? ["--plugin-dir", dir] : []));
}

/** Fails the turn if a plugin did not load. Claude Code itself would carry on without the plugin or its hooks. */
export function pluginWatcher(
  turn: TurnState,
  context: SessionContext,
  prompt: string,
): (event: Watched & Init) => void {
  const watch = claudeWatcher(turn, context, prompt);
  return (event) => {
    watch(event);
    if (event.type === "system" && event.subtype === "init")
      turn.failure = pluginFailure(event, context) ?? turn.failure;
  };
}

function pluginFailure(
  { plugins, plugin_errors: errors = [] }: Init,
  { skills }: SessionContext,
): TrialError | undefined {
  for (const { source, dir } of skills.filter(({ source }) => source.plugin)) {
    const error = errors.find(
      ({ plugin = "", message = "" }) => plugin.split("@")[0] === source.name || message.includes(dir),
    );
    const unlisted = plugins && !plugins.some(({ name, path }) => path === dir || name === source.name);
    const reason = error?.message ?? (unlisted && 'the CLI does not list it. Try "claude plugin validate".');
    if (reason)
      return new TrialError("skill_not_loaded", `plugin "${source.name}" was not loaded: ${oneLine(reason, 500)}`);
  }
  return undefined;
}
