import { messageOf } from "../errors/problems.js";
import { type Guard, guarded, Unfinished } from "../guard/guarded.js";
import { TrialError } from "../results/trial-error.js";
import { createRedactor } from "../secrets/redactor.js";
import type { Finding, Subject } from "./matcher.js";

type Sent<Spec> = Omit<Subject, "redactor"> & { spec: Spec; secrets: string[] };

/** Runs a check on a guarded thread. A timeout becomes a finding with an `error`, so the other checks still report. */
export function guardedCheck<Spec>(
  name: string,
  check: (spec: Spec, subject: Subject) => Finding | Promise<Finding>,
): (spec: Spec, subject: Subject, guard: Guard) => Promise<Finding> {
  const run = guarded(name, ({ spec, secrets, ...subject }: Sent<Spec>) =>
    check(spec, { ...subject, redactor: createRedactor(secrets) }),
  );
  return async (spec, { redactor, ...subject }, guard) => {
    try {
      return await run({ ...subject, spec, secrets: redactor.secrets }, guard);
    } catch (error) {
      if (error instanceof TrialError && error.kind === "cancelled") throw error;
      const why = error instanceof Unfinished ? error.message : `${guard.what} was ended: ${messageOf(error)}`;
      return { holds: undefined, expected: "the check should finish", actual: why, error: why };
    }
  };
}
