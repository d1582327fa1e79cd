import { dirname } from "node:path";
import { primaryResults } from "../../results/primary.js";
import { type CaseResult, type RunResult, STATUSES, type StoredRun } from "../../results/types.js";
import { writeText } from "../../store/write.js";
import { listOf } from "../../text/printable.js";
import { casesNotRun, failuresFirst, groupedWarnings, isFailure } from "../describe/case.js";
import { caseDiagnoser } from "../describe/diagnosis.js";
import { figures } from "../describe/figures.js";
import { TONES } from "../describe/outcome.js";
import { againstText, engineFacts, headline, notices } from "../describe/run.js";
import { formatMinute } from "../format.js";
import { phaseRows, timeline } from "../html/bars.js";
import renderCase from "../html/case.hbs";
import { caseView, type Page } from "../html/case-view.js";
import script from "../html/filter.client.js";
import { renderPage } from "../html/page.js";
import style from "../html/report.css";
import renderBody from "../html/report.hbs";

/** Keeps the page quick to open however large the run. */
const DETAIL_CHARACTERS = 6_000_000;
/** Further details would stretch every tile, so they go on a line below. */
const TILE_DETAILS = 2;

export function write(run: StoredRun, file: string): void {
  writeText(file, renderHtml(run, file));
}

/** `report.html`, for the place `file`. */
function renderHtml(run: StoredRun, file: string): string {
  const { result } = run;
  const primaries = failuresFirst(primaryResults(result.case_results));
  const sides = new Map<string, CaseResult[]>(primaries.map((entry) => [entry.case_id, [entry]]));
  for (const entry of result.case_results) {
    const known = sides.get(entry.case_id) ?? [];
    if (!known.includes(entry)) sides.set(entry.case_id, [...known, entry]);
  }
  const anchors = new Map([...sides.keys()].map((id, index) => [id, `case-${index + 1}`]));
  const page: Page = { run, dir: dirname(file), diagnose: caseDiagnoser(result), room: DETAIL_CHARACTERS };
  const cases = [...sides].map(([id, entries], index) =>
    renderCase({
      ...caseView(entries, anchors.get(id), page),
      // More open failures would hide the list.
      open: index === 0 && isFailure(entries[0] as CaseResult),
    }),
  );
  const verdict = headline(result);
  const body = renderBody({
    ...summaryOf(result),
    verdict,
    timeline: timeline(result, anchors),
    filters: STATUSES.map((status) => ({
      status,
      tone: TONES[status],
      count: primaries.filter((entry) => entry.status === status).length,
    })).filter(({ count }) => count > 0),
    total: cases.length,
    cases: cases.join(""),
  });
  return renderPage({ title: `${verdict.word}: ${result.skill_name}`, body, style, script });
}

function summaryOf(result: RunResult): object {
  const { skill_name, iteration, start_time, case_results } = result;
  const started = `${formatMinute(start_time)} UTC`;
  return {
    skill: skill_name,
    facts: [...engineFacts(result), ...(iteration ? [`iteration-${iteration}`] : []), started].join(" · "),
    notices: notices(result),
    figures: figures(result).map(({ details, ...figure }) => ({
      ...figure,
      details: details.slice(0, TILE_DETAILS),
      rest: details.slice(TILE_DETAILS).join(" · "),
    })),
    against: againstText(result),
    warnings: groupedWarnings(result).slice(0, 50),
    notRun: listOf(casesNotRun(result), 20),
    phases: phaseRows(case_results.flatMap((entry) => entry.trials)),
  };
}
