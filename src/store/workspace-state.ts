import { existsSync } from "node:fs";
import * as z from "zod";
import { trialPath } from "./paths.js";
import { parseStored, readJson, readStoredFile } from "./stored-file.js";
import { writeContent } from "./write.js";

const VERSION = 1;
const mode = z.int().min(0).max(0o7777);

/** Paths are from the workspace, with `/`. `workspace` is where that lay, since links and git's files may name it. */
const layoutSchema = z.object({
  format_version: z.number(),
  workspace: z.string().min(1),
  modes: z.array(z.tuple([z.string(), mode])),
  removed_folders: z.array(z.string()),
  /** The names of each file that has several. */
  hard_links: z.array(z.array(z.string())),
  /** When the agent began and ended, and the time of each file that it wrote or touched. */
  times: z.object({ from: z.number(), to: z.number(), files: z.array(z.tuple([z.string(), z.number()])) }).optional(),
});

const path = z.string().regex(/^(home|tmp)\/./s);
const leftoverSchema = z.discriminatedUnion("kind", [
  z.object({ path, kind: z.literal("file"), mode, bytes: z.int().min(0) }),
  z.object({ path, kind: z.literal("folder"), mode }),
  z.object({ path, kind: z.literal("link"), target: z.string() }),
  z.object({ path, kind: z.literal("deleted") }),
]);

/** What the agent changed in the sandbox's home and `/tmp`. It is not `whole` if that was too much, or names a secret. */
export const outsideSchema = z.object({ whole: z.boolean(), left: z.array(leftoverSchema) });
export type Outside = z.infer<typeof outsideSchema>;
export type Leftover = z.infer<typeof leftoverSchema>;

const gitSchema = z.object({
  format_version: z.number(),
  workspace: z.string().min(1),
  /** The digest of the files that set-up made, which the history may describe. */
  start: z.string(),
  /** Each `.git` and bare repository, whole, a folder before what it holds. A link's `base64` is its target. */
  entries: z.array(z.object({ path: z.string(), kind: z.enum(["folder", "file", "link"]), mode, base64: z.base64() })),
});

/** What the copies of the changed files do not show. */
type Layout = Omit<z.infer<typeof layoutSchema>, "format_version">;
/** The workspace's git repositories as the agent left them. */
export type GitState = Omit<z.infer<typeof gitSchema>, "format_version">;

export function writeLayout(trialDir: string, layout: Layout): void {
  writeContent(trialPath(trialDir, "layout"), JSON.stringify({ format_version: VERSION, ...layout }));
}

export function readLayout(trialDir: string): Layout | undefined {
  return readIfStored(trialPath(trialDir, "layout"), layoutSchema, "layout of a workspace");
}

export function writeOutside(trialDir: string, outside: Outside): void {
  writeContent(trialPath(trialDir, "outside"), JSON.stringify({ format_version: VERSION, ...outside }));
}

/** Nothing if the trial had no home and `/tmp` of its own. */
export function readOutside(trialDir: string): Outside | undefined {
  return readIfStored(trialPath(trialDir, "outside"), outsideSchema, "record of what lay outside a workspace");
}

/** The caller has made sure that `state` holds no secret. */
export function writeGitState(trialDir: string, state: GitState): void {
  writeContent(trialPath(trialDir, "git"), JSON.stringify({ format_version: VERSION, ...state }));
}

export function hasGitState(trialDir: string): boolean {
  return existsSync(trialPath(trialDir, "git"));
}

export function readGitState(trialDir: string): GitState | undefined {
  return readIfStored(trialPath(trialDir, "git"), gitSchema, "record of git repositories");
}

function readIfStored<T>(file: string, schema: z.ZodType<T>, kind: string): T | undefined {
  return existsSync(file) ? parseStored(readJson(file), file, schema, kind, VERSION) : undefined;
}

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
