import { existsSync } from "node:fs";
import { join, parse } from "node:path";

/** How shells and interpreters say that a file is missing. */
const MISSING_FILE = /No such file|cannot open|can't (open|cd)|Cannot find module/i;

/**
 * The user's files that a script's output shows it to have looked for in a copy, where `pathOf` says they would lie. A
 * relative path counts in a complaint about a missing file, from one of `folders` or from `root`.
 */
export function listSought(
  output: string,
  root: string,
  folders: string[],
  pathOf: (original: string) => string,
): string[] {
  const top = parse(root).root;
  return output.split("\n").flatMap((line) => {
    const absolute = line.split(pathOf(top)).slice(1);
    const relatives = MISSING_FILE.test(line) ? (line.match(/(?<![\w./\\])\.\.[\\/].*/g) ?? []) : [];
    return [
      ...absolute.map((rest) => followPath(top, rest)),
      ...relatives.flatMap((rest) => [...folders, root].map((folder) => followPath(folder, rest))),
    ];
  });
}

/** The last existing place on a path that is followed by other text. */
function followPath(from: string, text: string): string {
  let place = from;
  for (const part of text.split(/[\\/]/)) {
    const name = [part, part.replace(/[:'"`),\s].*/s, "")].find((word) => existsSync(join(place, word)));
    place = join(place, name ?? "");
    if (name !== part) break;
  }
  return place;
}
