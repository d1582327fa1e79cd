import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "../errors/problems.js";
import { kindOf } from "../files/text-file.js";
import { tryTo } from "../files/try-to.js";

/** False if links are not allowed. Windows needs a privilege for a symbolic link, but not for a junction. */
export function tryLink(link: string, target: string): boolean {
  mkdirSync(dirname(link), { recursive: true });
  try {
    symlinkSync(target, link, kindOf(target) === "folder" ? "junction" : "file");
    return true;
  } catch (error) {
    if (["EPERM", "ENOTSUP"].includes(errorCode(error) ?? "")) return false;
    throw error;
  }
}

/** Links `path` to the user's file or folder, if that exists. A file is copied where links are not allowed. */
export function linkOrCopy(path: string, target: string): void {
  if (kindOf(target) && !tryLink(path, target)) tryTo(() => copyFileSync(target, path));
}
