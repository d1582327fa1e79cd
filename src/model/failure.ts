import { TrialError } from "../results/trial-error.js";
import { oneLine } from "../text/printable.js";

const QUOTA =
  /quota|usage.limit|credit balance|out of credits|insufficient.(?:balance|credit|funds)|billing|hit your .*limit/i;
const BRIEF_LIMIT = /per (?:second|min)|rate.limit/i;
const AUTH =
  /missing environment variable|authentication|unauthorized|not logged in|(?:log|sign) ?in again|(?:invalid|incorrect|missing).{0,20}api.?key/i;
const RATE_LIMIT = /rate.?limit|too many requests/i;
const RESETS = /(?:resets?|try again)(?: at| on)? ((?:in )?[^·\n"]+?)(?:\.(?:\s|$)|[·\n"]|$)/i;
const STATUS = /(?:status(?: code)?|API Error|HTTP):? ([45]\d\d)\b/i;
export const MAX_MESSAGE = 600;
export const ASK_DOCTOR = "skill-up doctor shows why.";

/** Names the cause of an error that a CLI reported as one. The words are never the agent's answer. */
export function modelFailure(report: { message: string; status?: number | null; code?: string }): TrialError {
  const message = oneLine(report.message, MAX_MESSAGE);
  const status = report.status ?? Number(STATUS.exec(message)?.[1]);
  const words = `${report.code ?? ""} ${message}`;
  const resets = RESETS.exec(message)?.[1]?.trim();
  if (status === 402 || (status !== 401 && !(status >= 500) && QUOTA.test(words) && !BRIEF_LIMIT.test(message))) {
    return new TrialError("rate_limit", `the quota is used up: ${message}`, { quota: true, resets });
  }
  if (status === 401 || status === 403 || (!status && AUTH.test(words))) {
    return new TrialError("auth", `the key or login was not accepted: ${message}`);
  }
  if (status === 429 || (!status && RATE_LIMIT.test(words))) {
    return new TrialError("rate_limit", `the provider is limiting requests: ${message}`, { resets });
  }
  return new TrialError("provider", `the model request failed: ${message}`);
}
