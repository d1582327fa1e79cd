import * as z from "zod";
import type { Conduct } from "../results/conduct.js";
import type { FileChange } from "../results/types.js";
import type { Redactor } from "../secrets/redactor.js";

/** What a check looks at. */
export interface Subject {
  conduct: Conduct;
  /** The workspace. */
  dir: string;
  /** What the agent did to it. */
  changes: FileChange[];
  /** `dir` is from the workspace, and `source` is the folder that was copied there. */
  skills: { names: string[]; dir: string; source: string }[];
  /** The files and folders that the runner put into the workspace. */
  installed: string[];
  /** The file with what the CLI printed. */
  rawTrace?: string;
  /** Applied before text is cut to an excerpt, since half a secret would no longer be recognised. */
  redactor: Redactor;
}

/** The part of a subject that shows what the agent read and ran. It can also be built from a stored trial. */
export type ReadingSubject = Pick<Subject, "dir" | "changes" | "skills"> & {
  conduct: Pick<Conduct, "actions" | "skillsUsed">;
};

/** Both texts are filled in either way, because under `failure` it is a match that has to be explained. */
export interface Finding {
  /** `undefined` if it could not be checked, which fails under `success` and `failure` alike. */
  holds: boolean | undefined;
  expected: string;
  actual: string;
  /** Why the check did not finish, which makes the trial an ERROR. */
  error?: string;
  /** The check has no meaning on this engine, and `error` says why. Only a `success` rule can be left out. */
  skipped?: true;
}

export interface RuleFacts {
  turns: number[];
  /** Names or globs. */
  tools: string[];
  /** The names of the arguments that it asks of those tools. */
  arguments: string[];
  skills: string[];
  /** Whether an agent that does nothing is meant to satisfy it. */
  forbidsOnly: boolean;
  readsFiles: boolean;
  /** Whether it looks at the agent's commands or reads. */
  readsActions: boolean;
}

export interface Matcher<Spec> {
  schema: z.ZodType<Spec>;
  check(spec: Spec, subject: Subject): Finding | Promise<Finding>;
  facts?(spec: Spec): Partial<RuleFacts>;
}

export function matcher<Spec>(definition: Matcher<Spec>): Matcher<Spec> {
  return definition;
}

export const textSchema = z.string().min(1);
export const countSchema = z.number().int().min(0);
export const turnSchema = z.number().int().min(1);

/** One finding for several that must all hold. It tells only of those that do not, if there are any. */
export function allOf(findings: Finding[]): Finding {
  const missed = findings.filter((finding) => !finding.holds);
  const told = missed.length > 0 ? missed : findings;
  const join = (key: "expected" | "actual"): string => [...new Set(told.map((finding) => finding[key]))].join("; ");
  const undecided = missed.length > 0 && missed.every((finding) => finding.holds === undefined);
  return { holds: undecided ? undefined : missed.length === 0, expected: join("expected"), actual: join("actual") };
}

/** An empty list asks for nothing, but `0` and `false` are values. */
export function isGiven(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : value !== undefined;
}

/** For `.refine(...needsOneOf("a", "b"))`: a matcher with nothing to look for would always hold. */
export function needsOneOf(...keys: string[]): [(spec: Record<string, unknown>) => boolean, string] {
  return [(spec) => keys.some((key) => isGiven(spec[key])), `needs at least one of ${keys.join(", ")}`];
}

export function skippedFinding(reason: string): Finding {
  return { holds: undefined, expected: "", actual: reason, error: reason, skipped: true };
}
