import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { kindOf } from "../files/text-file.js";
import { tryTo } from "../files/try-to.js";

/** False where it is not allowed. Windows wants a special right for a symbolic link, but none for a folder's junction. */
export function tryLink(link: string, target: string): boolean {
  mkdirSync(dirname(link), { recursive: true });
  try {
    symlinkSync(target, link, kindOf(target) === "folder" ? "junction" : "file");
    return true;
  } catch (error) {
    if (["EPERM", "ENOTSUP"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}

/** Shows a file or folder of the user's at another path, if it is there. */
export function linkOrCopy(path: string, target: string): void {
  if (kindOf(target) && !tryLink(path, target)) tryTo(() => copyFileSync(target, path));
}
