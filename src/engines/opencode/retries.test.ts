import { join } from "node:path";
import { expect, test } from "vitest";
import { writeTree } from "../../../e2e/support/cli.js";
import type { TurnState } from "../description.js";
import { findRetry } from "./retries.js";

const TIME = "2026-01-01T00:00:10.000Z";
const failure = (mode: string): string =>
  `timestamp=${TIME} level=ERROR run=a1 message="stream error" providerID=p modelID=m session.id=s1 small=false ` +
  `agent=build mode=${mode} error.error="AI_APICallError: Rate limit reached"\n`;

test.each([
  ["a failure", "primary", undefined, "the provider is limiting requests: Rate limit reached"],
  ["a reply and a failure", "primary", Date.parse(TIME) - 1, expect.any(String)],
  ["a failure and a reply", "primary", Date.parse(TIME) + 1, undefined],
  ["a subagent's failure", "subagent", undefined, undefined],
])("whether OpenCode is retrying, after %s", async (_, mode, answeredAt, message) => {
  const stderr = join(writeTree({ "stderr.txt": failure(mode) }), "stderr.txt");
  expect((await findRetry({ answeredAt } as TurnState, stderr))?.message).toEqual(message);
});
