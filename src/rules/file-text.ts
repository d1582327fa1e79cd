import { documentText, isDocument } from "../documents/text.js";
import { messageOf } from "../errors/problems.js";
import type { Regex } from "../patterns/regex.js";
import { noMatch, readInside } from "./files.js";
import { allOf, type Finding, type Subject } from "./matcher.js";
import { forbidsOnly, type Lists, type Text, textOf } from "./text.js";
import { pathsMeant } from "./workspace-files.js";

/** A NUL, or a run of bytes that are not UTF-8 or are control characters. */
const BINARY = /\0|(?:\ufffd|[^\P{Cc}\s]){3}/u;
/**
 * A pattern that tests for the PDF or zip signature. It is matched against the file's bytes, not its extracted text.
 */
const SIGNATURE = /^(\^|\\A)?(%PDF|PK$)/;

type Unreadable = Finding & { missing: boolean };

/**
 * Checks a file's text. For a glob, one matching file must satisfy `all` and `any`, and every one must satisfy `not`.
 */
export async function checkFileText<Item extends string | Regex>(
  path: string,
  lists: Lists<Item>,
  check: (text: Text, lists: Lists<Item>) => Finding,
  subject: Subject,
): Promise<Finding> {
  const { all = [], any = [], not = [] } = lists;
  const asBytes =
    all.length === 1 && SIGNATURE.test(all.map((item) => (typeof item === "string" ? item : item.source)).join());
  const paths = pathsMeant(path, subject);
  const wanted: Finding[] = [];
  const unwanted: Finding[] = [];
  for (const file of paths) {
    const read = await readText(file, asBytes, subject);
    if (file === path) return "content" in read ? check(read, lists) : read;
    if ("missing" in read && read.missing) continue;
    wanted.push("content" in read ? check(read, { all, any }) : read);
    if (not.length > 0) unwanted.push("content" in read ? check(read, { not }) : read);
    else if (wanted.at(-1)?.holds) break;
  }
  const [first] = wanted;
  if (!first) return { holds: false, expected: `${path} should match a file`, actual: noMatch(path, true, subject) };
  const best =
    wanted.find(({ holds }) => holds) ?? wanted.find(({ holds }) => holds === undefined) ?? allOf(wanted.slice(0, 3));
  return allOf([...(forbidsOnly(lists) ? [] : [best]), ...unwanted]);
}

async function readText(path: string, asBytes: boolean, subject: Subject): Promise<Text | Unreadable> {
  const unreadable = (problem: string, missing = false): Unreadable => ({
    holds: missing ? false : undefined,
    expected: `${path} should be a readable file`,
    actual: `${path} ${problem}`,
    missing,
  });
  const read = readInside(subject.dir, path);
  if ("problem" in read) return unreadable(read.problem, read.missing);
  if (isDocument(path) && !asBytes) {
    return documentText(path, read.bytes).then(
      (content) => textOf(path, content, subject),
      (error) => unreadable(messageOf(error)),
    );
  }
  const content = new TextDecoder().decode(read.bytes);
  return BINARY.test(content) ? { name: path, content, shown: "", binary: true } : textOf(path, content, subject);
}
