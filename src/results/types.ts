import type { RunResult } from "./schema/run.js";

// Each type comes from the schema that checks it when a stored file is read.
export type * from "./schema/case.js";
export type * from "./schema/grading.js";
export { STATUSES } from "./schema/grading.js";
export type * from "./schema/mock-calls.js";
export type * from "./schema/run.js";
export type * from "./schema/trial.js";

/** The stored results. Keys only ever get added: programs and old run folders depend on them. */
export const FORMAT_VERSION = 1;

/** A result with the folder that its trials' `dir` start from. */
export interface StoredRun {
  dir: string;
  result: RunResult;
}
