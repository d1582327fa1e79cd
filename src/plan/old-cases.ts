import { UsageError } from "../base/errors/problems.js";
import { formatList } from "../base/text/printable.js";
import type { Manifest } from "../store/manifest.js";
import type { Role } from "../store/results/types.js";
import type { Case } from "../suite/types.js";
import { fingerprintCase } from "./fingerprint.js";
import { digestImportable } from "./importable.js";
import type { Players } from "./players.js";
import type { Target } from "./targets.js";

/** It marks the id under which a run stores a case of the old suite. */
const SUFFIX = "@before";
/** All of a fingerprint but the skill. */
const OF_CASE: Role[] = ["case", "agent", "checks"];
const SKILLS_EDITED =
  'this edit changes both a skill and the eval file\'s "skills", so the old skills cannot be installed as they were.';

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

/**
 * `source` is a commit or a folder. What is found, or why nothing could be, goes into `info`. `isEdited` is whether the
 * skills that today's suite installs have changed.
 */
export async function findOldCases(
  players: Players,
  source: string,
  open: OpenOldSuite,
  info: Manifest["info"],
  isEdited: boolean,
): Promise<OldCases | undefined> {
  const { against } = info;
  // An experiment edits only the skill.
  if (players.copyOf) return undefined;
  if (!against || !isEdited) {
    if (!players.choices.acceptCaseEdits && (await (await import("./old-suite.js")).editsSkillList(players, source))) {
      if (!against)
        throw new UsageError(
          `--against: ${SKILLS_EDITED}`,
          "Change skills first, in a change of its own, or add --accept-case-edits.",
        );
      against.old_suite_fault = SKILLS_EDITED;
    }
    return undefined;
  }
  const note = (text: string): undefined => {
    info.notes = [...new Set([...(info.notes ?? []), text])];
  };
  if (players.choices.acceptCaseEdits) return note("With --accept-case-edits, the gate ran only today's cases.");
  try {
    const loaded = await (await import("./old-suite.js")).loadOldSuite(players, source);
    if (!loaded) return undefined;
    if (loaded.hidesEdit) against.old_suite_fault = SKILLS_EDITED;
    const old = { ...(await open(loaded.target)), recorder: undefined };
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
  const hasEditedImports = digestImportable(old) !== digestImportable(today);
  const identify = (players: Players, testCase: Case): string => {
    const { inputs } = fingerprintCase(players, testCase, "");
    return JSON.stringify(
      inputs.filter(({ role }) => OF_CASE.includes(role) || (hasEditedImports && role === "skill_for_judges")),
    );
  };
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
