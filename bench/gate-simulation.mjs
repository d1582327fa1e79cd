// How often the gate fails on simulated suites, and at what cost. It drives the product's own schedule and gate, with
// seeded trials in place of an agent. docs/tested.md holds the figures. An argument gives the suites for each row.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const SUITES = Number(process.argv[2] ?? 10_000);
const SKILLS = 20;
const BUNDLE = join(import.meta.dirname, "../.cache/gate-simulation.mjs");

const MODULES = {
  "verdict/command": "gateRun",
  "plan/adaptive": "shareAlarms",
  "plan/request": "resolveComparison, resolveRepeat",
  "plan/schedule": "scheduleNext",
  "store/results/derive": "deriveResult",
  "verdict/stats/random": "seededRandom",
  "verdict/stats/shuffle-interval": "shuffleInterval",
  "verdict/stats/sign-flip": "signFlipTest",
  "verdict/stats/verdict": "decide, DEFAULT_MARGIN, rateChange",
  "store/manifest": "caseKey, plannedTrials",
};
await build({
  stdin: {
    contents: Object.entries(MODULES)
      .map(([file, names]) => `export { ${names} } from "../src/${file}.ts";`)
      .join(""),
    resolveDir: import.meta.dirname,
  },
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  outfile: BUNDLE,
});
const product = await import(pathToFileURL(BUNDLE));
const { gateRun, shareAlarms, resolveComparison, resolveRepeat, scheduleNext, deriveResult, caseKey } = product;
const { plannedTrials, seededRandom, shuffleInterval, signFlipTest, decide, DEFAULT_MARGIN, rateChange } = product;

const random = seededRandom(2026);
const times = (count, make) => Array.from({ length: count }, make);
const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** Beta(2, 0.5), whose mean is 80%, as a ratio of chi-squares with 4 and 1 degrees of freedom. */
function passChance() {
  const four = -2 * Math.log((1 - random()) * (1 - random()));
  return four / (four + normal() ** 2);
}

/** Of the 50 airline tasks of tau-bench (Yao et al., 2024, Sierra), how many GPT-4o passed 0 to 4 times in 4. */
const TAU_BENCH = [14, 12, 10, 4, 10].flatMap((tasks, passes) => times(tasks, () => passes / 4));

const passOrFail = (chance) => ({ status: random() < chance ? "PASS" : "FAIL" });
const scored = (chance, lost = 0) => {
  const { status } = passOrFail(chance);
  return { status, score: (status === "PASS" ? 0.8 : 0.3) + 0.2 * random() - lost };
};

/** Each kind of suite: its cases' chances to pass, and what a trial with such a chance gives. */
const KINDS = {
  "5 cases": { draw: () => times(5, passChance) },
  "20 cases": { draw: () => times(20, passChance) },
  "50 cases": { draw: () => times(50, passChance) },
  "20 cases with scores": { draw: () => times(20, passChance), play: scored },
  "tau-bench's 50": { draw: () => TAU_BENCH },
};

/** What the new skill does on a case, given `play`, the case's chance, and whether it is the first or the best case. */
const CHANGES = {
  none: (play, chance) => play(chance),
  "a quarter of passes lost": (play, chance) => play(chance * 0.75),
  "best case breaks": (play, chance, { isBest }) => play(isBest ? 0 : chance),
  "any one case breaks": (play, chance, { isFirst }) => play(isFirst ? 0 : chance),
  "scores fall by 0.2": (play, chance) => play(chance, 0.2),
  "half of trials hit a rate limit": (play, chance) =>
    random() < 0.5 ? { status: "ERROR", error_kind: "rate_limit" } : play(chance),
};

function planSuite(count, flags, edited) {
  const choices = { against: "main", ...flags };
  const against = resolveComparison(choices);
  const cases = times(count, (_, index) =>
    ["with_skill", "old_skill"].map((configuration) => {
      const inputs = [{ name: "skill", role: "skill", digest: edited ? configuration : "same" }];
      const identity = { case_id: String(index), configuration, fingerprint: { version: 3, inputs } };
      return { identity, min_pass_rate: 1, repeat: resolveRepeat({ repeat: 1 }, choices, against) };
    }),
  );
  return { info: { kind: "eval", against }, cases: cases.flat() };
}

/** Follows the schedule to its end. Gives whether the gate failed, and the trials that were paid for. */
function runSuite(first, chances, play, change, { stored: isStored, today = 1 }) {
  const best = chances.indexOf(Math.max(...chances));
  const played = new Map(first.cases.map((entry) => [caseKey(entry), new Map()]));
  const isReusable = ({ entry, confirm }) => isStored && !confirm && entry.identity.configuration === "old_skill";
  const start = plannedTrials(first);
  let next = { manifest: first, reused: start.filter(isReusable), owed: start.filter((trial) => !isReusable(trial)) };
  let paid = 0;
  while (true) {
    for (const planned of [...next.reused, ...next.owed]) {
      const { entry, trial, confirm } = planned;
      const index = Number(entry.identity.case_id);
      const place = { isBest: index === best, isFirst: index === 0 };
      const side = entry.identity.configuration === "old_skill" ? "none" : change;
      const usage = { duration_ms: 1, input_tokens: 0, output_tokens: 0, grading: null };
      const origin = next.reused.includes(planned) && { reused_from: "nightly", start_time: "last night" };
      const outcome = CHANGES[side](play, chances[index] * (origin ? 1 : today), place);
      played.get(caseKey(entry)).set(trial, { trial, confirm, ...usage, ...origin, ...outcome });
    }
    paid += next.owed.length;
    const { manifest } = next;
    const cases = manifest.cases.map((entry) => ({ ...entry, trials: [...played.get(caseKey(entry)).values()] }));
    const result = deriveResult({ info: manifest.info, cases });
    next = scheduleNext(manifest, result, isReusable);
    if (!next) return { fails: !gateRun(result).passed, paid };
  }
}

