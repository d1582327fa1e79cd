import { shortPath, UsageError } from "../../base/errors/problems.js";
import { formatList, plural } from "../../base/text/printable.js";
import { findCli, REFERENCE } from "../../engines/built-in.js";
import type { Request } from "../../plan/request.js";
import type { Target } from "../../plan/targets.js";
import type { Difference } from "../../play/workspace/types.js";
import { type FinishedExperiment, writeExperiment } from "../../store/experiment.js";
import type { Improvement } from "../../store/experiment-outcome.js";
import { sampleTrials } from "../../store/results/derive.js";
import { ranToEnd } from "../../store/results/times.js";
import type { StoredRun } from "../../store/results/types.js";
import type { Case } from "../../suite/types.js";
import { explainVerdict } from "../../verdict/command.js";
import { tally } from "../../verdict/pairs.js";
import type { Tally } from "../../verdict/stats/permutation.js";
import { describeTrials } from "../experiment/cost.js";
import { Experiment, skillUnderTest } from "../experiment/experiment.js";
import { concludeExperiment } from "../experiment/outcome.js";
import { applyEdits, differences } from "../experiment/skill-copy.js";
import { edit } from "./editor.js";
import { buildFeedback } from "./feedback.js";
import { checkSplit, holdoutKeys, type Split, splitCases, timesUsed } from "./holdout.js";
import { pastedText } from "./pasted.js";

/** Training only picks a candidate, and proves nothing, so it needs few trials. */
const TRAINING_REPEAT = 2;
const HOLDOUT_REPEAT = 3;

interface ImproveOptions {
  editor?: string | undefined;
  rounds?: number;
  seed?: number;
  write?: boolean;
  dryRun?: boolean;
}

/**
 * Lets an editor learn from the training cases, then tests its best edit once on the held-out cases. Returns undefined
 * for a dry run.
 */
export async function improve(
  target: Target,
  request: Request,
  options: ImproveOptions,
): Promise<FinishedExperiment | undefined> {
  const { rounds = 3, seed = 1, editor } = options;
  const { repeat = HOLDOUT_REPEAT, offline } = target.choices;
  const { engine } = target.requested;
  if (editor === undefined && (offline || engine === REFERENCE))
    throw new UsageError(
      "A scripted agent cannot edit a skill.",
      "Give --editor <command>, or an engine with a model.",
    );
  if (target.trigger) requireDescriptions(target);
  const split = splitCases(target, seed);
  announce(target, request, split, { rounds, repeat });
  if (options.dryRun) return undefined;

  const experiment = await Experiment.open("improve", target, request, {
    rounds,
    seed,
    byCommand: editor !== undefined,
  });
  const { best, ...found } = await searchForEdit(experiment, split, { rounds, repeat, editor });
  const { patch } = found;
  const conclude = (written: boolean): FinishedExperiment =>
    concludeExperiment(experiment, { command: "improve", found: patch ? { ...found, written } : found });
  const finished = conclude(false);
  if (!patch || !options.write) return finished;
  write(differences(experiment.original, best), experiment, patch);
  return conclude(true);
}

function requireDescriptions({ suite, requested, choices }: Target): void {
  const cli = findCli(requested.engine);
  // Another engine than the suite's does not get the suite's kwargs.
  const note = cli?.triggerNote?.({
    ...(cli === findCli(suite.engine.name) && suite.engine.kwargs),
    ...choices.kwargs,
  });
  if (note) throw new UsageError("The model would never see an edit of the description.", note);
}

async function searchForEdit(
  experiment: Experiment,
  split: Split,
  { rounds, repeat, editor }: { rounds: number; repeat: number; editor: string | undefined },
): Promise<Improvement & { best: string }> {
  const { target } = experiment;
  const { best, ...training } = await train(experiment, split, rounds, editor);
  const ids = { training: split.training.map(({ id }) => id), holdout: split.holdout.map(({ id }) => id) };
  const found = { best, improved: false, ...ids, ...training, pasted: [] };
  if (best === experiment.original) return { ...found, holdout_uses: timesUsed(target, split) };

  experiment.folder.record.holdout = holdoutKeys(split);
  writeExperiment(experiment.folder);
  const choices = { repeat, against: experiment.original };
  const step = {
    name: "holdout",
    label: "the held-out cases",
    skill: best,
    cases: split.holdout,
    choices,
    needsGain: true,
  };
  const { dir, result } = await experiment.runOne(step);
  const { verdict, failures } = explainVerdict(result);
  const edits = differences(experiment.original, best);
  const tested = {
    ...found,
    holdout_uses: timesUsed(target, split),
    verdict,
    run: dir,
    pasted: pastedText(edits, target.suite.cases),
  };
  if (verdict === "regressed") return { ...tested, reason: `The edit failed the gate: ${failures.join("; ")}.` };
  if (verdict !== "improved") return tested;
  const [doubt] = failures;
  if (doubt) return { ...tested, reason: `The gain does not count: ${doubt}.` };
  return { ...tested, improved: true, patch: experiment.writePatch("improved.patch", best) };
}

