import { extname } from "node:path";
import type * as Unpdf from "unpdf";
import { messageOf } from "../errors/problems.js";
import { loadLibrary } from "../libraries/on-demand.js";
import { oneLine } from "../text/printable.js";
import { presentationText, wordText } from "./office.js";
import { workbookText } from "./workbook.js";

const READERS: Record<string, (bytes: Uint8Array) => string | Promise<string>> = {
  ".xlsx": workbookText,
  ".xlsm": workbookText,
  ".docx": wordText,
  ".pptx": presentationText,
  ".pdf": pdfText,
};

/** Whether `documentText` reads files of this name. */
export function isDocument(path: string): boolean {
  return Object.hasOwn(READERS, extname(path).toLowerCase());
}

/**
 * The text of an xlsx, docx, pptx or pdf file. It rejects with a message that completes "<path> …". A large file takes
 * seconds, so call it in `guarded` work.
 */
export async function documentText(path: string, bytes: Uint8Array): Promise<string> {
  const extension = extname(path).toLowerCase();
  try {
    const read = READERS[extension];
    if (!read) throw new Error("it is no document");
    return await read(bytes);
  } catch (error) {
    throw new Error(`cannot be read as ${extension.slice(1)}: ${oneLine(messageOf(error), 200)}`);
  }
}

async function pdfText(bytes: Uint8Array): Promise<string> {
  const { extractText, getDocumentProxy } = loadLibrary<typeof Unpdf>("unpdf");
  // Pass a copy, because the library takes over the buffer. `verbosity: 0` keeps its warnings off stdout.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  try {
    const text = (await extractText(pdf)).text.join("\n\n");
    // A scanned PDF shows words but has no text, so a check such as "does not contain" could pass wrongly.
    if (text.trim() === "") throw new Error("its pages hold no text; they may be pictures");
    return text;
  } finally {
    await pdf.destroy();
  }
}
