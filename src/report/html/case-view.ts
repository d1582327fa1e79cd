import { relative, sep } from "node:path";
import type { CaseResult, Outcome, StoredRun } from "../../results/types.js";
import { tokensOf } from "../../results/usage.js";
import type { TrialFile } from "../../store/paths.js";
import { readTranscript } from "../../store/read.js";
import { clip, plural } from "../../text/printable.js";
import { caseMarks, configurationName, isRepeated, passesText, trialsText } from "../describe/case.js";
import type { Diagnosis } from "../describe/diagnosis.js";
import { trialFile } from "../describe/files.js";
import {
  checkDetails,
  checksOf,
  errorText,
  marksOf,
  reasonOf,
  TONES,
  unfinishedTurns,
  warningsOf,
} from "../describe/outcome.js";
import { formatCost, formatDuration, formatTokens } from "../format.js";
import { waterfall } from "./waterfall.js";

const MOST_CHARACTERS = 4000;
const MOST_FILES = 30;

export interface Page {
  run: StoredRun;
  /** The folder of the report, which its links start from. */
  dir: string;
  diagnose(entry: CaseResult): Diagnosis | undefined;
  /** Characters that details may still use. Failures come first, so a large run drops those of its passes. */
  room: number;
}

/** One case: `sides` has an entry per configuration, the primary one first. */
export function caseView(sides: CaseResult[], anchor: string | undefined, page: Page): object {
  const [primary, ...others] = sides as [CaseResult];
  const marks = caseMarks(primary);
  const diagnosis = page.diagnose(primary);
  const row = {
    anchor,
    id: primary.case_id,
    title: primary.title === primary.case_id ? "" : primary.title,
    ...badgeOf(primary),
    reason: reasonOf(primary),
    wanted: primary.should_trigger !== undefined && (primary.should_trigger ? "should trigger" : "should not trigger"),
    marks: diagnosis && !primary.trials.some(({ error_kind }) => error_kind === "timeout") ? [...marks, "slow"] : marks,
    others: (others as CaseResult[]).map((side) => ({ name: configurationName(side.configuration), ...badgeOf(side) })),
    time: primary.status === "SKIP" ? "" : formatDuration(primary.duration_ms),
  };
  if (page.room <= 0) return { ...row, transcriptLink: linkTo(page, primary, "transcript") };
  const prompt = clip(primary.prompt ?? "", MOST_CHARACTERS);
  page.room -= prompt.length;
  return {
    ...row,
    whole: true,
    prompt,
    sides: sides.map((side) => ({
      ...sideView(side, sides.length > 1, page),
      diagnosis: side === primary && diagnosis,
    })),
  };
}

function badgeOf(entry: CaseResult): object {
  return { status: entry.status, tone: TONES[entry.status], passes: isRepeated(entry) ? passesText(entry) : "" };
}

function sideView(side: CaseResult, named: boolean, page: Page): object {
  const { response = "", changed_files = [], trials } = side;
  const transcript = side.status === "SKIP" && !side.response ? undefined : readTranscript(page.run, side);
  const steps = transcript?.length ? waterfall(transcript, side) : undefined;
  const checks = checksOf(side).map((check) => ({
    text: check.text,
    state: check.passed ? "passed" : check.skipped ? "skipped" : "failed",
    tone: check.passed ? "pass" : check.skipped ? "skip" : "fail",
    sign: check.passed ? "✓" : check.skipped ? "–" : "✕",
    details: checkDetails(check).map(({ label, text }) => ({ label, text: clip(text, MOST_CHARACTERS) })),
  }));
  page.room -=
    1500 + (steps?.characters ?? 0) + Math.min(response.length, MOST_CHARACTERS) + JSON.stringify(checks).length;
  return {
    name: named ? configurationName(side.configuration) : "",
    ...badgeOf(side),
    facts: factsOf(side),
    repeats: trialsText(side),
    trials:
      trials.length > 1
        ? trials.map((trial) => ({
            ...trial,
            tone: TONES[trial.status],
            note: [
              trial.dir && trial.dir === side.dir && "shown here",
              trial.confirm && "confirming",
              reasonOf(trial),
              ...marksOf([trial]),
            ]
              .filter(Boolean)
              .join(" · "),
            time: formatDuration(trial.duration_ms),
            link: linkTo(page, trial, "transcript"),
          }))
        : [],
    problems: [
      ...(side.error || side.status === "ERROR" ? [errorText(side)] : []),
      ...unfinishedTurns(side),
      ...warningsOf(side),
    ].map((text) => clip(text, MOST_CHARACTERS)),
    skipReason: side.status === "SKIP" ? reasonOf(side) : "",
    checks,
    answer: clip(response, MOST_CHARACTERS),
    answerLink: response.length > MOST_CHARACTERS ? linkTo(page, side, "response") : undefined,
    files: changed_files.slice(0, MOST_FILES).map((file) => ({
      ...file,
      link: file.stored && file.change !== "deleted" ? linkTo(page, side, "changes", file.path) : undefined,
    })),
    moreFiles: Math.max(0, changed_files.length - MOST_FILES),
    waterfall: steps,
    transcriptLink: transcript && linkTo(page, side, "transcript"),
  };
}

function factsOf(side: CaseResult): string {
  const skills = side.skills_used?.map(({ name }) => name).join(", ");
  return [
    tokensOf(side) > 0 && `${formatTokens(tokensOf(side))} tokens`,
    side.cost_usd && formatCost(side.cost_usd),
    side.tool_calls && plural(side.tool_calls, "tool call"),
    skills && `used ${skills}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function linkTo({ run, dir }: Page, outcome: Outcome, name: TrialFile, below?: string): string | undefined {
  const file = trialFile(run, outcome, name, below);
  return (
    file &&
    `./${relative(dir, file)
      .split(sep)
      .map((part) => encodeURIComponent(Buffer.from(part).toString()))
      .join("/")}`
  );
}
