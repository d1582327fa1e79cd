import { resolve } from "node:path";
import type { Values } from "../../base/json/values.js";
import type { Action } from "../../store/results/actions.js";
import type { Conduct } from "../../store/results/conduct.js";
import { type ToolCall, toolCalls } from "../../store/results/transcript.js";
import { asReported } from "./calls.js";
import { checkRead } from "./file-read.js";
import { readInside } from "./files.js";
import type { Subject } from "./finding.js";
import { listFailedLoads } from "./skill-used.js";
import { pathsMatching } from "./workspace-files.js";

/** A call as Claude Code would have made it. */
export interface ClaudeCall {
  /** Its index among the transcript's calls, or -1 for a skill that the prompt loaded without a call. */
  place: number;
  /** The call's arguments. There are several sets if it could be spelt in several ways, such as a skill's names. */
  inputs: Values[];
  /** Set if Claude Code may have done this with another tool. It says why. */
  doubt?: string | undefined;
}

export interface ClaudeCalls {
  calls: ClaudeCall[];
  /** Set if the agent may have made more such calls than the transcript shows. It says why. */
  doubt?: string | undefined;
}

type Mapping = (subject: Subject, calls: ToolCall[], input: RegExp | undefined) => ClaudeCalls | Promise<ClaudeCalls>;
type ShellAction = Extract<Action, { kind: "shell" }>;

/** The engines whose calls need no mapping. */
const ENGINES_WITH_CLAUDE_TOOLS = ["claude_code", "reference"];
/** The engines that read and search files only through their shell. */
const ENGINES_WITHOUT_READ_TOOL = ["codex"];
/** Past this many files, it is not worked out which of them a command showed. */
const MAX_FILES_TO_TRACE = 50;
/** The arguments of Claude Code's tools that a mapped call lacks. */
const UNMAPPED_ARGUMENT =
  /\b(old_string|new_string|replace_all|run_in_background)\b|"(args|description|offset|limit)\\?"/;
/** The shell command with which a CLI that has no skill tool loads a skill. It can do nothing else. */
const LOADS_SKILL = /^(cat|head|sed -n '?[\d,]+p'?) [^\s;&|<>`$]*\/SKILL\.md["']?$/;
/** Other CLIs' names for Claude Code's tools, in lower case and without separators. Their arguments differ. */
const SYNONYMS: Record<string, RegExp> = {
  Agent: /^(agent|task|spawnagent|invokeagent)$/,
  Task: /^(agent|task|spawnagent|invokeagent)$/,
  Glob: /^glob$/,
  Grep: /^grep(search)?$/,
  TodoWrite: /^(todowrite|writetodos|updateplan|updatetodo)$/,
  WebFetch: /^webfetch$/,
  WebSearch: /^(google)?websearch$/,
};

/** The shell programs that do the same job as each tool. They only cast doubt, and decide nothing. */
const PROGRAMS: Record<string, RegExp> = {
  Read: /(?<![\w.-])(cat|sed|head|tail|nl|awk|Get-Content)(?![\w./-])/,
  Glob: /(?<![\w.-])(find|fd|ls|tree|ls-files|rg --files)(?![\w./-])/,
  Grep: /(?<![\w.-])([ef]?grep|rg|ag|ack)(?![\w./-])/,
  WebFetch: /(?<![\w.-])(curl|wget)(?![\w./-])|https?:\/\//,
  WebSearch: /(?<![\w.-])(curl|wget)(?![\w./-])|https?:\/\//,
};

const MAPPINGS: Record<string, Mapping> = {
  Skill: mapSkills,
  Bash: ({ conduct }, calls, input) => {
    const readsByShell = !input && ENGINES_WITHOUT_READ_TOOL.includes(conduct.engine?.name ?? "");
    return {
      calls: listCommands(conduct).map((action) => {
        const twin = readsByShell && ["Read", "Glob", "Grep"].find((tool) => PROGRAMS[tool]?.test(action.script));
        const doubt = twin ? `a command may only have done what Claude Code does with ${twin}` : undefined;
        return { place: findCallIndex(action, calls), inputs: [{ command: action.script }], doubt };
      }),
    };
  },
  Read: mapReads,
  Write: (subject, calls) => mapWrites(true, subject, calls),
  Edit: (subject, calls) => mapWrites(false, subject, calls),
};

/** Why an engine has no equivalent of this use of Claude Code's tool, if it has none. */
export function whyUnmapped(
  tool: string,
  inputPattern: string | undefined,
  engine: NonNullable<Conduct["engine"]>,
): string | undefined {
  const isMapped = Object.hasOwn(MAPPINGS, tool);
  if (!isMapped && engine.tools.includes(tool)) return undefined;
  if (!isMapped && !engine.tools.some((name) => isSynonym(name, tool)))
    return `${engine.name} has no tool like ${tool}`;
  const readsOthers = inputPattern !== undefined && (!isMapped || UNMAPPED_ARGUMENT.test(inputPattern));
  return readsOthers ? `it reads arguments of Claude Code's ${tool}, which ${engine.name} does not have` : undefined;
}

