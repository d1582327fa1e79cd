import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../../files/confine.js";
import { namesIn } from "../../files/folder.js";
import { tryTo } from "../../files/try-to.js";
import { holdsResults } from "../../store/recognise.js";
import { MIB } from "../../workspace/limits.js";
import { NOT_INPUTS } from "./mentions.js";

/** A folder with more entries, such as /tmp, is not a project folder, so only its node_modules is linked. */
const MAX_LINKED_ENTRIES = 500;
/** Beyond these limits, a skill's files are linked instead of copied. docs/resuming.md gives the same figures. */
const MAX_COPIED = { entries: 2000, bytes: 64 * MIB };

/** Copies the rest of a skill's folder. Links would not do, because tools such as `grep -r` and `find` skip them. */
export function copyTheRest(root: string, copy: string): void {
  const left = { ...MAX_COPIED };
  const folders = [""];
  for (const folder of folders) {
    for (const name of namesIn(join(root, folder))) {
      const path = join(folder, name);
      const [from, to] = [join(root, path), join(copy, path)];
      const [stats, known] = [from, to].map((side) => tryTo(() => lstatSync(side)));
      if (known?.isDirectory()) folders.push(path);
      if (known || !stats) continue;
      const copied = !NOT_INPUTS.test(path) && left.entries > 0;
      left.entries--;
      if (copied && stats.isDirectory() && !holdsResults(from, namesIn(from))) {
        mkdirSync(to);
        folders.push(path);
      } else if (copied && stats.isFile() && stats.size <= left.bytes) {
        left.bytes -= stats.size;
        tryTo(() => copyFileSync(from, to, constants.COPYFILE_FICLONE));
      } else link(from, to);
    }
  }
}

/** Adds a link for each entry that the copy lacks, except for an entry that contains the freezer's folder, `copies`. */
export function linkTheRest(folder: string, copy: string, copies: string): void {
  const names = namesIn(folder);
  for (const name of names.length > MAX_LINKED_ENTRIES ? names.filter((entry) => entry === "node_modules") : names) {
    const [from, to] = [join(folder, name), join(copy, name)];
    if (!existsSync(to) && (!isWithin(from, copies) || name === "node_modules")) link(from, to);
  }
}

/** Each file in a folder with its size and time, by its path from there. Links and installed packages are left out. */
export function stampsIn(top: string): Map<string, string> {
  const stamps = new Map<string, string>();
  const folders = [""];
  for (const folder of folders) {
    for (const path of namesIn(join(top, folder)).map((name) => join(folder, name))) {
      const stats = tryTo(() => lstatSync(join(top, path)));
      if (stats?.isFile()) stamps.set(path, `${stats.size}:${stats.mtimeMs}`);
      else if (stats?.isDirectory() && !NOT_INPUTS.test(path)) folders.push(path);
    }
  }
  return stamps;
}

/** A junction needs no rights on Windows. */
function link(from: string, to: string): void {
  tryTo(() => symlinkSync(from, to, "junction"));
}
