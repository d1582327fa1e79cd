import { readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { tryTo } from "../../files/try-to.js";
import { digestFile, digestValue } from "../digest.js";
import { type Input, newInput } from "./copy.js";

/**
 * Only this much of a program is digested. A binary's build id is near its start, and reading it all would slow every
 * run.
 */
const PROGRAM_HEAD_BYTES = 4 * 2 ** 20;

/** An input that is not copied but used in place, such as an installed program. */
export interface LiveInput extends Input {
  /** Whether it has changed since it was digested. */
  edited(): boolean;
}

export function liveInput(path: string, { program = false }: { program?: boolean } = {}): LiveInput {
  const stamps = (): string =>
    digestValue(filesOf(path).map((file) => tryTo(() => [file, statSync(file).mtimeMs, statSync(file).size])));
  const digestOf = (file: string): unknown => {
    const { size, mode } = statSync(file);
    return [file.slice(path.length), size, mode & 0o700, digestFile(file, program ? PROGRAM_HEAD_BYTES : Infinity)];
  };
  const digests = (): string => digestValue(filesOf(path).map((file) => tryTo(() => digestOf(file))));
  const [stamp, digest] = [stamps(), digests()];
  return {
    ...newInput(path, path),
    digest,
    contentDigest: program ? "" : (tryTo(() => digestFile(path)) ?? "absent"),
    sources: [path, tryTo(() => realpathSync.native(path)) ?? path],
    edited: () => stamps() !== stamp && digests() !== digest,
  };
}

function filesOf(path: string): string[] {
  const isFile = (file: string): boolean => tryTo(() => statSync(file).isFile()) === true;
  const below = tryTo(() => readdirSync(path, { recursive: true, encoding: "utf8" }))?.sort() ?? [""];
  return below.map((name) => join(path, name)).filter(isFile);
}
