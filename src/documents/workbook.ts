import { linksOf, listedParts, mainPart, openParts, type Parts, visitXml } from "./archive.js";
import { linkedText } from "./office.js";

interface Cell {
  address: string;
  type: string | undefined;
  value: string;
  formula: string;
  style: number;
}

/** What the cells of all sheets refer to. */
interface Book {
  strings: string[];
  /** By the number of a style, whether it shows a number as a date. */
  isDate: boolean[];
  /** Day 0, in `Date.now()` form. */
  epoch: number;
}

const DAY_SECONDS = 86_400;
/** Of the number formats that a workbook need not spell out. */
const DATE_FORMATS = ["14", "15", "16", "17", "22"];

/** For each sheet: its name, a line for each row with tabs between the cells, and a line for each formula. */
export function workbookText(bytes: Uint8Array): string {
  const parts = openParts(bytes);
  const workbook = mainPart(parts, "xl/workbook.xml");
  const links = linksOf(parts, workbook).filter(({ part }) => parts[part]);
  const [shared, styles] = ["sharedStrings", "styles"].map((type) => links.find((link) => link.type === type)?.part);
  const book: Book = {
    strings: shared ? sharedStrings(parts, shared) : [],
    isDate: styles ? dateStyles(parts, styles) : [],
    epoch: Date.UTC(1899, 11, 30),
  };
  visitXml(parts, workbook, {
    open(_name, { date1904 }) {
      if (date1904 === "1" || date1904 === "true") book.epoch = Date.UTC(1904, 0, 1);
    },
  });
  return listedParts(parts, workbook, "sheet")
    .map(({ name, part }) => `${[name, ...sheetLines(parts, part, book)].join("\n")}\n${linkedText(parts, part)}`)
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

function dateStyles(parts: Parts, part: string): boolean[] {
  const formats = new Set(DATE_FORMATS);
  const styles: boolean[] = [];
  visitXml(parts, part, {
    open(name, { numFmtId: id = "", formatCode: code = "" }, path) {
      // Quotes, brackets and backslashes hold text and colours.
      if (name === "numFmt" && /[dy]/i.test(code.replace(/"[^"]*"|\[[^\]]*\]|\\./g, ""))) formats.add(id);
      if (name === "xf" && path.at(-2) === "cellXfs") styles.push(formats.has(id));
    },
  });
  return styles;
}

/** `rPh` is how the text is pronounced. */
function isCellText(path: string[]): boolean {
  return path.at(-1) === "t" && !path.includes("rPh");
}

function sheetLines(parts: Parts, part: string, book: Book): string[] {
  const rows: string[] = [];
  const formulas: string[] = [];
  let row: string[] = [];
  let cell: Cell | undefined;
  visitXml(parts, part, {
    open(name, { r: address = "", t: type, s: style = "0" }) {
      if (name === "row") row = [];
      if (name === "c") cell = { address, type, value: "", formula: "", style: Number(style) };
    },
    text(text, path) {
      if (cell && path.at(-1) === "f") cell.formula += text;
      if (cell && (path.at(-1) === "v" || isCellText(path))) cell.value += text;
    },
    close(name) {
      if (name === "row" && row.some(Boolean)) rows.push(row.join("\t").trimEnd());
      if (name !== "c" || !cell) return;
      row[columnOf(cell.address) ?? row.length] = shownValue(cell, book);
      if (cell.formula) formulas.push(`${cell.address}: =${cell.formula}`);
      cell = undefined;
    },
  });
  return [...rows, ...formulas];
}

function shownValue({ type = "n", value, style }: Cell, { strings, isDate, epoch }: Book): string {
  if (value === "") return "";
  if (type === "s") return strings[Number(value)] ?? "";
  if (type === "b") return value === "1" ? "TRUE" : "FALSE";
  if (type !== "n") return value;
  const date = new Date(epoch + Math.round(Number(value) * DAY_SECONDS) * 1000);
  if (isDate[style] && date.getUTCFullYear() <= 9999)
    return date.toISOString().slice(0, 19).replace("T00:00:00", "").replace("T", " ");
  // Spreadsheets show 15 digits, and store 0.3 as 0.30000000000000004.
  return String(Number(Number(value).toPrecision(15)));
}

function columnOf(address: string): number | undefined {
  const letters = /^[A-Z]{1,3}/.exec(address)?.[0];
  return letters ? [...letters].reduce((column, letter) => column * 26 + letter.charCodeAt(0) - 64, 0) - 1 : undefined;
}
