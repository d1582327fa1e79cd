import { TrialError } from "../results/trial-error.js";
import { oneLine } from "../text/printable.js";

const QUOTA =
  /quota|usage.limit|credit balance|out of credits|insufficient.(?:balance|credit|funds)|billing|hit your .*limit/i;
/** Providers also say "quota" of limits that lift within a minute or two. */
const BRIEF_LIMIT =
  /(?:per.?|\/)(?:sec|min)|\b[RTQ]P[MS]\b|(?:retry|try again) (?:in|after) (?:1m)?[\d.]+ ?(?:m?s\b|sec)|concurren|throttl|resource (?:has been )?exhausted/i;
/** Providers also say "rate limit" of limits that last for hours. */
const LONG_LIMIT = /per.?(?:day|week|month)|\b[RT]PD\b|(?:daily|weekly|monthly).{0,20}(?:limit|quota)/i;
const OVERLOAD = /overloaded|(?:at|over|no|insufficient) capacity|server is busy/i;
const AUTH =
  /missing environment variable|authentication|unauthorized|not logged in|(?:log|sign) ?in again|(?:invalid|incorrect|missing).{0,20}api.?key/i;
const RATE_LIMIT = /rate.?limit|too many (?:requests|tokens, please wait)|throttl|resource.(?:has been )?exhausted/i;
const RESETS = /(?:resets?|try again)(?: at| on)? ((?:in )?[^\u00b7\n"]+?)(?:\.(?:\s|$)|[\u00b7\n"]|$)/i;
const STATUS = /(?:status(?: code)?|API Error|HTTP):? ([45]\d\d)\b/i;
export const MAX_MESSAGE = 600;
export const ASK_DOCTOR = "skill-up doctor shows why.";

/** Classifies a model error that a CLI reported. Never pass it the agent's answer, which may use the same words. */
export function modelFailure(report: { message: string; status?: number | null; code?: string }): TrialError {
  const message = oneLine(report.message, MAX_MESSAGE);
  const status = report.status ?? Number(STATUS.exec(message)?.[1]);
  const words = `${report.code ?? ""} ${message}`;
  const resets = RESETS.exec(message)?.[1]?.trim();
  const mayBeLimit = status !== 401 && !(status >= 500);
  const isLimit = mayBeLimit && (status === 429 || QUOTA.test(words) || RATE_LIMIT.test(words));
  const isBrief = BRIEF_LIMIT.test(report.message) && !LONG_LIMIT.test(message);
  const isUsedUp = LONG_LIMIT.test(message) || (QUOTA.test(words) && !isBrief && !/rate.limit/i.test(message));
  if (status === 402 || (isLimit && isUsedUp)) {
    return new TrialError("rate_limit", `the quota is used up: ${message}`, { quota: true, resets });
  }
  if (status === 401 || (!isLimit && (status === 403 || (!status && AUTH.test(words))))) {
    return new TrialError("auth", `the key or login was not accepted: ${message}`);
  }
  if (isLimit) return new TrialError("rate_limit", `the provider is limiting requests: ${message}`, { resets });
  if (status === 503 || status === 529 || OVERLOAD.test(words)) {
    return new TrialError("rate_limit", `the provider is overloaded: ${message}`, { resets });
  }
  return new TrialError("provider", `the model request failed: ${message}`);
}
