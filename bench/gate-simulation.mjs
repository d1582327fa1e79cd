// How often the gate raises an alarm on simulated suites. Seeded; docs/verdicts.md holds the figures.
import { join } from "node:path";
import { build } from "esbuild";

const SUITES = 10_000;
const CONFIRM = 5;

const { outputFiles } = await build({
  stdin: {
    contents: ["verdict", "random", "sign-flip"].map((name) => `export * from "./${name}.ts";`).join(""),
    resolveDir: join(import.meta.dirname, "../src/stats"),
  },
  bundle: true,
  format: "esm",
  write: false,
});
const { confirmDrop, decide, DEFAULT_MARGIN, LEVELS, rateChange, seededRandom, signFlipInterval, signFlipTest } =
  await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

const random = seededRandom(2026);
const times = (count, make) => Array.from({ length: count }, make);
const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** Beta(2, 0.5), whose mean is 80%, as a ratio of chi-squares with 4 and 1 degrees of freedom. */
function passChance() {
  const four = -2 * Math.log((1 - random()) * (1 - random()));
  return four / (four + normal() ** 2);
}

const CHANGES = {
  none: (chances) => chances,
  "80% → 60%": (chances) => chances.map((chance) => chance * 0.75),
  "best case breaks": (chances) => chances.with(chances.indexOf(Math.max(...chances)), 0),
};

function runCase([before, after], repeats) {
  const tally = (chance) => ({
    passes: times(repeats, () => random() < chance).filter(Boolean).length,
    valid: repeats,
  });
  return { old: tally(before), new: tally(after) };
}

function simulate(change, count, repeats) {
  const alarms = { flip: 0, gate: 0, confirm: 0, unchanged: 0 };
  for (let suite = 0; suite < SUITES; suite++) {
    const before = times(count, passChance);
    const chances = CHANGES[change](before).map((after, index) => [before[index], after]);
    const cases = chances.map((pair) => runCase(pair, repeats));
    const fresh = chances.filter((_, index) => rateChange(cases[index]) < 0).map((pair) => runCase(pair, CONFIRM));
    const { verdict } = decide(cases, DEFAULT_MARGIN);
    alarms.flip += cases.some((entry) => entry.old.passes === repeats && entry.new.passes < repeats);
    alarms.gate += verdict === "regressed";
    alarms.unchanged += verdict === "unchanged";
    alarms.confirm +=
      confirmDrop(fresh).confirmed || decide(cases, DEFAULT_MARGIN, LEVELS.first).verdict === "regressed";
  }
  return Object.fromEntries(Object.entries(alarms).map(([name, total]) => [name, total / SUITES]));
}

const percent = (share) => `${(share * 100).toFixed(1)}%`;
const missed = [];

console.log(`| Change | Cases × repeats | Any flip | Gate | Gate with --confirm ${CONFIRM} | Says unchanged |`);
console.log("|---|---|---|---|---|---|");
for (const [change, count, repeats] of [
  ["none", 5, 3],
  ["none", 20, 1],
  ["none", 20, 3],
  ["none", 50, 5],
  ["80% → 60%", 5, 3],
  ["80% → 60%", 20, 1],
  ["80% → 60%", 20, 3],
  ["80% → 60%", 50, 5],
  ["best case breaks", 20, 3],
]) {
  const { flip, gate, confirm, unchanged } = simulate(change, count, repeats);
  const row = `${change} | ${count} × ${repeats}`;
  console.log(`| ${row} | ${[flip, gate, confirm, unchanged].map(percent).join(" | ")} |`);
  if (change === "none" && Math.max(gate, confirm) > 0.05) missed.push(`false alarms above 5%: ${row}`);
  if (row === "80% → 60% | 20 × 3" && gate < 0.7) missed.push(`detection below 70%: ${row}`);
}

const covered = times(SUITES / 5, () => signFlipInterval(times(20, normal))).filter(
  ({ low, high }) => low < 0 && high > 0,
);
console.log(
  `\nThe range of a ratio over 20 cases holds the true one in ${percent(covered.length / (SUITES / 5))} of suites.`,
);

const large = times(10_000, passChance).map((chance) => runCase([chance, chance], 3));
for (const [name, work] of Object.entries({
  verdict: () => decide(large, DEFAULT_MARGIN),
  lift: () => signFlipTest(large.map(rateChange)),
  range: () => signFlipInterval(times(10_000, normal)),
})) {
  const start = performance.now();
  work();
  console.log(`10,000 cases × 3, ${name}: ${Math.round(performance.now() - start)} ms`);
}

if (missed.length > 0) {
  console.error(missed.join("\n"));
  process.exitCode = 1;
}
