import { findSettlement, type Settlement } from "../grade/settled.js";
import { buildSubject } from "../grade/subject.js";
import { narrowChecks } from "../suite/case-rules.js";
import { type Account, buildConduct, type Evidence } from "./evidence.js";
import { answeredCalls } from "./transcript/skills-used.js";
import type { Attempt } from "./types.js";
import type { Watch } from "./watch.js";

type Site = Pick<Evidence, "workspace" | "installed">;

/** Gives nothing if a step after those in the evidence could change the trial's checks. */
export function settle(
  { players: { redactor }, testCase, variant, dir }: Attempt,
  evidence: Site & Pick<Evidence, "conduct"> & Partial<Pick<Evidence, "changes">>,
  signal: AbortSignal,
): Promise<Settlement | undefined> {
  const subject = buildSubject({ ...evidence, redactor, trialDir: dir, signal });
  return findSettlement(narrowChecks(testCase, variant.configuration), subject, signal);
}

/** Asks it of an agent that is still at work. An open call is left out, since it may not have begun its work. */
export async function isSettledSoFar(
  attempt: Attempt,
  { watch, ...site }: Site & { watch: Watch | undefined },
  account: Account,
  signal: AbortSignal,
): Promise<boolean> {
  const answered = new Set(answeredCalls(account.transcript).map(({ call }) => call));
  const transcript = account.transcript.filter((entry) => entry.role !== "tool_call" || answered.has(entry.tool_call));
  const conduct = buildConduct(attempt.players.engine.name, attempt.variant, { ...account, transcript });
  const watched = await watch?.peek(conduct);
  return (await settle(attempt, { ...site, conduct: { ...conduct, ...watched } }, signal)) !== undefined;
}
