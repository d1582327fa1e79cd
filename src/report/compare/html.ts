import type { CompareReport } from "../../compare/types.js";
import { plural } from "../../text/printable.js";
import { renderPage } from "../html/page.js";
import style from "./compare.css";
import body from "./compare.hbs";
import { detailedComparisons, OVERVIEW_HEADER, overviewRows } from "./overview.js";
import { matrixRows, runRows } from "./run-tables.js";
import { type ComparisonView, comparisonView, FIGURES_NOTE } from "./view.js";

const OPEN_ROWS = 12;
const MOST_ROWS = 1000;

export function renderCompareHtml(report: CompareReport): string {
  const skills = [
    ...new Set(report.overview?.cells.map((cell) => cell.skill) ?? [report.comparisons[0]?.metadata.skill_name.new]),
  ];
  const skill = skills.length === 1 ? (skills[0] ?? "") : plural(skills.length, "skill");
  const [runHeader = [], ...runs] = runRows(report);
  const [matrixHeader, ...matrix] = matrixRows(report);
  const view = {
    skill,
    figuresNote: FIGURES_NOTE,
    gates: report.gates,
    overview: report.overview && {
      line: report.overview.line,
      header: OVERVIEW_HEADER.slice(2, -1),
      rows: overviewRows(report),
    },
    runHeader: runHeader.slice(2),
    runs: runs.map(([id, label, ...cells]) => ({ id, label, cells })),
    comparisons: detailedComparisons(report)
      .map(comparisonView)
      .map((shown) => ({ ...shown, tables: shown.tables.map(withBars) })),
    matrixHeader,
    matrix: matrix.map(([case_id, ...cells]) => ({
      case_id,
      cells: cells.map((text) => ({ text, tone: text.split(" ")[0]?.toLowerCase() })),
    })),
  };
  return renderPage({ title: `${skill}: comparison`, body: body(view), style });
}

/** Bars share one scale in a table, so that a long case looks long. */
function withBars({ title, rows }: ComparisonView["tables"][number]): object {
  const kept = rows.slice(0, MOST_ROWS);
  const longest = Math.max(...kept.flatMap(({ values }) => [values.old ?? 0, values.new ?? 0]));
  const drawn = kept.map((row) => ({
    ...row,
    bars: (["old", "new"] as const).map((side) => ({
      side,
      text: row[side],
      measured: row.values[side] !== null,
      share: ((row.values[side] ?? 0) / (longest || 1)).toFixed(4),
    })),
  }));
  const groups = [{ rows: drawn.slice(0, OPEN_ROWS) }, { rows: drawn.slice(OPEN_ROWS), folded: true }];
  return { title, groups: groups.filter((group) => group.rows.length > 0), leftOut: rows.length - kept.length };
}