function announce(
  target: Target,
  { host: { listener }, mode }: Request,
  split: Split,
  { rounds, repeat }: { rounds: number; repeat: number },
): void {
  const tell = (level: "info" | "warning", message: string): void => listener({ type: "notice", level, message });
  const tooFew = checkSplit(split, repeat);
  const { training, holdout } = split;
  const trials = training.length * TRAINING_REPEAT * (rounds + 1) + holdout.length * repeat * 2;
  tell(
    "info",
    `${plural(training.length, "training case")}, ${holdout.length} held out: at most ${plural(rounds, "edit")} and ${describeTrials(trials, target)}, besides fresh trials of cases that fall.`,
  );
  if (tooFew) tell("warning", tooFew);
  const uses = mode === "resume" ? 0 : timesUsed(target, split);
  if (uses === 0) return;
  const chance = Math.round(100 * (1 - 0.95 ** (uses + 1)));
  tell(
    "warning",
    `This holdout has been used ${plural(uses, "time")} before. Over ${uses + 1} tries, a useless edit passes with a chance of up to ${chance}%. New held-out cases start afresh.`,
  );
}

/** Keeps each edit that passes more of the training trials than the best so far, and that the gate passes on those cases. */
async function train(
  experiment: Experiment,
  { training }: Split,
  mostRounds: number,
  command: string | undefined,
): Promise<{ best: string } & Pick<Improvement, "rounds" | "reason">> {
  const test = async (round: number, skill: string): Promise<Tally & { run: StoredRun; skill: string }> => {
    const label = round === 0 ? "the skill as it is" : `edit ${round}`;
    const step = { name: `training-${round}`, label, skill, cases: training, choices: { repeat: TRAINING_REPEAT } };
    const run = await experiment.runOne(step);
    return { ...tally(run.result.case_results.flatMap(sampleTrials)), run, skill };
  };
  let best = await test(0, experiment.original);
  const first = best.run;
  const rounds: Improvement["rounds"] = [
    { round: 0, passes: best.passes, valid: best.valid, kept: true, dir: first.dir },
  ];
  if (best.passes === best.valid) {
    const reason = best.valid === 0 ? "No training trial was valid" : "No training case fails";
    return { best: best.skill, rounds, reason: `${reason}, so there is nothing to learn from.` };
  }
  for (let round = 1; round <= mostRounds && best.passes < best.valid; round++) {
    const candidate = await edit(experiment, { round, from: best.skill, feedback: buildFeedback(best.run), command });
    if (differences(best.skill, candidate).length === 0) {
      experiment.tell("info", `Edit ${round} changed nothing.`);
      continue;
    }
    const tried = await test(round, candidate);
    const isBetter = tried.passes * best.valid > best.passes * tried.valid;
    const failures = isBetter ? await gateTraining(experiment, training, round, candidate, [first, tried.run]) : [];
    const kept = isBetter && failures.length === 0;
    rounds.push({
      round,
      passes: tried.passes,
      valid: tried.valid,
      kept,
      dir: tried.run.dir,
      ...(failures.length > 0 && { failures }),
    });
    if (kept) best = tried;
  }
  if (best.skill !== experiment.original) return { best: best.skill, rounds };
  const stopped = rounds.flatMap(({ round, failures }) =>
    failures ? ` Edit ${round} failed the gate: ${failures.join("; ")}.` : [],
  );
  return {
    best: best.skill,
    rounds,
    reason: `No edit did better on the training cases, so the holdout was not used.${stopped.join("")}`,
  };
}

/** Why an edit fails the gate on the training cases. Gains on some of them must not pay for one that broke. */
async function gateTraining(
  experiment: Experiment,
  training: Case[],
  round: number,
  skill: string,
  reuses: [original: StoredRun, edited: StoredRun],
): Promise<string[]> {
  // A case that the user's skill never finished has nothing to lose.
  const finished = reuses[0].result.case_results.filter(({ trials }) => trials.some(ranToEnd));
  const cases = training.filter(({ id }) => finished.some(({ case_id }) => case_id === id));
  if (cases.length === 0) return [];
  const choices = { repeat: TRAINING_REPEAT, against: experiment.original };
  const step = { name: `training-${round}-gate`, label: `edit ${round}`, skill, cases, choices, reuses };
  return explainVerdict((await experiment.runOne(step)).result).failures;
}

/** Applies the edits to the user's skill, unless the user has changed one of those files since the start. */
function write(edits: Difference[], { target, original }: Experiment, patch: string): void {
  const root = skillUnderTest(target).path;
  const changedByUser = differences(
    original,
    root,
    edits.map(({ path }) => path),
  ).map(({ path }) => path);
  if (changedByUser.length > 0)
    throw new UsageError(
      `--write would overwrite your own changes to ${formatList(changedByUser)}, so it wrote nothing. The edit is in ${shortPath(patch)}.`,
      `Merge it by hand, or try "git apply ${shortPath(patch)}".`,
    );
  applyEdits(edits, root);
}
