import { resolve } from "node:path";
import type { Values } from "../json/values.js";
import type { Action } from "../results/actions.js";
import { type ToolCall, toolCalls } from "../results/transcript.js";
import { asReported } from "./calls.js";
import type { Subject } from "./matcher.js";
import { readsOf } from "./reads.js";

/** A call as Claude Code would have made it. */
interface ClaudeCall {
  /** Its index among the transcript's calls, or -1 for a skill that the prompt loaded without a call. */
  place: number;
  /** The call's arguments. There are several sets if it could be spelt in several ways, such as a skill's names. */
  inputs: Values[];
}

export interface ClaudeCalls {
  calls: ClaudeCall[];
  /** Set if the agent may have made more such calls than the transcript shows. It says why. */
  doubt?: string | undefined;
}

type Mapping = (subject: Subject, calls: ToolCall[]) => ClaudeCalls;

/** The engines whose calls need no mapping. */
const ENGINES_WITH_CLAUDE_TOOLS = ["claude_code", "reference"];
/** The arguments of Claude Code's tools that a mapped call lacks. */
const UNMAPPED_ARGUMENT =
  /\b(old_string|new_string|replace_all|run_in_background)\b|"(args|description|offset|limit)\\?"/;
/** The shell command with which a CLI that has no skill tool loads a skill. */
const LOADS_SKILL = /^(cat|head|sed -n '?[\d,]+p'?) [^;&|<>`$\n]*\/SKILL\.md["']?$/;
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

/** The shell programs that do the same job as each tool. An agent that ran one may have used it in the tool's place. */
const PROGRAMS: Record<string, RegExp> = {
  Glob: /(?<![\w.-])(find|fd|ls|tree|ls-files|rg --files)(?![\w./-])/,
  Grep: /(?<![\w.-])([ef]?grep|rg|ag|ack)(?![\w./-])/,
  WebFetch: /(?<![\w.-])(curl|wget)(?![\w./-])|https?:\/\//,
  WebSearch: /(?<![\w.-])(curl|wget)(?![\w./-])|https?:\/\//,
};
const [WRITING_TOOL, EDITING_TOOL] = [/^(write|write_file|create)$/i, /^(edit|replace)$/i];

const MAPPINGS: Record<string, Mapping> = {
  Skill: ({ conduct }, calls) => ({
    calls: conduct.skillsUsed.map(({ name }) => {
      const names = [name, ...conduct.skillNames.filter((aliases) => aliases.includes(name)).flat()];
      const loads = (call: ToolCall): boolean =>
        names.some((alias) => JSON.stringify(call.arguments).includes(/skill/i.test(call.name) ? alias : `/${alias}/`));
      return { place: calls.findIndex(loads), inputs: names.map((skill) => ({ skill })) };
    }),
    doubt: conduct.actions.blindSpot,
  }),
  Bash: ({ conduct: { actions } }, calls) => ({
    calls: actions.list.flatMap((action) =>
      action.kind === "shell" && !LOADS_SKILL.test(action.script)
        ? { place: placeOf(action, calls), inputs: [{ command: action.script }] }
        : [],
    ),
    doubt: actions.blindSpot,
  }),
  Read: (subject, calls) => {
    const { actions } = subject.conduct;
    const reads = actions.list.map((action) => {
      const conduct = { ...subject.conduct, skillsUsed: [], actions: { list: [action] } };
      return { action, ...readsOf({ ...subject, conduct }) };
    });
    const isUnsure = reads.some(({ unnamed }) => unnamed.length > 0);
    return {
      calls: reads.flatMap(({ action, named }) =>
        named
          // Reading SKILL.md does not count, because Claude Code would load it with its Skill tool.
          .filter(({ path, certain }) => (certain || action.kind === "read") && !path.endsWith("/SKILL.md"))
          .map(({ path }) => ({ place: placeOf(action, calls), inputs: [{ file_path: resolve(subject.dir, path) }] })),
      ),
      doubt: actions.blindSpot ?? (isUnsure ? "a command printed files that it did not name" : undefined),
    };
  },
  Write: fileWriteMapping(true),
  Edit: fileWriteMapping(false),
};

/** The calls that correspond to one of Claude Code's tools. `meaningless` says why this engine has no equivalent. */
export function claudeCalls(
  tool: string,
  inputPattern: string | undefined,
  subject: Subject,
): ClaudeCalls | { meaningless: string } {
  const { transcript, engine } = subject.conduct;
  const calls = toolCalls(transcript).map((entry) => entry.tool_call);
  const named = (isMeant: (name: string) => boolean): ClaudeCalls => ({
    calls: calls.flatMap((call, place) => (isMeant(call.name) ? { place, inputs: [call.arguments] } : [])),
  });
  if (!engine || ENGINES_WITH_CLAUDE_TOOLS.includes(engine.name) || tool.startsWith("mcp__"))
    return named((name) => asReported(name) === asReported(tool));
  const mapping = Object.hasOwn(MAPPINGS, tool) ? MAPPINGS[tool] : undefined;
  const doubt = doubtOf(tool, subject);
  if (!mapping && engine.tools.includes(tool)) return { ...named((name) => name === tool), doubt };
  const synonym = Object.hasOwn(SYNONYMS, tool) ? SYNONYMS[tool] : undefined;
  const isSynonym = (name: string): boolean => synonym?.test(name.toLowerCase().replace(/[_-]/g, "")) === true;
  if (!mapping && !engine.tools.some(isSynonym)) return { meaningless: `${engine.name} has no tool like ${tool}` };
  if (inputPattern !== undefined && (!mapping || UNMAPPED_ARGUMENT.test(inputPattern)))
    return { meaningless: `it reads arguments of Claude Code's ${tool}, which ${engine.name} does not have` };
  return mapping ? mapping(subject, calls) : { ...named(isSynonym), doubt };
}

