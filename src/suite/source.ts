import type { Location } from "../base/errors/problems.js";
import { DEFAULT_TAG, plainCase } from "./defaults.js";
import type { WrittenCase } from "./schema/case.js";
import type { WrittenEval } from "./schema/eval.js";
import type { Scope } from "./scope.js";
import type { Case, Context } from "./types.js";

/** An eval file of any format, as written. */
export interface SuiteSource {
  written: WrittenEval;
  /** Whether the file had no errors. Otherwise `written` is the part that was valid. */
  whole: boolean;
  scope: Scope;
  /** The skill's name, if no skill is found. */
  skillName?: string;
  /** Lazy, so that only one case's syntax tree is in memory at a time. */
  cases: Iterable<CaseSource>;
}

/** What the flags of a run change in how a suite is read. */
export interface Grants {
  /** Replaces every case's threshold. */
  threshold?: number | undefined;
  /** These three matter only to a `claude plugin eval` suite. */
  scaffold?: boolean | undefined;
  allowTools?: string[] | undefined;
  baseline?: boolean | undefined;
}

export interface CaseSource {
  id: string;
  at: Location;
  written: WrittenCase;
  /** `partial` has errors, `unreadable` is not even YAML, and `missing` has no file. */
  state: "whole" | "partial" | "unreadable" | "missing";
  /** Has a separate list of problems, which are reported only if the case is selected. */
  scope: Scope;
  copies: Context["copies"];
}

/** The case with only its labels, and the text of its first turn as the prompt. */
export function labelledCase({ id, at, written }: CaseSource): Case {
  const first = written.input?.turns?.[0];
  const plain = plainCase(id, first?.content || first?.respond || written.input?.prompt || "", at);
  const { title, description = "" } = written;
  const tags = resolveTags(written);
  return { ...plain, title: title || plain.title, description, tag: tags[0] ?? plain.tag, tags };
}

export function resolveTags({ tag = [], tags = [] }: WrittenCase): string[] {
  const all = [...tag, ...tags].map((label) => label.trim()).filter(Boolean);
  return all.length > 0 ? [...new Set(all)] : [DEFAULT_TAG];
}
