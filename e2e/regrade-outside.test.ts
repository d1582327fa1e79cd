import { expect, test } from "vitest";
import { createRedactor } from "../src/base/secrets/redactor.js";
import { buildEvidence } from "../src/run/calibrate/evidence.js";
import { labelFile, newLabel, saveLabel } from "../src/store/labels.js";
import { AS_NEW_USER, readJson, skillUp, writeTree } from "./support/cli.js";
import { hasSandbox, plainSuite } from "./support/confined.js";
import { MAIN_ENGINES, runSuite, suiteOf } from "./support/engine-suite.js";
import { startModel } from "./support/model.js";
import { shellCase, shellSuite, statuses } from "./support/shell-suite.js";

/** Plays each `[agent, judge, set-up]` under a judge that passes all, and then gives it its own. */
async function playThenEdit(makeSuite, specs, ...flags) {
  const each = (make) => Object.fromEntries(Object.entries(specs).map(([id, spec]) => make(id, ...spec)));
  const cases = each((id, agent, _, setUp) => [
    id,
    shellCase(`${agent}; echo ok`, {
      judge: { type: "script", script_path: `evals/${id}.sh` },
      setup_steps: setUp ? [{ run: setUp }] : [],
    }),
  ]);
  const suite = makeSuite(cases, { files: each((id) => [`evals/${id}.sh`, "true"]) });
  const { exitCode, all } = await suite.run(...flags);
  expect(exitCode, all).toBe(0);
  writeTree(
    each((id, _, judge) => [`evals/${id}.sh`, judge]),
    suite.root,
  );
  return suite;
}

const listPlayed = ({ case_results }) =>
  case_results.flatMap(({ case_id, trials }) => trials.flatMap(({ reused_from }) => (reused_from ? [] : case_id)));

test.runIf(hasSandbox)(
  "a new judge finds what the agent left in its home and /tmp, or the case is played",
  async () => {
    const suite = await playThenEdit(plainSuite, {
      exists: ["echo login > ~/.netrc", "test ! -e ~/.netrc"],
      mode: ["mkdir ~/.ssh; echo a > ~/.ssh/key; chmod 644 ~/.ssh/key", 'test -z "$(find ~/.ssh -type f -perm -004)"'],
      deleted: ["rm -r /tmp/keep", "test -e /tmp/keep/a", "mkdir /tmp/keep; touch /tmp/keep/a"],
      content: ["echo Oops > /tmp/notes", "! grep Oops /tmp/notes"],
      apart: ["echo a > /tmp/scratch; echo 1 > out", "grep 1 out"],
      cached: ["mkdir /tmp/jest_0; echo a > /tmp/jest_0/map", "cat /tmp/jest_0/map; true"],
      server: ["true", "true", "sleep 600 >/dev/null 2>&1 &"],
    });
    const regrade = await suite.cli(["regrade", suite.folder(1)]);
    const regraded = { exists: "FAIL", mode: "FAIL", deleted: "FAIL", apart: "PASS", cached: "PASS" };
    expect(statuses(suite.result(2)), regrade.all).toEqual(regraded);
    expect(regrade.all).toMatch(/reads\s+\/tmp\/notes.*that\s+set-up\s+starts/s);
    await suite.run("--changed");
    expect(statuses(suite.result(3))).toEqual({ ...regraded, content: "FAIL", server: "PASS" });
    expect(listPlayed(suite.result(3))).toEqual(["content", "server"]);

    const run = { dir: suite.folder(), result: suite.result() };
    const about = { root: suite.root, skillDir: readJson(run.dir, "run.json").skill_dir, redactor: createRedactor([]) };
    const entry = run.result.case_results.find(({ case_id }) => case_id === "content");
    const label = newLabel("content", await buildEvidence({ run, entry, trial: entry.trials[0] }, about));
    saveLabel(labelFile(suite.root, "content", "1"), label, { trial: { verdict: "wrong" } });
    expect((await suite.cli(["calibrate", suite.root])).all).toMatch(/reads\s+\/tmp\/notes/);
  },
);

test("with no sandbox, a new judge that names the home folder needs a run", async () => {
  const suite = await playThenEdit(shellSuite, {
    home: ["touch ~/.netrc", "test ! -e ~/.netrc", "rm -f ~/.netrc"],
    plain: ["echo 1 > out", "grep 1 out"],
  });
  await suite.run("--changed");
  expect(statuses(suite.result(2))).toEqual({ home: "FAIL", plain: "PASS" });
  expect(listPlayed(suite.result(2))).toEqual(["home"]);
});

test("a new judge finds the files' times as the agent left them", async () => {
  const suite = await playThenEdit(shellSuite, {
    stale: ["echo 1 > built; touch -t 200001010000 built; echo 1 > a-source", "test built -nt a-source"],
    order: ["echo 1 > z; sleep 0.05; echo 1 > a", 'test -n "$(find a -newer z)"'],
    touched: ["sleep 0.05; touch a", 'test -z "$(find a -newer b)"', "touch a b"],
  });
  await suite.cli(["regrade", suite.folder(1)]);
  expect(statuses(suite.result(2))).toEqual({ stale: "FAIL", order: "PASS", touched: "FAIL" });
});

test.runIf(hasSandbox).each(MAIN_ENGINES)(
  "what %s itself leaves outside keeps no judge from a regrade",
  async (engine) => {
    const results = [{ criterion_id: "criterion-1", passed: true, evidence: ["seen"], failures: [] }];
    const model = await startModel(({ step, text }) => {
      if (text.includes("You are grading")) return step === 0 ? { shell: "cat out" } : JSON.stringify({ results });
      return step === 0 ? { shell: "echo 1 > /tmp/scratch; echo 1 > out" } : "done";
    });
    const root = suiteOf(engine, { a: { expect: { must_contain: ["done"] } } }, { environment: undefined });
    const options = { env: { ...model.env, ...AS_NEW_USER } };
    const { dir, all } = await runSuite(root, [], options);
    const judges = [
      { id: "command", type: "command", run: "grep 1 out" },
      { id: "agent", type: "agent_judge", criteria: ["It wrote 1"] },
    ];
    writeTree({ "evals/cases/a.yaml": { input: { prompt: "Do a." }, judges } }, root);
    const changed = await skillUp(["run", root, "--changed"], options);
    const result = readJson(dir, "../iteration-2/result.json");
    expect([statuses(result), listPlayed(result)], all + changed.all).toEqual([{ a: "PASS" }, []]);
  },
);
