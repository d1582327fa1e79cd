import { gzipSync } from "node:zlib";
import { type ListData, partName } from "./list-data.js";

/** Small enough to unpack at a click. */
const PART_CHARACTERS = 1_500_000;
/** The most packed characters to embed. A larger page is slow to open, and too large to mail. */
const EMBEDDED_CHARACTERS = 10_000_000;
const ENTITIES: Record<string, string> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  "#x27": "'",
  "#x60": "`",
  "#x3d": "=",
};

/** Takes a file that belongs to the page, and gives its address from the page. */
export type SavePart = (name: string, text: string) => string;

/** Packs the details of many cases as they come, so that only a few are in memory as text. */
export class Parts {
  readonly addresses: ListData["parts"] = [];
  /** Elements for the page. */
  readonly embedded: string[] = [];
  #details: string[] = [];
  #characters = 0;
  #room = EMBEDDED_CHARACTERS;
  readonly #save: SavePart | undefined;

  /** Without `save`, every part goes into the page. */
  constructor(save?: SavePart) {
    this.#save = save;
  }

  /** Returns the number of the part that will hold these details. */
  add(details: string): number {
    const part = this.addresses.length;
    this.#details.push(details);
    this.#characters += details.length;
    if (this.#characters >= PART_CHARACTERS) this.flush();
    return part;
  }

  flush(): void {
    if (this.#details.length === 0) return;
    const packed = { details: pack(this.#details), words: pack(this.#details.map(wordsOf)) };
    const part = this.addresses.length;
    const named = (["details", "words"] as const).map((kind) => ({ name: partName(kind, part), text: packed[kind] }));
    this.#details = [];
    this.#characters = 0;
    this.#room -= packed.details.length + packed.words.length;
    const save = this.#room < 0 ? this.#save : undefined;
    if (!save) {
      this.embedded.push(...named.map(({ name, text }) => `<script type="text/plain" id="${name}">${text}</script>`));
      this.addresses.push(null);
      return;
    }
    // A page opened from a file can load a script, but cannot fetch.
    const [address = ""] = named.map(({ name, text }) =>
      save(`${name}.js`, `skillUpParts.set("${name}","${text}");\n`),
    );
    this.addresses.push(address.slice(0, -`${partName("details", part)}.js`.length));
  }
}

function pack(items: string[]): string {
  return gzipSync(JSON.stringify(items), { level: 3 }).toString("base64");
}

/** Search looks for pieces of words, so each word is needed only once. */
function wordsOf(html: string): string {
  const text = html
    .replace(/<[^>]*>/g, " ")
    .toLowerCase()
    .replace(/&(\w+|#x\w\w);/g, (entity, name: string) => ENTITIES[name] ?? entity);
  return [...new Set(text.split(/\s+/))].join(" ");
}
