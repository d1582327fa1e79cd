/** Holm's step-down adjustment, in the order given: claims with an adjusted p ≤ α are all true, but for a chance α. */
export function holm(pValues: number[]): number[] {
  const adjusted = [...pValues];
  const rising = [...pValues.entries()].sort(([, a], [, b]) => a - b);
  let highest = 0;
  for (const [rank, [index, p]] of rising.entries()) {
    highest = Math.max(highest, Math.min(1, p * (pValues.length - rank)));
    adjusted[index] = highest;
  }
  return adjusted;
}
