import { linksOf, listedParts, mainPart, openParts, type Parts, visitXml } from "./archive.js";
import { linkedText } from "./office.js";

interface Cell {
  address: string;
  type: string | undefined;
  value: string;
  formula: string;
}

/** For each sheet: its name, a line for each row with tabs between the cells, and a line for each formula. */
export function workbookText(bytes: Uint8Array): string {
  const parts = openParts(bytes);
  const workbook = mainPart(parts, "xl/workbook.xml");
  const shared = linksOf(parts, workbook).find(({ type }) => type === "sharedStrings");
  const strings = shared && parts[shared.part] ? sharedStrings(parts, shared.part) : [];
  return listedParts(parts, workbook, "sheet")
    .map(({ name, part }) => `${[name, ...sheetLines(parts, part, strings)].join("\n")}\n${linkedText(parts, part)}`)
    .join("\n");
}

function sharedStrings(parts: Parts, part: string): string[] {
  const strings: string[] = [];
  visitXml(parts, part, {
    open: (name) => name === "si" && strings.push(""),
    text(text, path) {
      if (isCellText(path)) strings[strings.length - 1] += text;
    },
  });
  return strings;
}

/** `rPh` is how the text is pronounced. */
function isCellText(path: string[]): boolean {
  return path.at(-1) === "t" && !path.includes("rPh");
}

function sheetLines(parts: Parts, part: string, strings: string[]): string[] {
  const rows: string[] = [];
  const formulas: string[] = [];
  let row: string[] = [];
  let cell: Cell | undefined;
  visitXml(parts, part, {
    open(name, { r: address = "", t: type }) {
      if (name === "row") row = [];
      if (name === "c") cell = { address, type, value: "", formula: "" };
    },
    text(text, path) {
      if (cell && path.at(-1) === "f") cell.formula += text;
      if (cell && (path.at(-1) === "v" || isCellText(path))) cell.value += text;
    },
    close(name) {
      if (name === "row" && row.some(Boolean)) rows.push(row.join("\t").trimEnd());
      if (name !== "c" || !cell) return;
      row[columnOf(cell.address) ?? row.length] = shownValue(cell, strings);
      if (cell.formula) formulas.push(`${cell.address}: =${cell.formula}`);
      cell = undefined;
    },
  });
  return [...rows, ...formulas];
}

function shownValue({ type, value }: Cell, strings: string[]): string {
  if (value === "") return "";
  if (type === "s") return strings[Number(value)] ?? "";
  if (type === "b") return value === "1" ? "TRUE" : "FALSE";
  // Spreadsheets show 15 digits, and store 0.3 as 0.30000000000000004.
  return (type ?? "n") === "n" ? String(Number(Number(value).toPrecision(15))) : value;
}

function columnOf(address: string): number | undefined {
  const letters = /^[A-Z]{1,3}/.exec(address)?.[0];
  return letters ? [...letters].reduce((column, letter) => column * 26 + letter.charCodeAt(0) - 64, 0) - 1 : undefined;
}
