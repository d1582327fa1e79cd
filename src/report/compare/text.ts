import pc from "picocolors";
import { oneLine } from "../../input/printable.js";
import { alignColumns } from "../columns.js";
import type { Flip } from "./flips.js";
import type { CompareReport } from "./types.js";
import { type ComparisonView, comparisonView, type Figure, matrixRows, runRows, type VerdictView } from "./view.js";
import type { Tone } from "./words.js";

export type Paint = ReturnType<typeof pc.createColors>;

export const paint: Paint = pc.createColors(Boolean(process.stdout.isTTY) && pc.isColorSupported);

const COLOURS = { pass: "green", fail: "red", error: "yellow", skip: "reset" } as const satisfies Record<Tone, string>;

const SHOWN_ROWS = 10;

const safe = (text: string): string => oneLine(text, 2000);
const indent = (line: string): string => `  ${line}`;

export function renderCompareText(report: CompareReport, colours: Paint): string {
  const table = ([header = [], ...rows]: string[][], right: number[]): string[] =>
    alignColumns([header.map((cell) => cell && colours.dim(cell)), ...rows.map((row) => row.map(safe))], right);
  const matrix = matrixRows(report);
  return section([
    table(runRows(report), [2, 3, 4, 5]),
    ...report.comparisons.flatMap((comparison) => comparisonBlocks(comparisonView(comparison), colours)),
    matrix.length > 0 ? table(matrix, []) : [],
    gateLines(report.gates, colours),
  ]);
}

/** Blocks of lines, with an empty line between them. */
export function section(blocks: string[][]): string {
  const filled = blocks.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

function comparisonBlocks(view: ComparisonView, colours: Paint): string[][] {
  const differences = view.differences.map((text) => indent(safe(text)));
  return [
    [colours.bold(`${safe(view.baseline)} → ${safe(view.candidate)}`), verdictLine(view, colours)],
    [
      ...(differences.length > 0 ? [colours.yellow("Not like for like:"), ...differences] : []),
      ...view.notices.map((text) => colours.yellow(safe(text))),
    ],
    figureLines(view.figures, colours),
    view.flips.length > 0 ? [colours.bold("Cases that changed"), ...flipLines(view.flips, colours)] : [],
    ...view.tables.map((table) => tableLines(table, colours)),
  ];
}

export function verdictLine({ verdict, tone, reason }: VerdictView, colours: Paint): string {
  return `Verdict: ${colours.bold(colours[COLOURS[tone]](verdict))}. ${safe(reason)}`;
}

export function figureLines(figures: Figure[], colours: Paint): string[] {
  const rows = figures.flatMap((figure) => [
    [figure.name, figure.old, "→", figure.new, colours[COLOURS[figure.tone]](figure.change), figure.detail],
    ...(figure.cause ? [["", "", "", "", "", colours.dim(safe(figure.cause))]] : []),
  ]);
  return alignColumns(rows, [1, 3, 4]).map(indent);
}

export function flipLines(flips: Flip[], colours: Paint): string[] {
  const rows = flips.map(({ label, tone, case_id, statuses, tallies, note }) => [
    colours[COLOURS[tone]](label),
    ...[case_id, statuses, tallies, note].map(safe),
  ]);
  return alignColumns(rows).map(indent);
}

function tableLines({ title, rows }: ComparisonView["tables"][number], colours: Paint): string[] {
  const cells = rows
    .slice(0, SHOWN_ROWS)
    .map((row) => [
      safe(row.case_id),
      row.old,
      "→",
      row.new,
      colours[COLOURS[row.tone]](row.change),
      row.note && colours.dim(safe(row.note)),
    ]);
  const more =
    rows.length > SHOWN_ROWS ? [colours.dim(`and ${rows.length - SHOWN_ROWS} more (--format html shows them)`)] : [];
  return [colours.bold(title), ...[...alignColumns(cells, [1, 3, 4]), ...more].map(indent)];
}

export function gateLines({ checked, passed, failures }: CompareReport["gates"], colours: Paint): string[] {
  if (!checked) return [];
  return passed ? [colours.green("Gate passed.")] : [colours.red("Gate failed:"), ...failures.map(safe).map(indent)];
}
