// Usage: node make-sheet.mjs expenses.csv report.xlsx
import { readFileSync, writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";

const SCHEMAS = "http://schemas.openxmlformats.org";
const LINK = `${SCHEMAS}/officeDocument/2006/relationships`;
const TYPE = "application/vnd.openxmlformats";

const [input, output] = process.argv.slice(2);
const [, ...lines] = readFileSync(input, "utf8").trimEnd().split(/\r?\n/);
const expenses = lines.map((line, index) => {
  const [date, item, amount = "", ...more] = line.split(",");
  if (more.length === 0 && /^-?\d+(\.\d+)?$/.test(amount)) return [date, item, Number(amount)];
  console.error(`${input}, line ${index + 2}: the amount is not a number`);
  return process.exit(1);
});
const total = expenses.reduce((cents, [, , amount]) => cents + Math.round(amount * 100), 0) / 100;
const rows = [
  ["Date", "Item", "Amount"],
  ...expenses,
  ["Total", "", { formula: `SUM(C2:C${expenses.length + 1})`, value: total }],
];
writeFileSync(output, zip(workbook(rows)));
console.log(`${output}: ${expenses.length} expenses, total ${total.toFixed(2)}`);

function cell(content, address) {
  if (typeof content === "number") return `<c r="${address}"><v>${content}</v></c>`;
  if (typeof content === "object") return `<c r="${address}"><f>${content.formula}</f><v>${content.value}</v></c>`;
  const text = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<c r="${address}" t="inlineStr"><is><t>${text}</t></is></c>`;
}

function workbook(rows) {
  const cells = rows.map(
    (row, index) =>
      `<row r="${index + 1}">${row.map((each, at) => cell(each, "ABC"[at] + (index + 1))).join("")}</row>`,
  );
  const link = (type, target) =>
    `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">
      <Relationship Id="rId1" Type="${LINK}/${type}" Target="${target}"/></Relationships>`;
  return {
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types">
      <Default Extension="rels" ContentType="${TYPE}-package.relationships+xml"/>
      <Override PartName="/xl/workbook.xml" ContentType="${TYPE}-officedocument.spreadsheetml.sheet.main+xml"/>
      <Override PartName="/xl/sheet.xml" ContentType="${TYPE}-officedocument.spreadsheetml.worksheet+xml"/></Types>`,
    "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": link("worksheet", "sheet.xml"),
    "xl/workbook.xml": `<workbook xmlns="${SCHEMAS}/spreadsheetml/2006/main" xmlns:r="${LINK}">
      <sheets><sheet name="Expenses" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    "xl/sheet.xml": `<worksheet xmlns="${SCHEMAS}/spreadsheetml/2006/main">
      <sheetData>${cells.join("")}</sheetData></worksheet>`,
  };
}

/** An uncompressed zip archive. Each field is [width in bytes, value]. */
function zip(files) {
  const pack = (...fields) =>
    Buffer.from(fields.flatMap(([width, value]) => Array.from({ length: width }, (_, at) => value >>> (8 * at))));
  const [entries, directory] = [[], []];
  for (const [path, text] of Object.entries(files)) {
    const [name, data] = [Buffer.from(path), Buffer.from(text)];
    const sizes = pack([4, crc32(data)], [4, data.length], [4, data.length], [2, name.length], [2, 0]);
    const header = Buffer.concat([pack([2, 20], [4, 0], [2, 0], [2, 33]), sizes]);
    const place = pack([2, 0], [4, 0], [4, 0], [4, Buffer.concat(entries).length]);
    directory.push(Buffer.concat([pack([4, 0x02014b50], [2, 20]), header, place, name]));
    entries.push(Buffer.concat([pack([4, 0x04034b50]), header, name, data]));
  }
  const [body, index, count] = [Buffer.concat(entries), Buffer.concat(directory), [2, entries.length]];
  const end = pack([4, 0x06054b50], [4, 0], count, count, [4, index.length], [4, body.length], [2, 0]);
  return Buffer.concat([body, index, end]);
}
