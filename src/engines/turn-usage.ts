import type { Usage } from "../results/types.js";

/** A turn's own share of figures that a resumed CLI counts from the session's start. */
export function usageSince(before: Usage, now: Usage): Usage {
  const share = { ...now };
  for (const key of Object.keys(now) as (keyof Usage)[]) share[key] = Math.max(0, (now[key] ?? 0) - (before[key] ?? 0));
  return share;
}
