import type { Usage } from "../results/types.js";

/** One turn's usage, for a CLI that reports totals since the start of the session. */
export function usageSince(before: Usage, now: Usage): Usage {
  const share = { ...now };
  for (const key of Object.keys(now) as (keyof Usage)[]) share[key] = Math.max(0, (now[key] ?? 0) - (before[key] ?? 0));
  return share;
}
