import { expect, test } from "vitest";
import { manyCases, trials } from "../../e2e/support/stored-runs.js";
import { shareAlarms } from "../plan/adaptive.js";
import { resolveComparison, resolveRepeat } from "../plan/request.js";
import { scheduleNext } from "../plan/schedule.js";
import { plannedTrials } from "../store/manifest.js";
import { deriveResult } from "../store/results/derive.js";
import { upgradeResult } from "../store/upgrade.js";
import { explainVerdict, gateRun, resultPassed } from "./command.js";
import { seededRandom } from "./stats/random.js";

function plan(cases, flags = {}, edited = true) {
  const choices = { against: "main", ...flags };
  const against = resolveComparison(choices);
  const entries = Object.entries(cases).flatMap(([case_id, [, , known_failure]]) =>
    ["with_skill", "old_skill"].map((configuration) => {
      const fingerprint = {
        version: 3,
        inputs: [{ name: "skill", role: "skill", digest: edited ? configuration : "" }],
      };
      const repeat = resolveRepeat({ repeat: 1 }, choices, against);
      return { identity: { case_id, configuration, fingerprint, known_failure }, min_pass_rate: 1, repeat };
    }),
  );
  return { info: { kind: "eval", against }, cases: entries };
}

/** Follows the schedule to its verdict. A side is letters that repeat, or a function that gives each trial. */
function gate(cases, manifest = plan(cases), played = new Map()) {
  const planned = plannedTrials(manifest);
  const entries = manifest.cases.map((entry) => {
    const side = cases[entry.identity.case_id][entry.identity.configuration === "old_skill" ? 0 : 1];
    const own = planned
      .filter((trial) => trial.entry === entry)
      .map(({ dir, trial, confirm }, index) => {
        if (!played.has(dir)) played.set(dir, typeof side === "string" ? trials(side[index % side.length])[0] : side());
        return { ...played.get(dir), trial, confirm };
      });
    return { ...entry, trials: own };
  });
  const result = deriveResult({ info: manifest.info, cases: entries });
  const next = scheduleNext(manifest, result, () => false);
  if (next?.replaces) for (const { dir } of next.owed) played.delete(dir);
  if (next) return gate(cases, next.manifest, played);
  const gated = gateRun(result);
  return { ...gated.against, passed: gated.passed, paid: played.size, result: gated };
}

const steady = manyCases(19, () => ["P", "P"]);
const scoring = (letter, score) => () => trials(letter, { score })[0];

test("an unchanged skill stops after one round", () => {
  expect(gate({ ...steady, x: ["P", "P"] })).toMatchObject({ passed: true, paid: 40 });
});

test.each([
  ["fails", ["P", "F"]],
  ["crashes", ["P", "C"]],
  ["times out", ["P", "T"]],
  ["passes only now and then", ["P", "FFFFP"]],
  ["loses its score, though it never passed", [scoring("F", 0.8), scoring("F", 0)]],
  ["loses score, though it still passes", [scoring("P", 1), scoring("P", 0.7)]],
])("one case that %s is a regression, whatever the others gain", (_, x) => {
  const found = gate({ ...steady, ...manyCases(6, () => ["F", "P"], "-mended"), x });
  expect(found).toMatchObject({ verdict: "regressed", failures: ["1 case regressed: x"] });
});

test("scores that fall a little in every case are a regression", () => {
  const found = gate(manyCases(10, () => [scoring("F", 0.8), scoring("F", 0.7)]));
  expect(found).toMatchObject({ verdict: "regressed", failures: ["the scores regressed"] });
});

test.each([
  ["the new side", ["P", "RRP"]],
  ["the old side", ["RRP", "P"]],
])("errors that rise on %s fail the gate", (_, sides) => {
  expect(gate(manyCases(10, () => sides)).failures).toContainEqual(expect.stringContaining("errors struck one side"));
});

test("a stray error is tried again, and a case that never gets a valid trial fails the gate", () => {
  expect(gate({ ...steady, x: ["P", "RP"], y: ["RP", "P"] }).passed).toBe(true);
  for (const x of [
    ["P", "R"],
    ["C", "C"],
  ])
    expect(gate({ ...steady, x }).failures).toEqual([expect.stringContaining("without a valid trial on one side: x")]);
});

test("undecided trials fail the gate if failures in their place would", () => {
  const found = gate({ ...steady, x: ["P", "UUUUP"] });
  expect(found.failures).toEqual(["1 case whose undecided trials may hide a regression: x"]);
  expect(found.verdict).not.toBe("regressed");
  expect(gate({ ...steady, x: ["P", "UPPPPPPP"] }).passed).toBe(true);
});

