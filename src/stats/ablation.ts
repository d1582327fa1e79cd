import { LEVELS } from "./alarms.js";
import { holm } from "./holm.js";
import { newcombe } from "./newcombe.js";
import { upperQuantile } from "./normal.js";
import { type Paired, permutationTest } from "./permutation.js";
import { significant } from "./tails.js";
import { share } from "./verdict.js";

export interface PartVerdict {
  verdict: "needed" | "removable" | "unknown";
  /** With the part, and without it. Null with no case to test. */
  full_rate: number | null;
  rate: number | null;
  /** Corrected for the number of parts, as the bound is. */
  p_drop: number;
  lower_bound: number | null;
}

/** One part's trials: `old` is the whole skill. `complete` is whether every case has valid trials on both sides. */
export interface Ablated {
  cases: Paired[];
  complete: boolean;
}

/** The chance of any false `needed` is at most 5%, and so is that of any false `removable`. `margin` is in points. */
export function judgeParts(parts: Ablated[], margin: number): PartVerdict[] {
  const drops = holm(parts.map(({ cases }) => permutationTest(cases).drop));
  const z = upperQuantile(LEVELS.alone / parts.length);
  return parts.map(({ cases, complete }, index) => {
    const p_drop = drops[index] ?? 1;
    if (cases.length === 0) return { verdict: "unknown", full_rate: null, rate: null, p_drop, lower_bound: null };
    const [full, without] = [share(cases.map((entry) => entry.old)), share(cases.map((entry) => entry.new))];
    const lower_bound = newcombe(without, full, z).low;
    const breaksCase = cases.some((entry) => significant(permutationTest([entry]).drop));
    // A skill that passes next to nothing has no drop to show, whatever it loses.
    const couldDrop = full.rate > margin / 100;
    const removable = complete && couldDrop && !breaksCase && lower_bound >= -margin / 100;
    const verdict = significant(p_drop) ? "needed" : removable ? "removable" : "unknown";
    return { verdict, full_rate: full.rate, rate: without.rate, p_drop, lower_bound };
  });
}

/** The trials a side that it takes to show a part `removable` if every one of them passes. */
export function trialsToRemove(parts: number, margin: number): number {
  return Math.ceil(upperQuantile(LEVELS.alone / parts) ** 2 * (100 / margin - 1));
}
