import { formatList, plural } from "../base/text/printable.js";
import { isOverrun } from "../store/results/derive.js";
import { findQuery, primaryResults } from "../store/results/primary.js";
import type { CaseResult, Configuration, ErrorKind, RunResult, Status } from "../store/results/types.js";
import { bothSides, type Sides } from "./pairs.js";

export interface Transition {
  case_id: string;
  /** Null unless both runs recorded the prompt. */
  prompt_changed: boolean | null;
  /** In a trigger test. */
  query?: string | undefined;
  old_title?: string;
  new_title?: string;
  old_status?: Status;
  new_status?: Status;
  old_configuration?: Configuration;
  new_configuration?: Configuration;
  old_error_kind?: ErrorKind;
  new_error_kind?: ErrorKind;
}

/**
 * `errored` passed before and now has an ERROR that is no fault of the skill, such as a rate limit. `not_run`
 * is in both runs' plans, and one run stopped before it had a result. That side has no status.
 */
export type Transitions = Record<
  "fixed" | "regressed" | "errored" | "changed" | "unchanged" | "added" | "removed" | "not_run",
  Transition[]
>;

/** The cases that a run planned, and of which it was stopped before any trial had a result. */
export function listNotRun({ unfinished = [], case_results }: RunResult): Set<string> {
  const cases = primaryResults(case_results);
  const ended = cases.filter(({ trials }) => trials.some(({ error_kind }) => error_kind !== "cancelled"));
  const ids = new Set([...unfinished, ...cases].map(({ case_id }) => case_id));
  for (const { case_id } of ended) ids.delete(case_id);
  return ids;
}

export function sortTransitions(cases: Sides<CaseResult[]>, notRun: Sides<Set<string>>): Transitions {
  const lists: Transitions = {
    fixed: [],
    regressed: [],
    errored: [],
    changed: [],
    unchanged: [],
    added: [],
    removed: [],
    not_run: [],
  };
  const byId = bothSides(cases, (side) => new Map(side.map((entry) => [entry.case_id, entry])));
  for (const id of new Set([...byId.new.keys(), ...byId.old.keys()])) {
    const [old, now] = (["old", "new"] as const).map((side) => (notRun[side].has(id) ? undefined : byId[side].get(id)));
    const isCutShort = notRun.old.has(id) || notRun.new.has(id);
    const list = old && now ? listFor(old, now) : now ? "added" : "removed";
    lists[isCutShort ? "not_run" : list].push(transition(id, old, now));
  }
  return lists;
}

/** The added cases that fail. They have no baseline to be tested against, so reports name them beside the verdict. */
export function newFailures({ added }: Transitions): string[] {
  return added
    .filter(({ new_status }) => new_status === "FAIL" || new_status === "ERROR")
    .map(({ case_id }) => case_id);
}

export function newFailuresText(names: string[]): string {
  return names.length > 0 ? `${plural(names.length, "new case")} did not pass: ${formatList(names)}` : "";
}

function listFor(old: CaseResult, now: CaseResult): keyof Transitions {
  if (old.status === now.status) return "unchanged";
  if (now.status === "PASS") return "fixed";
  if (old.status !== "PASS") return "changed";
  return now.status === "ERROR" && now.error_kind && !isOverrun(now) ? "errored" : "regressed";
}

function transition(case_id: string, old?: CaseResult, now?: CaseResult): Transition {
  return {
    case_id,
    prompt_changed: old?.prompt && now?.prompt ? old.prompt !== now.prompt : null,
    query: findQuery(now ?? old),
    old_title: old?.title,
    new_title: now?.title,
    old_status: old?.status,
    new_status: now?.status,
    old_configuration: old?.configuration,
    new_configuration: now?.configuration,
    old_error_kind: old?.status === "ERROR" ? old.error_kind : undefined,
    new_error_kind: now?.status === "ERROR" ? now.error_kind : undefined,
  };
}
