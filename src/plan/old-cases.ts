import { UsageError } from "../base/errors/problems.js";
import { formatList } from "../base/text/printable.js";
import type { Manifest } from "../store/manifest.js";
import type { Role } from "../store/results/types.js";
import type { Case } from "../suite/types.js";
import { fingerprintCase } from "./fingerprint.js";
import type { Players } from "./players.js";
import type { Target } from "./targets.js";

/** It marks the id under which a run stores a case of the old suite. */
const SUFFIX = "@before";
/** All of a fingerprint but the skill. */
const OF_CASE: Role[] = ["case", "agent", "checks"];

/**
 * An edit must not excuse what it breaks. So a case that it changes or deletes along with the skill is also played as
 * it was, on both skills.
 */
export interface OldCases {
  players: Players;
  /** By their ids in the run. Each keeps its own id, which its judges may read. */
  cases: Map<string, Case>;
}

/** Throws a `UsageError` if the old suite asks for more than the user has granted, or cannot be opened. */
export type OpenOldSuite = (old: Target) => Promise<Players>;

/** `source` is a commit or a folder. What is found, or why nothing could be, goes into `info`. */
export async function findOldCases(
  players: Players,
  source: string,
  open: OpenOldSuite,
  info: Manifest["info"],
): Promise<OldCases | undefined> {
  const { against } = info;
  // An experiment edits only the skill.
  if (!against || players.copyOf) return undefined;
  const note = (text: string): undefined => {
    info.notes = [...new Set([...(info.notes ?? []), text])];
  };
  if (players.choices.acceptCaseEdits) return note("With --accept-case-edits, the gate ran only today's cases.");
  try {
    const target = await (await import("./old-suite.js")).loadOldSuite(players, source);
    if (!target) return undefined;
    const old = { ...(await open(target)), recorder: undefined };
    const cases = selectEdited(old, players);
    if (cases.size === 0) return undefined;
    against.old_cases = [...cases.keys()];
    const ids = formatList([...cases.values()].map(({ id }) => id));
    note(`This edit also changes or deletes ${ids}. Each is played as it was too, marked ${SUFFIX}.`);
    return { players: old, cases };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    // The checkout is gone by the time that anyone reads this.
    const message = error.message.replace(/\S*[\\/]old-\w+[\\/]tree[\\/][^\\/]+[\\/]/g, "");
    against.old_suite_fault = players.redactor.text(message.replaceAll("\n", " "));
    return undefined;
  }
}

/** The id that a run's case has in its suite. */
export function unmarkId(id: string): string {
  return id.endsWith(SUFFIX) ? id.slice(0, -SUFFIX.length) : id;
}

/** The old cases that the gate would look at, and that no case of today's stands for under any name. */
function selectEdited(old: Players, today: Players): Map<string, Case> {
  const isGated = ({ skip, broken, knownFailure }: Case): boolean =>
    (skip === undefined || broken === true) && knownFailure === undefined;
  const identify = (players: Players, testCase: Case): string =>
    JSON.stringify(fingerprintCase(players, testCase, "").inputs.filter(({ role }) => OF_CASE.includes(role)));
  const kept = new Set(today.suite.cases.filter(isGated).map((testCase) => identify(today, testCase)));
  const taken = new Set(today.suite.cases.map(({ id }) => id.toLowerCase()));
  const cases = new Map<string, Case>();
  for (const testCase of old.suite.cases.filter((each) => isGated(each) && !kept.has(identify(old, each)))) {
    let id = testCase.id + SUFFIX;
    while (taken.has(id.toLowerCase())) id += SUFFIX;
    taken.add(id.toLowerCase());
    cases.set(id, testCase);
  }
  return cases;
}
