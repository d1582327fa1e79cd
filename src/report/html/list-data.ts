// What a page's list of cases hands to its script.

/** A case: its id, its status, the part that has its details if the page does not, and its row if the page does not. */
export type ListedCase = [id: string, status: string, part?: number, row?: string];

export interface ListData {
  cases: ListedCase[];
  /** By part: what the addresses of its scripts start with, or null if the page holds it. */
  parts: (string | null)[];
}

/** A part is two lists with an item for each of its cases, each as JSON, gzipped, in base64. */
export type PartKind = "details" | "words";

/** The id of the element that holds a part, and the name under which its script hands it over. */
export function partName(kind: PartKind, part: number): string {
  return `${kind}-${part}`;
}

/** How many rows are drawn at a time. */
export const ROWS_AT_ONCE = 1000;
