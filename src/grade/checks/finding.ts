import type { ReadDocument } from "../../base/documents/reader.js";
import type { Redactor } from "../../base/secrets/redactor.js";
import { clip } from "../../base/text/printable.js";
import type { Conduct } from "../../store/results/conduct.js";
import type { Assertion, FileChange } from "../../store/results/types.js";

const MAX_LENGTH = 1000;
/** A folder that cannot exist. */
export const NO_WORKSPACE = "/dev/null/workspace";

/** What a check looks at. */
export interface Subject {
  conduct: Conduct;
  /** The workspace. */
  dir: string;
  /** Where the agent saw the workspace, and so where its links lead. */
  seenAt?: string;
  /** The frozen copy of the skill root, which holds golden files. */
  skillRoot: string;
  /** The agent's changes to the workspace. */
  changes: FileChange[];
  /** A folder in which there may be other changes. */
  unlistedFolder?: string | undefined;
  /** What the files that it changed or deleted held before. */
  earlier?: Map<string, Uint8Array>;
  /** The installed skills. `dir` is relative to the workspace, and `source` is the folder that was copied there. */
  skills: { names: string[]; dir: string; source: string }[];
  /** The files and folders that the runner put into the workspace. */
  installed: string[];
  /** The folders of packages that `environment.prepare` installed. */
  packages?: string[] | undefined;
  /** The path of the file that holds the CLI's raw output. */
  rawTrace?: string;
  readDocument: ReadDocument;
  /** Redact text before cutting an excerpt from it, because the redactor cannot recognise half a secret. */
  redactor: Redactor;
}

/** For checks that are made with no workspace. */
export function presentConduct(conduct: Conduct, redactor: Redactor): Subject {
  const readDocument = async (): Promise<{ problem: string }> => ({ problem: "is no part of a conversation" });
  return { conduct, dir: NO_WORKSPACE, skillRoot: "", changes: [], skills: [], installed: [], readDocument, redactor };
}

/**
 * The result of a check. `expected` and `actual` are set even if it holds, because a `failure` rule reports a match.
 */
export interface Finding {
  /** `undefined` if it could not be checked, which fails under `success` and `failure` alike. */
  holds: boolean | undefined;
  expected: string;
  actual: string;
  /** The id of the tool call that `actual` is about, if it is about one. */
  call?: string | undefined;
  /** The turn whose reply it is about, or 0 for the final answer. */
  reply?: number | undefined;
  /** The path in the workspace of the file that it is about. */
  file?: string | undefined;
  /** Why the check is undecided. That makes the trial an ERROR, unless another check fails it. */
  error?: string;
  /** The check has no meaning on this engine, and `error` says why. Only a `success` rule can be left out. */
  skipped?: true;
}

/** Thrown by a check that lacks its evidence. The message is the reason, with its remedy. */
export class Undecided extends Error {
  override name = "Undecided";
}

/** Call it when what was not seen could change the finding. */
export function requireSeen(reason: string | undefined): void {
  if (reason) throw new Undecided(reason);
}

export function undecidedFinding(reason: string): Finding {
  return { holds: undefined, expected: "", actual: reason, error: reason };
}

export function skippedFinding(reason: string): Finding {
  return { ...undecidedFinding(reason), skipped: true };
}

/** Combines findings that must all hold. A plain miss outranks an undecided finding, and that a skipped one. */
export function combineFindings(findings: Finding[]): Finding {
  const missed = findings.filter(({ holds, error }) => !holds && !error);
  const open = findings.find(({ error, skipped }) => error && !skipped) ?? findings.find(({ skipped }) => skipped);
  if (open && missed.length === 0) return open;
  const reported = missed.length > 0 ? missed : findings;
  const join = (key: "expected" | "actual"): string => [...new Set(reported.map((finding) => finding[key]))].join("; ");
  const failsBothWays = missed.length > 0 && missed.every((finding) => finding.holds === undefined);
  return {
    holds: failsBothWays ? undefined : missed.length === 0,
    expected: join("expected"),
    actual: join("actual"),
    call: reported.find(({ call }) => call)?.call,
    reply: reported.find(({ reply }) => reply !== undefined)?.reply,
    file: reported.find(({ file }) => file)?.file,
  };
}

export function buildAssertion(text: string, finding: Finding): Assertion {
  if (finding.error) return { text, passed: false, evidence: finding.error, error: finding.error };
  const expected = clip(finding.expected, MAX_LENGTH);
  const actual = clip(finding.actual, MAX_LENGTH);
  if (finding.holds) return { text, passed: true, evidence: actual };
  return {
    text,
    passed: false,
    evidence: `expected: ${expected}; actual: ${actual}`,
    expected,
    actual,
    call: finding.call,
    reply: finding.reply,
    file: finding.file,
  };
}

export function skippedAssertion(text: string, reason: string): Assertion {
  return { text, passed: false, skipped: true, evidence: `not checked: ${reason}` };
}
