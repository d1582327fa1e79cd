import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { parseObject } from "./user-files.js";

/** The records of a CLI's own log. A line that was cut short is an empty record. */
export async function* jsonLines<Entry>(file: string): AsyncGenerator<Entry> {
  for await (const line of createInterface({ input: createReadStream(file) })) yield parseObject(line) as Entry;
}
