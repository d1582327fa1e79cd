import type { ErrorKind } from "./types.js";

export interface LimitDetails {
  /** A used-up quota or balance: waiting a little will not help. */
  quota?: boolean;
  /** When the limit lifts, as the provider put it. */
  resets?: string;
}

/** Why a trial says nothing about the skill. It becomes an ERROR, never a FAIL. */
export class TrialError extends Error {
  override name = "TrialError";
  readonly kind: ErrorKind;
  readonly limit: LimitDetails;

  constructor(kind: ErrorKind, message: string, limit: LimitDetails = {}) {
    super(message);
    this.kind = kind;
    this.limit = limit;
  }
}
