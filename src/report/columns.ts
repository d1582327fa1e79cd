import stringWidth from "fast-string-width";

/** Lines whose cells line up in a terminal. Cells may be coloured; `right` lists the columns of numbers. */
export function alignColumns(rows: string[][], right: number[] = []): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  }
  const pad = (cell: string, column: number): string[] => {
    const space = " ".repeat((widths[column] ?? 0) - stringWidth(cell));
    return widths[column] === 0 ? [] : [right.includes(column) ? space + cell : cell + space];
  };
  return rows.map((row) => row.flatMap(pad).join("  ").trimEnd());
}
