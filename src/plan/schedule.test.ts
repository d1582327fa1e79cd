import { expect, test } from "vitest";
import { trials } from "../../e2e/support/stored-runs.js";
import { caseKey, plannedTrials } from "../store/manifest.js";
import { deriveResult } from "../store/results/derive.js";
import { scheduleNext } from "./schedule.js";

function plan(ids, repeat, against) {
  const cases = ids.flatMap((case_id) =>
    ["with_skill", "old_skill"].map((configuration) => {
      const fingerprint = { version: 3, inputs: [{ name: "skill", role: "skill", digest: configuration }] };
      return { identity: { case_id, configuration, fingerprint }, min_pass_rate: 1, repeat };
    }),
  );
  return { info: { kind: "eval", against: against && { ref: "main", margin: 10, ...against } }, cases };
}

/** The result of all the planned trials, if the new skill always fails the `broken` cases and all else passes. */
function play(manifest, broken) {
  const planned = plannedTrials(manifest);
  const cases = manifest.cases.map((entry) => {
    const [outcome] = trials(broken.some((id) => caseKey(entry) === `${id}/with_skill`) ? "F" : "P");
    const own = planned.filter((trial) => trial.entry === entry);
    return { ...entry, trials: own.map(({ trial, confirm }) => ({ ...outcome, trial, confirm })) };
  });
  return deriveResult({ info: manifest.info, cases });
}

/** Every batch that is added, up to the end of the run. */
function follow(manifest, broken, isReusable = () => false) {
  const before = structuredClone(manifest);
  const next = scheduleNext(manifest, play(manifest, broken), isReusable);
  expect(manifest).toEqual(before);
  return next ? [next, ...follow(next.manifest, broken, isReusable)] : [];
}

const dirs = (planned) => planned.map(({ dir }) => dir);
const adaptive = { round: 1, rounds: 10 };

test("a plain run, and a comparison in which nothing fell, add nothing", () => {
  expect(follow(plan(["a"], 3), ["a"])).toEqual([]);
  expect(follow(plan(["a"], 3, {}), [])).toEqual([]);
  expect(follow(plan(["a", "b"], 3, { confirm: 2 }), [])).toEqual([]);
});

test("a case that fell gets fresh trials until it is settled, and first on the new side alone", () => {
  const batches = follow(plan(["a", "b"], 3, {}), ["b"]).map(({ owed }) => dirs(owed));
  expect(batches.slice(0, 2)).toEqual([
    ["b/with_skill/trial-4"],
    ["b/with_skill/trial-5", "b/old_skill/trial-4", "b/old_skill/trial-5"],
  ]);
  expect(batches.flat()).toHaveLength(12);
});

test("--confirm gives the fewest fresh trials, and a case's are reused all together or not at all", () => {
  const isReusable = ({ dir }) => dir !== "b/old_skill/trial-2";
  const [{ reused, owed }] = follow(plan(["a", "b"], 1, { confirm: 1 }), ["a", "b"], isReusable);
  expect(dirs(reused)).toEqual(["a/with_skill/trial-2", "a/old_skill/trial-2"]);
  expect(dirs(owed)).toEqual(["b/with_skill/trial-2", "b/old_skill/trial-2"]);
});

test("rounds add a trial a side until a drop is settled, and then nothing more is paid for", () => {
  const rounds = follow(plan(["a", "b"], 10, { adaptive, confirm: 1 }), ["a", "b"]);
  expect(rounds.map(({ round, owed }) => [round, owed.map(({ trial }) => trial)])).toEqual(
    [2, 3, 4].map((round) => [round, Array(4).fill(round)]),
  );
});

test("a round's trials are reused one by one, until the old side is played in this run", () => {
  const manifest = plan(["a"], 10, { adaptive });
  const result = play(manifest, ["a"]);
  const schedule = () => scheduleNext(manifest, result, ({ dir }) => dir.includes("old_skill"));
  expect(schedule().reused).toEqual([]);
  result.case_results[1].trials[0].reused_from = "iteration-1";
  const { reused, owed } = schedule();
  expect([dirs(reused), dirs(owed)]).toEqual([["a/old_skill/trial-2"], ["a/with_skill/trial-2"]]);
});

test("a run that stopped gets no more trials", () => {
  const manifest = plan(["a"], 10, { adaptive, confirm: 1 });
  expect(scheduleNext(manifest, { ...play(manifest, ["a"]), partial: true }, () => false)).toBeUndefined();
});
