import { readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { shortPath, UsageError } from "../base/errors/problems.js";
import { isWithin } from "../base/files/confine.js";
import { formatList, plural } from "../base/text/printable.js";
import type { Request } from "../plan/request.js";
import type { Target } from "../plan/targets.js";
import type { FinishedExperiment } from "../store/experiment.js";
import type { Ablation } from "../store/experiment-outcome.js";
import type { Configuration, StoredRun, TrialResult } from "../store/results/types.js";
import { writeText } from "../store/write.js";
import { groupIntoParts } from "../suite/packages.js";
import { estimateTokens, splitSkillMd } from "../suite/sections.js";
import { skillFiles } from "../suite/skill-files.js";
import { explainVerdict } from "../verdict/command.js";
import { isGatedCase, pairConfigurations, worstCases } from "../verdict/pairs.js";
import { type Ablated, judgeParts, type PartVerdict, trialsToRemove } from "../verdict/stats/ablation.js";
import { sum } from "../verdict/stats/describe.js";
import { DEFAULT_MARGIN } from "../verdict/stats/verdict.js";
import { describeTrials } from "./experiment/cost.js";
import { Experiment, type ExperimentStep, skillUnderTest } from "./experiment/experiment.js";
import { concludeExperiment } from "./experiment/outcome.js";
import { editedCopy } from "./experiment/skill-copy.js";
import { suiteInputs } from "./experiment/suite-inputs.js";

/** To call a part removable takes many trials. Rounds would stop before they had them. */
const DEFAULT_REPEAT = 5;

interface AblateOptions {
  /** The parts are the skill's other files, and not SKILL.md's sections. */
  files?: boolean;
  dryRun?: boolean;
}

interface Part {
  name: string;
  tokens: number;
}

/** Runs the skill without each of its parts. Returns undefined for a dry run. */
export async function ablate(
  target: Target,
  request: Request,
  options: AblateOptions,
): Promise<FinishedExperiment | undefined> {
  const { repeat = DEFAULT_REPEAT, margin = DEFAULT_MARGIN } = target.choices;
  const parts = await listParts(target, request, options);
  announce(target, request, parts.length, { repeat, margin });
  if (options.dryRun) return undefined;

  const experiment = await Experiment.open("ablate", target, request, { files: options.files ?? false });
  const without = (name: string, label: string, omitted: Part[]): ExperimentStep => ({
    name,
    label,
    skill: editedCopy(experiment.original, experiment.copyPath(name), (dir) => remove(omitted, dir, options)),
    cases: target.suite.cases,
    choices: { repeat },
  });
  const steps = parts.map((part, index) => without(`without-${index + 1}`, `the skill without "${part.name}"`, [part]));
  // One trial of each case comes first. If one earns anything, the rest run beside the parts' trials, to compare fairly.
  const whole = without("full", "the whole skill", []);
  const first = await experiment.runOne({ ...whole, name: "first", label: "a first try", choices: { repeat: 1 } });
  const rest = { ...whole, reuses: [first] };
  const alone = hasEarned(first) ? undefined : await experiment.runOne(rest);
  if (alone && !hasEarned(alone))
    return concludeExperiment(experiment, { command: "ablate", found: leaveUntested(parts, alone) });
  const [full, ...runs] = (await experiment.run([rest, ...steps])) as [StoredRun, ...StoredRun[]];
  const choices = { repeat, margin, against: experiment.original };
  const gated = await experiment.run(
    steps.map((step, index) => ({
      ...step,
      name: `${step.name}-gate`,
      choices,
      reuses: [full, runs[index] as StoredRun],
    })),
  );
  const verdicts = judgeParts(gated.map(readGate), margin);
  const judged = runs.map(({ dir }, index) => ({
    ...(parts[index] as Part),
    ...(verdicts[index] as PartVerdict),
    dir,
  }));
  const locate = (omitted: Part[]): string[] =>
    options.files ? omitted.map(({ name }) => resolve(skillUnderTest(target).path, name)) : [];
  // Test the removals together: of two parts that say the same, each is removable alone, but not both. Only here do the
  // suite's scripts lose the files too, so the whole skill's side shows whether they need one.
  const trim = async (name: string, left: typeof judged): Promise<Ablation> => {
    const found = { scripted: Boolean(full.result.scripted), parts: left };
    const removable = left.filter(({ verdict }) => verdict === "removable");
    if (removable.length === 0) return found;
    const step = without(name, "the trimmed skill", removable);
    const run = await experiment.runOne({ ...step, choices, removed: locate(removable) });
    const isBroken = options.files === true && breaksSuite(full, run, "old_skill");
    const used = isBroken ? await findUsed(name, removable) : [];
    if (used.length > 0) {
      announceUsed(request, used);
      return trim(
        `${name}-again`,
        left.filter((part) => !used.includes(part.name)),
      );
    }
    const { verdict, passed, pass_rate } = explainVerdict(run.result);
    const holds = !isBroken && passed && (verdict === "unchanged" || verdict === "improved" || pass_rate.not_worse);
    const patch = holds ? experiment.writePatch("trimmed.patch", step.skill) : undefined;
    return { ...found, trimmed: { verdict, tokens: sum(removable.map(({ tokens }) => tokens)), dir: run.dir, patch } };
  };
  const findUsed = async (name: string, suspects: Part[]): Promise<string[]> => {
    const tries = suspects.map((part, index) => ({
      ...without(`${name}-scripts-${index + 1}`, `the suite's scripts without "${part.name}"`, []),
      removed: locate([part]),
    }));
    const tried = await experiment.run(tries);
    return suspects.flatMap((part, index) =>
      breaksSuite(full, tried[index] as StoredRun, "with_skill") ? part.name : [],
    );
  };
  return concludeExperiment(experiment, { command: "ablate", found: await trim("trimmed", judged) });
}

/** Whether there is anything that leaving out a part could lose. */
function hasEarned({ result }: StoredRun): boolean {
  return result.case_results.some(({ trials }) =>
    trials.some(({ status, score = 0 }) => status === "PASS" || score > 0),
  );
}

function leaveUntested(parts: Part[], { dir, result }: StoredRun): Ablation {
  const untested = { verdict: "unknown", full_rate: 0, rate: null, p_drop: 1, lower_bound: null, dir } as const;
  return {
    scripted: Boolean(result.scripted),
    passed_nothing: true,
    parts: parts.map((part) => ({ ...part, ...untested })),
  };
}

/** Whether a case that worked in the `full` run does not on this `side`, which has the same skill. */
function breaksSuite(full: StoredRun, run: StoredRun, side: Configuration): boolean {
  const listTrials = ({ result }: StoredRun, configuration: Configuration, id: string): TrialResult[] =>
    result.case_results.find((entry) => entry.case_id === id && entry.configuration === configuration)?.trials ?? [];
  const signs = [
    (trials: TrialResult[]) => trials.some(({ error_kind }) => error_kind === "judge" || error_kind === "setup"),
    (trials: TrialResult[]) => trials.every(({ status }) => status === "ERROR"),
  ];
  return full.result.case_results.some(({ case_id }) => {
    const [before, now] = [listTrials(full, "with_skill", case_id), listTrials(run, side, case_id)];
    const fell = before.every(({ status }) => status === "PASS") && !now.some(({ status }) => status === "PASS");
    return now.length > 0 && (fell || signs.some((shows) => shows(now) && !shows(before)));
  });
}

function announceUsed({ host }: Request, names: string[]): void {
  const message = `These stay, since a set-up step, a server or a judge uses them: ${formatList(names)}.`;
  if (names.length > 0) host.listener({ type: "notice", level: "info", message });
}

async function listParts(target: Target, request: Request, { files }: AblateOptions): Promise<Part[]> {
  const skill = skillUnderTest(target);
  const read = (path: string): Buffer => readFileSync(join(skill.path, path));
  const parts = files
    ? (await testableParts(target, request)).map(([name, paths]) => ({
        name,
        tokens: sum(paths.map((path) => estimateTokens(read(path)))),
      }))
    : splitSkillMd(read("SKILL.md").toString()).sections.flatMap(({ name, text, hasBody }) =>
        hasBody ? { name, tokens: estimateTokens(text) } : [],
      );
  if (parts.length > 0) return parts;
  throw new UsageError(
    `${shortPath(skill.path)} has ${files ? "no file but SKILL.md" : "no text in SKILL.md"} to leave out.`,
    files ? "Leave out --files to try its sections." : "Add --files to try its files.",
  );
}

/** Leaves out files that a set-up step, server or judge uses. Trials still get those, so they would look removable. */
async function testableParts(target: Target, request: Request): Promise<[string, string[]][]> {
  const skill = skillUnderTest(target);
  const inputs = await suiteInputs(target, request);
  const names = (await skillFiles(skill)).filter((name) => name !== "SKILL.md");
  const used = names.filter((name) => inputs.some((input) => isWithin(input, join(skill.path, name))));
  announceUsed(request, used);
  return groupIntoParts(names).filter(([, paths]) => !paths.some((path) => used.includes(path)));
}

function announce(
  target: Target,
  { host: { listener } }: Request,
  parts: number,
  { repeat, margin }: { repeat: number; margin: number },
): void {
  const cases = target.suite.cases.filter(({ skip }) => skip === undefined).length;
  const trialsPerSide = cases * repeat;
  const cost = `${describeTrials(trialsPerSide * (parts + 1), target)}, and ${trialsPerSide * 2} more if there is a trimmed skill to check`;
  listener({
    type: "notice",
    level: "info",
    message: `${plural(parts, "part")}, ${plural(cases, "case")}, ${plural(repeat, "repeat")}: ${cost}.`,
  });
  const needed = trialsToRemove(parts, margin);
  if (trialsPerSide >= needed) return;
  const remedy = Number.isFinite(needed)
    ? `That takes at least --repeat ${Math.ceil(needed / cases)}, or a wider --margin`
    : "That takes a --margin above 0";
  listener({
    type: "notice",
    level: "warning",
    message: `These are too few trials to show any part removable. ${remedy}.`,
  });
}

function remove(parts: Part[], dir: string, { files }: AblateOptions): void {
  const names = parts.map(({ name }) => name);
  if (files) {
    for (const name of names) rmSync(join(dir, name), { recursive: true });
    return;
  }
  const { frontmatter, sections } = splitSkillMd(readFileSync(join(dir, "SKILL.md"), "utf8"));
  const kept = sections.filter(({ name }) => !names.includes(name));
  writeText(join(dir, "SKILL.md"), frontmatter + kept.map(({ text }) => text).join(""));
}

function readGate({ result }: StoredRun): Ablated {
  const { verdict, passed } = explainVerdict(result);
  const cases = worstCases(pairConfigurations(result, "old_skill").filter(isGatedCase));
  return { cases, regressed: verdict === "regressed", passed };
}
