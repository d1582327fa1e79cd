import { dirname } from "node:path";
import { shortPath } from "../base/errors/problems.js";
import { formatList, oneLine, plural } from "../base/text/printable.js";
import type { FinishedExperiment } from "../store/experiment.js";
import type { Ablation, Coverage, Improvement } from "../store/experiment-outcome.js";
import { groupBy } from "../store/results/group-by.js";
import type { Tone } from "./describe/outcome.js";

export interface ExperimentTable {
  header: string[];
  /** The columns that hold numbers. */
  numeric: number[];
  /** `tone` is the last cell's. `run` is the folder of the run behind the row. */
  rows: { cells: string[]; tone?: Tone; run?: string }[];
}

/** What `ablate`, `improve` or `coverage` found, as every format shows it. */
export interface ExperimentView {
  title: string;
  /** Only `improve` has a verdict. */
  verdict?: { tone: Tone; word: string };
  tables: ExperimentTable[];
  /** The folder of the run with `--against` that tested the edit. */
  comparison?: string;
  notes: string[];
  /** The file of the patch that is offered. */
  patch?: string;
  next: { purpose: string; command: string }[];
}

/** Gives the command line of a skill-up command on the experiment's skill. */
type Invoke = (command: string, ...flags: string[]) => string;

const PART_TONES: Record<string, Tone> = { needed: "pass", removable: "error", unknown: "skip" };

export function describeExperiment({ dir, outcome }: FinishedExperiment): ExperimentView {
  const { skill_name, skill_path, suite_file, of_queries } = outcome;
  const subject = of_queries
    ? [quotePath(skill_path), "--description", quotePath(suite_file)]
    : [quotePath(suite_file)];
  const invoke: Invoke = (command, ...flags) =>
    ["skill-up", command, ...subject, "--output-dir", quotePath(dirname(dirname(dir))), ...flags].join(" ");
  const apply = (patch: string): string => `patch -p1 -d ${quotePath(skill_path)} < ${quotePath(patch)}`;
  const name = oneLine(skill_name, 200);
  switch (outcome.command) {
    case "ablate":
      return { title: `${name} · without each of its parts`, ...describeAblation(outcome.found, invoke, apply) };
    case "improve":
      return { title: `${name} · edits by an editor`, ...describeImprovement(outcome.found, invoke, apply) };
    case "coverage": {
      const { trials, runs, scripted } = outcome.found;
      const title = `${name} · ${plural(trials, scripted ? "scripted trial" : "trial")} of ${plural(runs, "run")}`;
      return { title, ...describeCoverage(outcome.found, invoke) };
    }
  }
}

