import { existsSync } from "node:fs";
import { join } from "node:path";
import { storedPath } from "../../base/files/stored-path.js";
import { formatList, plural } from "../../base/text/printable.js";
import { RUN_FILES } from "../../store/paths.js";
import { REPORT_FILES } from "../../store/results/formats.js";
import { groupBy } from "../../store/results/group-by.js";
import { listStaleCases } from "../../store/results/primary.js";
import { wallTime } from "../../store/results/times.js";
import type { RunResult, StoredRun } from "../../store/results/types.js";
import type { CommandResults } from "../../store/summary.js";
import { findCauses } from "../../verdict/causes/causes.js";
import type { FailureGroup } from "../../verdict/causes/types.js";
import type { CommandVerdict } from "../../verdict/command.js";
import { sum } from "../../verdict/stats/describe.js";
import { isWorthShowing } from "../causes.js";
import type { Tone } from "../describe/outcome.js";
import { countsText, listCaveats, NEEDS_LIVE_RUN, type Notice, PARTIAL_RUN } from "../describe/run.js";
import { formatDuration, formatTokens } from "../format.js";
import { type Grid, gridOf, resultsOf } from "./grid.js";
import { groupBySuite, runNames, type SuiteRuns } from "./layout.js";
import { tallyRuns } from "./tally.js";

/** A command on a folder of skills or a matrix, as every format shows it. */
export interface Overview extends Grid {
  /** `fail` if the command fails, and `error` if it passes with `gaps`. */
  tone: Tone;
  word: string;
  line: string;
  /** `3 skills on 2 engines`. */
  title: string;
  /** `12 cases: 10 passed, 2 failed`. */
  counts: string;
  figures: { label: string; value: string; detail: string }[];
  /** What the command could not test. It is shown right after the verdict. */
  gaps: Notice[];
  /** The gaps, and then the runs' caveats. */
  notices: Notice[];
  /** What the failures of each run share, where that says more than they do one by one. */
  causes: { run: StoredRun; name: string; groups: FailureGroup[] }[];
  suites: SuiteRuns[];
  comparison: CommandResults["comparison"];
  /** The runs that the gate let through. */
  passed: Set<StoredRun>;
}

const NAMED_SKILLS = 30;

export function overviewOf(results: CommandResults, verdict: CommandVerdict): Overview {
  const { runs } = results;
  const suites = groupBySuite(runs);
  const passed = new Set(runs.filter((_, index) => verdict.runs[index]?.passed));
  const grid = gridOf(suites, passed);
  const all = resultsOf(runs);
  const total = (key: "total" | "passed" | "failed" | "errored" | "skipped"): number =>
    sum(all.map(({ summary }) => summary[key]));
  const skills = new Set(all.map(({ skill_name, skill_path }) => `${skill_name} ${skill_path}`)).size;
  const counts = { passed: total("passed"), failed: total("failed"), errored: total("errored") };
  const caveats = runNotices(suites);
  const gaps = [...listGaps(results, suites), ...caveats.filter(({ label }) => label === PARTIAL_RUN)];
  return {
    ...grid,
    ...decideHeadline(results, verdict),
    title: runs.length > 0 ? `${plural(skills, "skill")} on ${plural(grid.columns.length, "engine")}` : "No skill ran",
    counts:
      runs.length > 0
        ? `${plural(total("total"), "case")}: ${countsText({ ...counts, skipped: total("skipped") })}`
        : "",
    figures: runs.length > 0 ? figuresOf(suites, all) : [],
    gaps,
    notices: [...gaps, ...caveats.filter((notice) => !gaps.includes(notice)), ...leftOutNotices(results)],
    causes: [...runNames(suites)]
      .map(([run, name]) => ({ run, name, groups: findCauses(run.result) }))
      .filter(({ groups }) => isWorthShowing(groups)),
    suites,
    comparison: results.comparison,
    passed,
  };
}

function decideHeadline(
  { runs, missing_suites }: CommandResults,
  { passed, filtered, line }: CommandVerdict,
): Pick<Overview, "tone" | "word" | "line"> {
  if (missing_suites?.required || missing_suites?.deleted) {
    const { required, skills, deleted = [] } = missing_suites;
    const cause = required
      ? `there is no suite for ${formatList(skills)}.`
      : `this edit changes ${formatList(deleted)} and deletes its suite. Delete that in a change of its own, or add --accept-case-edits.`;
    return { tone: "fail", word: "Failed", line: passed ? `Failed: ${cause}` : `${line} Also, ${cause}` };
  }
  if (!passed) return { tone: "fail", word: "Failed", line };
  const stale = resultsOf(runs).flatMap(listStaleCases).length;
  const tone = missing_suites?.skills.length ? "error" : "pass";
  if (stale === 0) return { tone, word: filtered ? "Passed (filtered)" : "Passed", line };
  const untried = `${plural(stale, "case")} could not be replayed`;
  return { tone: "error", word: NEEDS_LIVE_RUN, line: `Nothing differs from a recording, but ${untried}.` };
}

