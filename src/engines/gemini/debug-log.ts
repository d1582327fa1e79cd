import { rmSync } from "node:fs";
import { ASK_DOCTOR, modelFailure } from "../../model/failure.js";
import type { TurnState } from "../description.js";
import { serverFailure } from "../failures.js";
import type { SessionContext } from "../types.js";
import { readUserText } from "../user-files.js";

const RETRY = /^\[(\S+)\] \[\w+\] (Attempt \d+ failed.*)$/gm;

/** Reads the debug log for what Gemini CLI has no event for: a dead server, or a request being retried. */
export function debugLogReader(file: string, { mcp }: SessionContext): (turn: TurnState) => void {
  return (turn) => {
    const log = readUserText(file);
    rmSync(file, { force: true });
    const down = mcp.find(({ name }) => log.includes(`[MCP error] Error during discovery for MCP server '${name}'`));
    if (down) turn.failure = serverFailure(down.name, `the CLI could not connect to it. ${ASK_DOCTOR}`);
    const [, time = "", message] = [...log.matchAll(RETRY)].at(-1) ?? [];
    const lastAnswer = turn.printed?.findLast(({ type }) => type !== "ready" && type !== "usage")?.at ?? 0;
    if (message && Date.parse(time) >= lastAnswer) turn.retrying = modelFailure({ message });
  };
}