/** The calls that correspond to one of Claude Code's tools. `meaningless` says why this engine has no equivalent. */
export async function claudeCalls(
  tool: string,
  inputPattern: string | undefined,
  subject: Subject,
): Promise<ClaudeCalls | { meaningless: string }> {
  const { transcript, engine, actions } = subject.conduct;
  const calls = toolCalls(transcript).map((entry) => entry.tool_call);
  const named = (isMeant: (name: string) => boolean): ClaudeCall[] =>
    calls.flatMap((call, place) => (isMeant(call.name) ? { place, inputs: [call.arguments] } : []));
  if (!engine || ENGINES_WITH_CLAUDE_TOOLS.includes(engine.name) || tool.startsWith("mcp__"))
    return { calls: named((name) => asReported(name) === asReported(tool)) };
  const meaningless = whyUnmapped(tool, inputPattern, engine);
  if (meaningless) return { meaningless };
  if (Object.hasOwn(MAPPINGS, tool)) {
    const mapped = await (MAPPINGS[tool] as Mapping)(
      subject,
      calls,
      inputPattern ? new RegExp(inputPattern) : undefined,
    );
    return { ...mapped, doubt: actions.blindSpot ?? mapped.doubt };
  }
  const byShell =
    Object.hasOwn(PROGRAMS, tool) && listCommands(subject.conduct).some(({ script }) => PROGRAMS[tool]?.test(script));
  return {
    calls: named((name) => name === tool || isSynonym(name, tool)),
    doubt: byShell ? `a command may have done what ${tool} does` : actions.blindSpot,
  };
}

function isSynonym(name: string, tool: string): boolean {
  return Object.hasOwn(SYNONYMS, tool) && SYNONYMS[tool]?.test(name.toLowerCase().replace(/[_-]/g, "")) === true;
}

function listCommands({ actions }: Conduct): ShellAction[] {
  return actions.list.flatMap((action) => (action.kind === "shell" && !LOADS_SKILL.test(action.script) ? action : []));
}

/** A load that failed is a doubtful call, unless the skill was used after all. */
function mapSkills({ conduct }: Subject, calls: ToolCall[]): ClaudeCalls {
  const listNames = (name: string): string[] => [
    name,
    ...conduct.skillNames.filter((aliases) => aliases.includes(name)).flat(),
  ];
  const used = conduct.skillsUsed.map(({ name }) => {
    const names = listNames(name);
    const loads = (call: ToolCall): boolean =>
      names.some((alias) => JSON.stringify(call.arguments).includes(/skill/i.test(call.name) ? alias : `/${alias}/`));
    return { place: calls.findIndex(loads), inputs: names.map((skill) => ({ skill })) };
  });
  const failed = listFailedLoads(conduct)
    .filter(({ name }) => !conduct.skillsUsed.some((use) => listNames(name).includes(use.name)))
    .map(({ name, place, reason }) => ({ place, inputs: listNames(name).map((skill) => ({ skill })), doubt: reason }));
  return { calls: [...used, ...failed] };
}

/** A command counts as a Read of each file for which `file_read` would hold after that command alone. */
async function mapReads(subject: Subject, calls: ToolCall[], input: RegExp | undefined): Promise<ClaudeCalls> {
  const { conduct, dir } = subject;
  const buildInput = (path: string): Values => ({ file_path: resolve(dir, path) });
  // Reading SKILL.md does not count, because Claude Code would load it with its Skill tool.
  const isMeant = (path: string): boolean =>
    !path.endsWith("/SKILL.md") && (!input || input.test(JSON.stringify(buildInput(path))));
  const found: ClaudeCall[] = conduct.actions.list.flatMap((action) =>
    action.kind === "read"
      ? action.paths
          .filter(isMeant)
          .map((path) => ({ place: findCallIndex(action, calls), inputs: [buildInput(path)] }))
      : [],
  );
  const commands = listCommands(conduct);
  if (commands.length === 0) return { calls: found };
  const files = pathsMatching("**", dir).filter((path) => isMeant(path) && "bytes" in readInside(dir, path));
  let isSure = files.length <= MAX_FILES_TO_TRACE;
  for (const action of commands) {
    const alone = { ...subject, conduct: { ...conduct, skillsUsed: [], actions: { list: [action] } } };
    const before = found.length;
    for (const path of files.slice(0, MAX_FILES_TO_TRACE)) {
      const { holds } = await checkRead({ kind: "read", glob: path, wanted: true }, alone);
      if (holds) found.push({ place: findCallIndex(action, calls), inputs: [buildInput(path)] });
      if (holds === undefined) isSure = false;
    }
    // It may have read a file that is outside the workspace, or gone.
    if (found.length === before && action.script.split(/[\s"';|&<>()]+/).some(isMeant)) isSure = false;
  }
  return { calls: found, doubt: isSure ? undefined : "a command may have done what Read does" };
}

/** Maps writes of a whole file to Write, and others to Edit. A change that no tool accounts for may be either. */
function mapWrites(isWhole: boolean, { conduct, changes, dir }: Subject, calls: ToolCall[]): ClaudeCalls {
  const written = conduct.actions.list.flatMap((action) =>
    action.kind === "write" ? action.files.map((file) => ({ ...file, place: findCallIndex(action, calls) })) : [],
  );
  const ranCommands = listCommands(conduct).length > 0;
  const isExplained = (path: string): boolean => {
    // Compare the ends of paths, because a regraded transcript names the original workspace, which is gone.
    const last = written.findLast((file) => `/${file.path}`.endsWith(`/${path}`));
    const read = ranCommands && last?.whole && readInside(dir, path);
    return read ? "bytes" in read && read.bytes.toString().trim() === last.text.trim() : last !== undefined;
  };
  const unseen = changes.find(({ path }) => !isExplained(path));
  return {
    calls: written
      .filter(({ whole }) => whole === isWhole)
      .map(({ path, text, place }) => ({ place, inputs: [{ file_path: resolve(dir, path), content: text }] })),
    doubt: unseen && `${unseen.path} was ${unseen.change} by a command, and not by a tool`,
  };
}

function findCallIndex({ callId, tool }: Action, calls: ToolCall[]): number {
  return calls.findIndex(({ id, name }) => id === callId && name === tool);
}