function listGaps({ missing_suites }: CommandResults, suites: SuiteRuns[]): Notice[] {
  const stale = [...runNames(suites)].flatMap(([{ result }, name]) =>
    listStaleCases(result).map((id) => `${name}/${id}`),
  );
  const gap = (label: string, names: string[], advice = ""): Notice[] =>
    names.length > 0 ? [{ label, tone: "error", text: formatList(names, NAMED_SKILLS) + advice }] : [];
  const bare = missing_suites?.skills ?? [];
  const advice = `, so nothing tests ${bare.length > 1 ? "them" : "it"}. Write a suite with skill-up new.`;
  return [...gap("No suite", bare, advice), ...gap(NEEDS_LIVE_RUN, stale)];
}

/** The address of a run's best report from the folder `from`. `dir` is where that run's reports were written. */
export function reportLink(from: string, dir: string): string {
  const files = [REPORT_FILES.markdown, REPORT_FILES.html, RUN_FILES.result];
  const file = files.map((name) => join(dir, name)).find(existsSync) ?? dir;
  // Encoded whole, so that no folder's name can be read as a scheme or end a Markdown link.
  return storedPath(from, file).replace(/[^\w./-]/gu, (character) =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

function figuresOf(suites: SuiteRuns[], results: RunResult[]): Overview["figures"] {
  const { passes, rate, uncounted, time, cost } = tallyRuns(
    suites.flatMap(({ engines }) => [...engines.values()].map(resultsOf)),
  );
  const tokens = sum(results.map(({ overall_tokens }) => overall_tokens));
  const unpriced = results.filter(({ cost_usd }) => cost_usd === undefined).length;
  const unbilled = results.every(({ scripted }) => scripted) ? "not billed" : "";
  return [
    {
      label: "Pass rate",
      value: rate || "none",
      detail: [passes && `${passes} cases`, uncounted && `not counted: ${uncounted}`].filter(Boolean).join(", "),
    },
    {
      label: "Duration",
      value: formatDuration(elapsed(results)),
      detail: time === "reused" ? "every trial was reused" : `${time} of agent time`,
    },
    { label: "Tokens", value: tokens > 0 ? formatTokens(tokens) : "", detail: unbilled },
    {
      label: "Cost",
      value: cost,
      detail: unpriced > 0 ? `not reported for ${plural(unpriced, "run")}` : unbilled ? "" : "estimate",
    },
  ].filter(({ value }) => value);
}

/**
 * The total time during which at least one run was going. Runs overlap, and after `--resume` some may be days older.
 */
function elapsed(results: RunResult[]): number {
  const spans = results.map((result) => ({ start: Date.parse(result.start_time), length: wallTime(result) }));
  let [total, reached] = [0, 0];
  for (const { start, length } of spans.sort((a, b) => a.start - b.start)) {
    total += Math.max(0, start + length - Math.max(start, reached));
    reached = Math.max(reached, start + length);
  }
  return total;
}

/** Each kind of notice once: in full if all its runs say the same, otherwise with the first as an example. */
function runNotices(suites: SuiteRuns[]): Notice[] {
  const names = runNames(suites);
  const all = [...names].flatMap(([{ result }, name]) => listCaveats(result).map((notice) => ({ ...notice, name })));
  return groupBy(all, ({ label, text }) => (label === "Note" || label === "Judge" ? text : label)).map(([, alike]) => {
    const [{ label, text, tone, name: first }, ...others] = alike;
    if (others.some((other) => other.text !== text)) {
      return { label, tone, text: `${first}: ${text} Likewise ${formatList(others.map(({ name }) => name))}.` };
    }
    const everywhere = alike.length === names.size;
    return { label, tone, text: everywhere ? text : `${formatList(alike.map(({ name }) => name))}: ${text}` };
  });
}

function leftOutNotices({ untested, unchanged }: CommandResults): Notice[] {
  const notice = (label: string, skills: string[], why: string, tone?: Tone): Notice[] =>
    skills.length > 0
      ? [{ label, tone, text: `${plural(skills.length, "skill")} ${why}: ${formatList(skills, NAMED_SKILLS)}` }]
      : [];
  return [
    ...notice("Untested", untested, "with no suite", "error"),
    ...notice("Unchanged", unchanged, "left out by --since"),
  ];
}
