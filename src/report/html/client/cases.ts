import type { ListData } from "../list-data.js";
import { readPart } from "./parts.js";

export interface Case {
  id: string;
  status: string;
  /** Where its details are, until the page has them. */
  packed?: { part: number; index: number };
  /** Its row's HTML, until it is drawn. */
  row?: string;
  element?: HTMLDetailsElement;
  /** In lower case, for search. */
  text?: string;
  words?: string;
}

export const list = document.querySelector(".cases") as HTMLElement;
const data: ListData = JSON.parse(document.getElementById("list")?.textContent ?? "");
const drawn = [...list.children] as HTMLDetailsElement[];
const byPart: Case[][] = data.parts.map(() => []);
const owners = new WeakMap<Element, Case>();
/** The last part that was unpacked. Neighbouring cases share a part, and are often opened in turn. */
let latest: { part: number; details: Promise<string[] | undefined> } | undefined;

export const cases = data.cases.map(([id, status, part, row], place): Case => {
  const entry: Case = { id, status, row, element: drawn[place] };
  if (part !== undefined) entry.packed = { part, index: (byPart[part] as Case[]).push(entry) - 1 };
  if (entry.element) owners.set(entry.element, entry);
  return entry;
});

export function caseAround(target: EventTarget | null): Case | undefined {
  const element = target instanceof Element ? target.closest(".case") : null;
  return element ? owners.get(element) : undefined;
}

/** Makes the rows that were never drawn, all at once. */
export function elementsOf(wanted: Case[]): HTMLDetailsElement[] {
  const missing = wanted.filter(({ element }) => !element);
  const holder = document.createElement("div");
  holder.innerHTML = missing.map(({ row }) => row).join("");
  for (const [index, element] of [...holder.children].entries()) {
    const entry = missing[index] as Case;
    entry.element = element as HTMLDetailsElement;
    owners.set(element, entry);
  }
  return wanted.map(({ element }) => element as HTMLDetailsElement);
}

/** Gives the case's details, which it first fetches if the page does not have them. */
export async function detailsOf(entry: Case): Promise<HTMLElement> {
  const body = elementsOf([entry])[0]?.lastElementChild as HTMLElement;
  const { packed } = entry;
  if (!packed) return body;
  body.innerHTML = '<p class="muted">Loading…</p>';
  const start = data.parts[packed.part] ?? null;
  if (latest?.part !== packed.part)
    latest = { part: packed.part, details: readPart("details", packed.part, start).catch(() => undefined) };
  const details = await latest.details;
  // Another call may have been quicker.
  if (!entry.packed) return body;
  if (details) {
    body.innerHTML = details[packed.index] ?? "";
    entry.packed = undefined;
  } else {
    const textContent = `This run is too large for one file. These details are in ${start}, which must be sent with the page.`;
    body.replaceChildren(Object.assign(document.createElement("p"), { className: "notice error", textContent }));
  }
  return body;
}

export function hasWords(entry: Case, wanted: string[]): boolean {
  return wanted.every((word) => entry.words?.includes(word) || textOf(entry).includes(word));
}

function textOf(entry: Case): string {
  entry.text ??= (
    entry.row ? `${entry.id} ${entry.row.replace(/<div.*|<[^>]*>/gs, " ")}` : elementText(entry)
  ).toLowerCase();
  return entry.text;
}

function elementText({ element, packed }: Case): string {
  return (packed ? element?.firstElementChild : element)?.textContent ?? "";
}

/** Loads the words to search. Returns the number of cases whose words could not be loaded. */
export async function loadWords(): Promise<number> {
  let unseen = 0;
  for (const [part, members] of byPart.entries()) {
    const words = await readPart("words", part, data.parts[part] ?? null).catch(() => undefined);
    if (!words) unseen += members.length;
    for (const [index, entry] of members.entries()) {
      entry.words = words?.[index];
      textOf(entry);
    }
  }
  return unseen;
}

export const hasParts = data.parts.length > 0;
