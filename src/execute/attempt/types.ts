import type { Job } from "../../plan/job.js";
import type { Variant } from "../../plan/variant.js";
import type { Case } from "../../suite/types.js";

/** One try at a trial. */
export interface Attempt {
  job: Job;
  testCase: Case;
  variant: Variant;
  /** The trial's folder. */
  dir: string;
  onActivity(activity: string): void;
}