function quotePath(path: string): string {
  const shown = shortPath(path).replace(/^-/, "./-") || ".";
  return /^[\w@%+=:,./-]+$/.test(shown) ? shown : `'${shown.replaceAll("'", `'\\''`)}'`;
}

function describeAblation(
  { scripted, passed_nothing, parts, trimmed }: Ablation,
  invoke: Invoke,
  apply: (patch: string) => string,
): Omit<ExperimentView, "title"> {
  const percent = (rate: number | null): string => (rate === null ? "?" : `${Math.round(rate * 100)}%`);
  const rows = parts.map(({ name, tokens, verdict, full_rate, rate, dir }) => ({
    cells: [oneLine(name, 60), String(tokens), `${percent(full_rate)} → ${percent(rate)}`, verdict],
    tone: PART_TONES[verdict],
    run: dir,
  }));
  const notes = [
    passed_nothing
      ? "The whole skill passed no trial, so no part was left out. Get a case to pass first."
      : "removable means only that these cases do not need the part. unknown means too few trials to tell.",
    scripted && "This was a scripted run, in which no model read the skill.",
    trimmed?.patch &&
      `Without all removable parts (${trimmed.tokens} tokens), the skill held up on fresh trials: ${shortPath(trimmed.patch)}`,
    trimmed &&
      !trimmed.patch &&
      `Without all removable parts at once, the verdict is ${trimmed.verdict}, so no trimmed skill is offered.`,
  ];
  const next = [
    trimmed?.patch && { purpose: "To trim the skill", command: apply(trimmed.patch) },
    passed_nothing && { purpose: "To see why the cases fail", command: invoke("run") },
    !passed_nothing &&
      parts.some(({ verdict }) => verdict === "unknown") && {
        purpose: "To see how many trials would tell",
        command: invoke("ablate", "--dry-run"),
      },
  ];
  return {
    tables: [{ header: ["Part", "Tokens", "Pass rate", "Verdict"], numeric: [1], rows }],
    notes: notes.flatMap((note) => note || []),
    patch: trimmed?.patch,
    next: next.flatMap((step) => step || []),
  };
}

function describeImprovement(
  { improved, rounds, run, reason, holdout_uses, patch, written, pasted }: Improvement,
  invoke: Invoke,
  apply: (patch: string) => string,
): Omit<ExperimentView, "title"> {
  const rows = rounds.map(({ round, passes, valid, kept, dir }) => ({
    cells: [
      round === 0 ? "as it is" : `edit ${round}`,
      `${passes}/${valid}`,
      round === 0 ? "" : kept ? "kept" : "dropped",
    ],
    run: dir,
  }));
  const copied = groupBy(pasted, ({ file, text }) => `${file} now holds "${oneLine(text, 80)}"`).map(
    ([what, found]) => {
      const cases = `${found.length > 1 ? "cases" : "case"} ${formatList(found.map(({ case_id }) => case_id))}`;
      return `Pasted: ${oneLine(`${what}, from the ${cases}`, 300)}`;
    },
  );
  const notes = [
    reason,
    run && `This holdout has been used ${plural(holdout_uses, "time")}.`,
    ...copied,
    written ? "The skill's files were changed." : "Your files are unchanged.",
    patch && `The patch is ${shortPath(patch)}`,
  ];
  const next = [
    patch && !written && { purpose: "To take the edit, add --resume --write, or type", command: apply(patch) },
    !improved && {
      purpose: "After adding cases, to see whether they are enough",
      command: invoke("improve", "--dry-run"),
    },
  ];
  return {
    verdict: improved ? { tone: "pass", word: "Improved" } : { tone: "fail", word: "No gain was shown" },
    tables: [{ header: ["Skill", "Training trials passed", ""], numeric: [1], rows }],
    comparison: run,
    notes: notes.flatMap((note) => note || []),
    patch,
    next: next.flatMap((step) => step || []),
  };
}

function describeCoverage(
  { incomplete, files, never_used, sections }: Coverage,
  invoke: Invoke,
): Omit<ExperimentView, "title"> {
  const fileRows = files.map(({ path, tokens, read, ran }) => ({
    cells: [
      oneLine(path, 80),
      String(tokens ?? "binary"),
      String(read),
      String(ran),
      read + ran === 0 ? "never used" : "",
    ],
    tone: "error" as const,
  }));
  const sectionRows = sections.map(({ name, tokens }) => ({ cells: [oneLine(name, 80), String(tokens)] }));
  const unused = never_used.some((path) => path !== "SKILL.md");
  return {
    tables: [
      { header: ["File", "Tokens", "Read", "Ran", ""], numeric: [1, 2, 3], rows: fileRows },
      { header: ["Section of SKILL.md", "Tokens"], numeric: [1], rows: sectionRows },
    ],
    notes: [
      `Never used: ${never_used.length} of ${plural(files.length, "file")}. Read and Ran count trials. Ran includes a file that a program opened, where a tracer saw it.`,
      ...(incomplete > 0 ? [`The engine did not tell all that the agent did in ${plural(incomplete, "trial")}.`] : []),
      "Tokens are estimated as bytes ÷ 4.",
    ],
    next: unused ? [{ purpose: "To test the skill without each file", command: invoke("ablate", "--files") }] : [],
  };
}
