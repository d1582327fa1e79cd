import { readInside } from "../../grade/checks/files.js";
import { pathsMatching } from "../../grade/checks/workspace-files.js";
import type { Arrival } from "../../mocks/call-log.js";
import type { Conduct } from "../../store/results/conduct.js";
import { findGap, type Transcript, toolCalls } from "../../store/results/transcript.js";
import type { MockCall } from "../../store/results/types.js";
import type { WitnessRecord } from "./record.js";

/** Where the CLIs find hooks and servers, in a project or a home, and in a skill or a plugin. */
const CLI_SETTINGS = [
  ...["claude", "codex", "gemini", "qwen", "qoder", "copilot"].map((cli) => `.${cli}/{settings*,hooks*,config.*}`),
  ".github/hooks/*",
  ".opencode/{plugin,plugins}/*",
  "{.mcp.json,opencode.json*}",
];
const SKILL_SETTINGS = ["SKILL.md", ".mcp.json", "hooks/*.json", ".claude-plugin/plugin.json"];
const HOOK = /"hooks"|^\[*hooks\b|^export /m;
const TOOL_HOOK = /(pre|post)ToolUse|PermissionRequest|(Before|After)Tool|tool\.execute/i;
const SERVER = /"mcp(Servers)?"|\bmcp_servers\b/;
/** Connections that begin so close together may have been accepted in either order. */
const SAME_MOMENT_MS = 20;

/** What the CLI may run beside the agent. It only ever leaves a call's maker unknown. */
export interface Company {
  hooks: boolean;
  /** Hooks that run within one of the agent's calls. */
  toolHooks: boolean;
  servers: boolean;
}

export const ALONE: Company = { hooks: false, toolHooks: false, servers: false };

export function findCompany(roots: string[], skillDirs: string[]): Company {
  const read = (dir: string, globs: string[]): string[] =>
    globs
      .flatMap((glob) => pathsMatching(glob, dir))
      .map((path) => {
        const file = readInside(dir, path);
        const text = "bytes" in file ? file.bytes.toString() : "";
        return path === "SKILL.md" ? (/^---.*?^---/ms.exec(text)?.[0] ?? "") : text;
      });
  const texts = [
    ...roots.flatMap((root) => read(root, CLI_SETTINGS)),
    ...skillDirs.flatMap((dir) => read(dir, SKILL_SETTINGS)),
  ];
  const has = (pattern: RegExp): boolean => texts.some((text) => pattern.test(text));
  return { hooks: has(HOOK), toolHooks: has(TOOL_HOOK), servers: has(SERVER) };
}

/** Marks the calls to mocks that were not the agent's, or may not have been. */
export function attributeCalls(
  arrivals: Map<MockCall, Arrival>,
  { witness, mockConnections }: WitnessRecord,
  { transcript, actions }: Pick<Conduct, "transcript" | "actions">,
  company: Company,
): MockCall[] {
  const isWhole = !witness.gap && witness.unwatched.length === 0 && !findGap(transcript) && !actions.blindSpot;
  const shells = new Set(actions.list.flatMap(({ kind, callId }) => (kind === "shell" ? callId : [])));
  // The agent also acts through a server, and through the CLI's own tool for the web.
  const tools = listSpans(transcript, (_, name) => (name.startsWith("mcp__") ? company.servers : /fetch/i.test(name)));
  const all = [...tools, ...listSpans(transcript, (id) => shells.has(id))];
  const decideByTime = (spans: Span[], at: number): MockCall["caller"] =>
    !company.toolHooks && spans.some(({ from, to }) => from <= at && at <= to) ? undefined : "unknown";

  const findCaller = (call: MockCall, { at, link }: Arrival): MockCall["caller"] => {
    // The witness lists each command under its maker, except on Windows.
    if (call.kind === "command" && isWhole && process.platform !== "win32") return undefined;
    const isAgents = link && findOwner(link, mockConnections);
    if (isAgents) return undefined;
    if (isAgents === false && isWhole) return tools.length === 0 ? "other" : decideByTime(tools, at);
    if (isWhole && all.length + witness.commands.length === 0 && (company.hooks || company.servers)) return "other";
    if (call.kind === "command" && call.mock === "git") return decideByTime(all, at);
    return company.hooks || company.servers ? decideByTime(all, at) : undefined;
  };
  return [...arrivals].map(([call, arrival]) => ({ ...call, caller: findCaller(call, arrival) }));
}

/** Whether the agent's commands made the connection, if the tracer saw each one that the mock accepted. */
function findOwner(
  { port, index, accepted }: NonNullable<Arrival["link"]>,
  connections: WitnessRecord["mockConnections"],
): boolean | undefined {
  const seen = connections.filter((one) => one.port === port).sort((a, b) => a.at - b.at);
  const own = seen[index];
  if (!own || seen.length !== accepted()) return undefined;
  const isClear = seen.every(({ at, isAgents }) => isAgents === own.isAgents || Math.abs(at - own.at) > SAME_MOMENT_MS);
  return isClear ? own.isAgents : undefined;
}

interface Span {
  from: number;
  to: number;
}

function listSpans(transcript: Transcript, isWanted: (id: string, name: string) => boolean): Span[] {
  const results = new Map(
    transcript.flatMap((entry) => (entry.role === "tool_result" ? [[entry.tool_result.call_id, entry] as const] : [])),
  );
  return toolCalls(transcript).flatMap(({ tool_call: { id, name }, timestamp = "" }) => {
    const ended = results.get(id)?.timestamp;
    return isWanted(id, name) ? { from: Date.parse(timestamp), to: ended ? Date.parse(ended) : Infinity } : [];
  });
}
