import { modelFailure } from "../../model/failure.js";
import type { TrialError } from "../../results/trial-error.js";
import type { TurnState } from "../description.js";
import { readUserText } from "../user-files.js";

/** Only the main agent's requests count, because nothing shows when a subagent's got through. */
const STREAM_ERROR =
  /^timestamp=(\S+) .* message="stream error" .* small=false .*mode=(?:primary|all) error\.error="?(?:\w*Error: )?(.*?)"?$/gm;

/** OpenCode prints no event while it retries a request, but it logs each failure, without the HTTP status. */
export async function findRetry({ answeredAt = 0 }: TurnState, stderrFile: string): Promise<TrialError | undefined> {
  const [, time = "", message] = [...readUserText(stderrFile).matchAll(STREAM_ERROR)].at(-1) ?? [];
  return message && Date.parse(time) >= answeredAt ? modelFailure({ message }) : undefined;
}