function doubtOf(tool: string, { conduct: { actions } }: Subject): string | undefined {
  const programs = Object.hasOwn(PROGRAMS, tool) ? PROGRAMS[tool] : undefined;
  const byShell = actions.list.some((action) => action.kind === "shell" && programs?.test(action.script));
  return byShell ? `a command may have done what ${tool} does` : actions.blindSpot;
}

/**
 * Maps file writes to Write (`isNew`) or Edit, by the tool's name. A patch tool does both, so its first write of a new
 * file counts as Write, and any other as Edit.
 */
function fileWriteMapping(isNew: boolean): Mapping {
  return ({ conduct: { actions }, changes, dir }, calls) => {
    const written = actions.list.flatMap((action) =>
      action.kind === "write"
        ? action.files.map((file) => ({ ...file, tool: action.tool, place: placeOf(action, calls) }))
        : [],
    );
    // Compare the ends of paths, because a regraded transcript names the original workspace, which is gone.
    const isAt = (named: string, path: string): boolean => `/${named}`.endsWith(`/${path}`);
    const wasThere = (named: string): boolean =>
      changes.some(({ path, change }) => change !== "added" && isAt(named, path));
    const isWrite = ({ tool, path }: (typeof written)[number], index: number): boolean => {
      if (WRITING_TOOL.test(tool) || EDITING_TOOL.test(tool)) return WRITING_TOOL.test(tool);
      return !wasThere(path) && written.findIndex((file) => isAt(file.path, path) || isAt(path, file.path)) === index;
    };
    const byShell = changes.find(({ path }) => !written.some((file) => isAt(file.path, path)));
    return {
      calls: written
        .filter((file, index) => isWrite(file, index) === isNew)
        .map(({ path, text, place }) => ({ place, inputs: [{ file_path: resolve(dir, path), content: text }] })),
      doubt: actions.blindSpot ?? (byShell && `${byShell.path} was ${byShell.change} by a command, and not by a tool`),
    };
  };
}

function placeOf({ callId, tool }: Action, calls: ToolCall[]): number {
  return calls.findIndex(({ id, name }) => id === callId && name === tool);
}
