import { join } from "node:path";
import type { SessionSetup } from "../description.js";

const [PROMPT_FILE, HISTORY_FILE] = ["append-system-prompt.txt", "history.jsonl"];

/** The flags for a case's `agent` block, except the permission flags. */
export function caseArgs({ context: { agent }, settings, dir }: SessionSetup, resume: string | undefined): string[] {
  if (!agent) return [];
  const { model, allowedTools, disallowedTools, appendSystemPrompt, maxModelTurns, history } = agent;
  const offered = allowedTools?.filter((tool) => !tool.startsWith("mcp__")).map((tool) => tool.replace(/\(.*/s, ""));
  return [
    model && !settings.model && `--model=${model}`,
    offered && `--tools=${[...new Set(offered)].join(",")}`,
    disallowedTools?.length && `--disallowedTools=${disallowedTools.join(",")}`,
    appendSystemPrompt && `--append-system-prompt-file=${join(dir, PROMPT_FILE)}`,
    maxModelTurns && `--max-turns=${maxModelTurns}`,
    history && !resume && `--resume=${join(dir, HISTORY_FILE)}`,
  ].flatMap((arg) => arg || []);
}

export function caseFiles({ context: { agent }, dir }: SessionSetup): Record<string, string> {
  return {
    ...(agent?.appendSystemPrompt && { [join(dir, PROMPT_FILE)]: agent.appendSystemPrompt }),
    ...(agent?.history && { [join(dir, HISTORY_FILE)]: agent.history }),
  };
}