test("errors in a suspect's fresh trials end them, and the gate does not pass", () => {
  const found = gate({ ...steady, x: ["P", `F${"R".repeat(99)}`] });
  expect(found.failures).toEqual([expect.stringContaining("too few valid trials")]);
});

test("stored failures of the old skill excuse a case only if the old skill still fails it", () => {
  const run = (today) => {
    let played = 0;
    const old = () =>
      played++ === 0 ? { ...trials("F")[0], reused_from: "iteration-1", start_time: "night" } : trials(today)[0];
    return gate({ ...steady, x: [old, "F"] });
  };
  expect(run("P").failures).toEqual(["1 case regressed: x"]);
  expect(run("F")).toMatchObject({ passed: true, paid: 41 });
});

test("a known failure is left out of the gate", () => {
  expect(gate({ ...steady, x: ["P", "F", "the parser is being replaced"] })).toMatchObject({
    passed: true,
    verdict: "unchanged",
  });
});

test("edited skills divide the false alarms, and a broken case is still found among 80 of them", () => {
  const cases = { ...steady, x: ["P", "F"] };
  const manifests = [...Array.from({ length: 80 }, () => plan(cases)), plan(cases, {}, false)];
  shareAlarms(manifests, 1);
  const shares = manifests.map(({ info }) => info.against.share);
  expect([shares.reduce((a, b) => a + b), shares[0] / shares[80]]).toEqual([expect.closeTo(1), expect.closeTo(50)]);
  expect(gate(cases, manifests[0]).verdict).toBe("regressed");
});

test("coin flips on both sides fail the gate at most one time in 20", () => {
  const random = seededRandom(4);
  const flip = () => trials(random() < 0.5 ? "P" : "F")[0];
  const alarms = Array.from({ length: 200 }, () => gate(manyCases(6, () => [flip, flip]))).filter(
    ({ passed }) => !passed,
  );
  expect(alarms.length).toBeLessThanOrEqual(10);
});

test("the verdict that an earlier release stored is not judged again", () => {
  const { result } = gate({ x: ["P", "F"] });
  const read = (verdict) =>
    upgradeResult({ ...result, passed: undefined, against: { ref: "main", margin: 10, verdict } });
  expect([resultPassed(read("inconclusive")), resultPassed(read("regressed"))]).toEqual([true, false]);
  expect(explainVerdict(read("inconclusive")).verdict).toBe("inconclusive");
});

test.each([
  ["three trials a side", { repeat: 3 }, ["P", "F"], 0, "regressed"],
  ["one flip", { repeat: 1 }, ["P", "F"], 0, "inconclusive"],
  ["a confirmed flip", { repeat: 1, confirm: 5 }, ["P", "F"], 5, "regressed"],
  ["a cleared flip", { repeat: 1, confirm: 5 }, ["P", "FPPPPP"], 5, "inconclusive"],
])("trials of an earlier release are gated with none added: %s", (_, flags, x, confirm, verdict) => {
  const manifest = plan({ x }, flags);
  const cases = manifest.cases.map((entry) => {
    const side = x[entry.identity.configuration === "old_skill" ? 0 : 1];
    const played = trials(side.repeat(6).slice(0, flags.repeat + confirm));
    return {
      ...entry,
      identity: { ...entry.identity, fingerprint: { version: 2, inputs: [] } },
      trials: played.map((trial, index) => ({ ...trial, confirm: index >= flags.repeat })),
    };
  });
  expect(gateRun(deriveResult({ info: manifest.info, cases }))).toMatchObject({
    passed: verdict !== "regressed",
    against: { verdict },
  });
});

test("a fall against stored trials is no verdict yet, except in an experiment", () => {
  const judge = (more) => {
    const manifest = plan(
      manyCases(10, () => []),
      { repeat: 1 },
    );
    Object.assign(manifest.info.against, more);
    const cases = manifest.cases.map((entry) => {
      const isOld = entry.identity.configuration === "old_skill";
      return {
        ...entry,
        trials: isOld ? trials("P", { reused_from: "iteration-1", start_time: "night" }) : trials("F"),
      };
    });
    const result = deriveResult({ info: manifest.info, cases });
    const { passed, against } = gateRun(result);
    return [passed, against.verdict, scheduleNext(manifest, result, () => true)?.owed.length];
  };
  expect(judge({})).toEqual([false, "inconclusive", 10]);
  expect(judge({ trusts_stored: true })).toEqual([false, "regressed", undefined]);
});
