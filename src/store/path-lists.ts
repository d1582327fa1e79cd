import { existsSync } from "node:fs";
import * as z from "zod";
import { trialPath } from "./paths.js";
import { readStoredFile } from "./stored-file.js";
import { writeContent } from "./write.js";

type ListName = "changedLinks" | "emptyFolders";

/** Paths from the workspace, with `/`. */
const pathListSchema = z.array(z.string());
type PathList = z.infer<typeof pathListSchema>;

/** An empty list gets no file. */
export function writePathList(trialDir: string, name: ListName, paths: PathList): void {
  if (paths.length > 0) writeContent(trialPath(trialDir, name), JSON.stringify(paths));
}

export function readPathList(trialDir: string, name: ListName): PathList {
  const file = trialPath(trialDir, name);
  return existsSync(file) ? readStoredFile(file, pathListSchema, "list of paths") : [];
}