/** One command. Its first skill has the change, and where there is one, only that skill counts. */
function runCommand(change, kind, { skills = 1, edited = skills, flags = {}, ...world }) {
  const { draw, play = passOrFail } = KINDS[kind];
  const suites = times(skills, draw);
  const manifests = suites.map(({ length }, index) => planSuite(length, flags, index < edited));
  shareAlarms(manifests, 1);
  const runs = manifests
    .slice(0, change === "none" ? skills : 1)
    .map((manifest, index) => runSuite(manifest, suites[index], play, change, world));
  return { fails: runs.some(({ fails }) => fails), paid: runs.reduce((all, { paid }) => all + paid, 0) / runs.length };
}

const SETTINGS = {
  default: {},
  "old side stored": { stored: true },
  "old side stored, and today both lose a quarter of passes": { stored: true, today: 0.75 },
  "`--repeat 3`": { flags: { repeat: 3 } },
  "20 skills, all edited": { skills: SKILLS },
  "20 skills, one edited": { skills: SKILLS, edited: 1 },
};

const percent = (share) => `${(share * 100).toFixed(1)}%`;
const missed = [];

console.log("| Change | Suite | Run | Gate fails | Trials a skill |\n| --- | --- | --- | --- | --- |");
for (const [change, kind, setting = "default", target = {}] of [
  ["none", "20 cases", "default", { trials: 75 }],
  ["a quarter of passes lost", "20 cases", "default", { caught: 0.85 }],
  ["best case breaks", "20 cases", "default", { caught: 0.95 }],
  ["any one case breaks", "20 cases"],
  ["half of trials hit a rate limit", "20 cases"],
  ...["none", "a quarter of passes lost", "best case breaks"].map((change) => [change, "20 cases", "old side stored"]),
  ["none", "20 cases", "old side stored, and today both lose a quarter of passes"],
  ...["none", "a quarter of passes lost", "best case breaks"].flatMap((change) => [
    [change, "20 cases", "`--repeat 3`"],
    [change, "20 cases", "20 skills, all edited"],
    [change, "5 cases"],
    [change, "tau-bench's 50"],
  ]),
  ["none", "20 cases", "20 skills, one edited"],
  ["a quarter of passes lost", "20 cases", "20 skills, one edited"],
  ["none", "50 cases"],
  ...["none", "a quarter of passes lost", "best case breaks", "scores fall by 0.2"].map((change) => [
    change,
    "20 cases with scores",
  ]),
]) {
  // The rows with a target get all the suites, and the others a twentieth.
  const suites = Object.keys(target).length > 0 ? SUITES : SUITES / 20;
  const count = Math.ceil(change === "none" && SETTINGS[setting].skills ? suites / 2 : suites);
  const runs = times(count, () => runCommand(change, kind, SETTINGS[setting]));
  const fails = runs.filter((run) => run.fails).length / count;
  const trials = runs.reduce((all, { paid }) => all + paid, 0) / count;
  const row = `${change} | ${kind} | ${setting}`;
  console.log(`| ${row} | ${percent(fails)} | ${trials.toFixed(0)} |`);
  if (change === "none" && fails > 0.05) missed.push(`false alarms above 5%: ${row}`);
  if (fails < target.caught) missed.push(`caught less often than ${percent(target.caught)}: ${row}`);
  if (trials > target.trials) missed.push(`more than ${target.trials} trials: ${row}`);
}

console.log();
const noise = (count, repeats) => times(count, () => ({ old: times(repeats, normal), new: times(repeats, normal) }));
for (const [count, repeats] of [
  [20, 1],
  [3, 3],
]) {
  const ranges = times(Math.ceil(SUITES / 5), () => shuffleInterval(noise(count, repeats)));
  const covered = ranges.filter(({ low, high }) => low < 0 && high > 0).length / ranges.length;
  console.log(`The range of a ratio over ${count} × ${repeats} holds the true one in ${percent(covered)} of suites.`);
}

const tally = (chance) => ({ passes: times(3, () => random() < chance).filter(Boolean).length, valid: 3 });
const large = times(10_000, passChance).map((chance) => ({ old: tally(chance), new: tally(chance) }));
for (const [name, work] of Object.entries({
  verdict: () => decide(large, DEFAULT_MARGIN),
  lift: () => signFlipTest(large.map(rateChange)),
  range: () => shuffleInterval(noise(10_000, 3)),
})) {
  const start = performance.now();
  work();
  console.log(`10,000 cases × 3, ${name}: ${Math.round(performance.now() - start)} ms`);
}

if (missed.length > 0) {
  console.error(missed.join("\n"));
  process.exitCode = 1;
}
