import { oneLine } from "../base/text/printable.js";
import { TrialError } from "../store/results/trial-error.js";

const QUOTA =
  /quota|usage.limit|credit balance|out of (?:usage )?credits|out of extra usage|spend(?:ing)?.(?:cap|limit)|key limit exceeded|insufficient.(?:balance|credit|funds)|billing|hit your .*limit/i;
/** Providers also say "quota" of limits that lift within a minute or two. */
const BRIEF_LIMIT =
  /(?:per.?|\/)(?:sec|min)|\b[RTQ]P[MS]\b|(?:retry|try again) (?:in|after) (?:1m)?[\d.]+ ?(?:m?s\b|sec)|concurren|in.flight|throttl|resource (?:has been )?exhausted/i;
/** Providers also say "rate limit" of limits that last for hours. */
const LONG_LIMIT = /per.?(?:day|week|month)|\b[RT]PD\b|(?:daily|weekly|monthly).{0,20}(?:limit|quota)/i;
const OVERLOAD = /overloaded|(?:at|over|no|insufficient) capacity|server is busy|high demand/i;
/** One request that is larger than a whole minute's limit, which no wait mends. */
const TOO_LARGE = /request too large/i;
const OVERFLOW =
  /context.(?:length|window|size|limit).{0,20}exceed|exceed\w* (?:\S+ ){0,5}context.(?:length|window|size|limit)|maximum context length|(?:prompt|input) is too long|ran out of room in the model|input token count.{0,30}exceeds|prompt token count.{0,30}exceeds/i;
/** OpenRouter and others refuse one flagged input with a 403, though the key is good. */
const FLAGGED = /moderation|flagged|guardrail|content.(?:policy|filter)|request blocked|safety.check/i;
/** Google and xAI refuse a bad key with a 400. */
const BAD_KEY = /API.key (?:not valid|expired)|pass a valid API key|incorrect API key/i;
const AUTH =
  /missing environment variable|authentication|unauthorized|not logged in|no auth type is selected|(?:log|sign) ?in again|(?:invalid|incorrect|missing).{0,20}api.?key/i;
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
  if (OVERFLOW.test(words)) return new TrialError("context_overflow", `the model's context is full: ${message}`);
  if (TOO_LARGE.test(message) || (status === 403 && FLAGGED.test(words)))
    return new TrialError("provider", `the model request was refused: ${message}`);
  const mayBeLimit = status !== 401 && !(status >= 500);
  const isLimit = mayBeLimit && (status === 429 || status === 402 || QUOTA.test(words) || RATE_LIMIT.test(words));
  const isLong = LONG_LIMIT.test(report.message);
  const isBrief = BRIEF_LIMIT.test(report.message) && !isLong;
  const isSpent = status === 402 || (QUOTA.test(words) && !/rate.limit/i.test(message));
  if (isLimit && (isLong || (isSpent && !isBrief))) {
    return new TrialError("rate_limit", `the quota is used up: ${message}`, { quota: true, resets });
  }
  const isRefused = status === 403 || (!(status > 400) && BAD_KEY.test(message)) || (!status && AUTH.test(words));
  if (status === 401 || (!isLimit && isRefused)) {
    return new TrialError("auth", `the key or login was not accepted: ${message}`);
  }
  if (isLimit) return new TrialError("rate_limit", `the provider is limiting requests: ${message}`, { resets });
  if (status === 503 || status === 529 || OVERLOAD.test(words)) {
    return new TrialError("rate_limit", `the provider is overloaded: ${message}`, { resets });
  }
  return new TrialError("provider", `the model request failed: ${message}`);
}
