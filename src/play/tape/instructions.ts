import { basename, posix } from "node:path";
import { globSync } from "tinyglobby";
import { confine } from "../../base/files/confine.js";
import type { McpConnection } from "../../mcp/types.js";
import type { Places } from "../../model/recording/places.js";
import { MEMORY_FILE, RULE_FILE } from "../../plan/recordings.js";
import type { RecordedOutput } from "../../store/recording.js";
import type { Workspace } from "../workspace/types.js";
import { readRegularFile } from "../workspace/walk.js";

const MAX_BYTES = 2 ** 20;
/** Installed skills are part of a recording's basis, which leaves out their READMEs and assets. */
const CANDIDATES = ["*.md", ".*/*.md", ".*/{rules,command,commands,agent,agents,instructions,output-styles}/**"];
/** An instruction file takes in another as `@docs/style.md`. */
const IMPORT = /(?<=(?:^|\s)@)[\w./-]*\w/g;

/** What a CLI loads from the top of the workspace with no tool call, whether a fixture, a diff or set-up put it there. */
export function readInstructions({ dir }: Workspace, places: Places): RecordedOutput[] {
  const found = globSync(CANDIDATES, { cwd: dir, dot: true, expandDirectories: false });
  const paths = new Set(found.filter((path) => MEMORY_FILE.test(basename(path)) || RULE_FILE.test(path)).sort());
  const files: RecordedOutput[] = [];
  for (const path of paths) {
    const file = confine(dir, path);
    const bytes = file ? readRegularFile(file, MAX_BYTES) : undefined;
    if (!bytes) continue;
    const text = new TextDecoder().decode(bytes);
    files.push(places.marked({ of: path, text }));
    for (const imported of text.match(IMPORT) ?? []) paths.add(posix.join(posix.dirname(path), imported));
  }
  return files;
}

/** The same of a real MCP server. Its order of tools does not count. */
export async function readServer(
  workspace: Workspace,
  server: McpConnection,
  places: Places,
  signal: AbortSignal,
): Promise<RecordedOutput> {
  const { describeServer } = await import("../../mcp/attempt-client.js");
  const { instructions = "", tools } = await describeServer(workspace, server, signal);
  const described = tools
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, description = "", inputSchema }) => `${name}: ${description}\n${JSON.stringify(inputSchema)}`);
  return places.marked({ of: server.name, text: [instructions, ...described].join("\n").trim() });
}
