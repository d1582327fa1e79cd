import { sum } from "./describe.js";
import { seededRandom } from "./random.js";
import { type Tails, tailsOfSum } from "./tails.js";
import type { Bounds } from "./wilson.js";

/** With fewer values, even all of them on one side is not rare enough for a 95% interval. */
export const FEWEST_FOR_INTERVAL = 6;

const MOST_ENUMERATED = 13;
const SAMPLED_SUBSETS = 1999;
/** Every share of up to 12 trials is a whole number of these. */
const FINEST_GRID = 27_720;

/** The exact test of the sum of differences between two rates, each as likely to have had the other sign. */
export function signFlipTest(differences: number[]): Tails {
  const changed = differences.filter((difference) => difference !== 0);
  const grid = gridFor(changed);
  const steps = changed.map((difference) => Math.sign(difference) * Math.round(Math.abs(difference) * grid));
  return tailsOfSum(
    steps.map((step) => [0, Math.abs(step)].map((value) => ({ value, chance: 0.5 }))),
    sum(steps.filter((step) => step > 0)),
  );
}

/** The common denominator. Where it is too fine to be quick, the test is exact for the rounded differences. */
function gridFor(differences: number[]): number {
  const finest = Math.min(FINEST_GRID, Math.ceil(2e7 / differences.length ** 1.5));
  const distinct = [...new Set(differences)];
  const fits = (grid: number): boolean => distinct.every((d) => Math.abs(d * grid - Math.round(d * grid)) < 1e-7);
  let grid = 1;
  while (grid < finest && !fits(grid)) grid++;
  return grid;
}

/**
 * The centres that a two-sided sign-flip test at 5% would not reject. The test changes its answer only at the means
 * of subsets of the values (Hartigan, 1969), so the interval's ends are the 2.5% points of those means.
 */
export function signFlipInterval(values: number[]): Bounds | undefined {
  if (values.length < FEWEST_FOR_INTERVAL) return undefined;
  const sorted = values.toSorted((a, b) => a - b);
  const means = (values.length <= MOST_ENUMERATED ? allSubsetMeans : sampledSubsetMeans)(sorted).sort((a, b) => a - b);
  const rank = Math.floor((means.length + 1) / 40);
  return { low: means[rank - 1] ?? 0, high: means.at(-rank) ?? 0 };
}

function allSubsetMeans(values: number[]): number[] {
  return Array.from({ length: 2 ** values.length - 1 }, (_, index) => subsetMean(values, () => index + 1));
}

function sampledSubsetMeans(values: number[]): number[] {
  const random = seededRandom(1);
  const means: number[] = [];
  while (means.length < SAMPLED_SUBSETS) {
    const mean = subsetMean(values, () => random() * 2 ** 32);
    if (!Number.isNaN(mean)) means.push(mean);
  }
  return means;
}

/** Each call of `nextBits` picks among the next 32 values. */
function subsetMean(values: number[], nextBits: () => number): number {
  let total = 0;
  let count = 0;
  for (let index = 0, bits = 0; index < values.length; index++, bits >>>= 1) {
    if (index % 32 === 0) bits = nextBits() | 0;
    total += (bits & 1) * (values[index] ?? 0);
    count += bits & 1;
  }
  return total / count;
}
