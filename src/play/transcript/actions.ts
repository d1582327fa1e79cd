import { joinStrings } from "../../base/json/embedded.js";
import { joinWords } from "../../base/shell/wrappers.js";
import { BUILT_IN_ENGINES, findCli, REFERENCE } from "../../engines/built-in.js";
import { REFERENCE_TOOLS, read, type ToolKinds } from "../../engines/tool-kinds.js";
import type { Action, Actions, ToolUse } from "../../store/results/actions.js";
import type { Conduct } from "../../store/results/conduct.js";
import { type ToolCall, type ToolResultEntry, type Transcript, toolCalls } from "../../store/results/transcript.js";

/** Matches the start of a CLI's result for a call that it refused to carry out. */
const REFUSAL =
  /^(<tool_use_error>|Permission (to use|for this)|PreToolUse:|\w+ failed: .*\bRejected\(|unsupported call|The user (rejected|has specified a rule)|.*requires approval)/;
/** Matches the start of a CLI's result for a call of a tool that it does not have. */
const NO_SUCH_TOOL =
  /^(<tool_use_error>Error: No such tool|unsupported (custom tool )?call|Tool ["'].*["'] (not found|does not exist)|.*tried to call unavailable tool)/;

/** What the agent's calls did. A custom engine's tool is understood by a known CLI's name, or by its `command`. */
export function listActions(transcript: Transcript, engine: string): Actions {
  const knownTools = engine === REFERENCE ? REFERENCE_TOOLS : findCli(engine)?.tools;
  // Where two CLIs have a tool of one name, the earlier one says what it means.
  const kinds: ToolKinds = knownTools ?? Object.assign({}, ...BUILT_IN_ENGINES.toReversed().map(({ tools }) => tools));
  const results = new Map(
    transcript.flatMap((entry) => (entry.role === "tool_result" ? [[entry.tool_result.call_id, entry] as const] : [])),
  );
  const calls = toolCalls(transcript);
  const list = calls.flatMap(({ tool_call: call, parent_call_id: agent }): Action[] => {
    const use = classifyCall(call, kinds);
    return use ? [{ ...use, callId: call.id, tool: call.name, agent, ...readOutcome(results.get(call.id)) }] : [];
  });
  const opaque = list.find(({ kind, outcome }) => kind === "opaque" && outcome !== "refused");
  if (opaque) return { list, blindSpot: `the transcript may not show what the agent did through ${opaque.tool}` };
  const builtIn = calls.map((entry) => entry.tool_call).filter(({ name }) => !name.startsWith("mcp__"));
  if (!knownTools && builtIn.length === 0)
    return { list, blindSpot: `the engine ${engine} reported no call of a tool of its own` };
  const mayHaveActed = ({ id }: ToolCall): boolean => {
    const { outcome, output } = readOutcome(results.get(id));
    return outcome === "succeeded" || !NO_SUCH_TOOL.test(output.slice(0, 500));
  };
  const unknown = builtIn.find(
    (call) => !Object.hasOwn(kinds, call.name) && !classifyCall(call, kinds) && mayHaveActed(call),
  );
  if (!unknown) return { list };
  const remedy = knownTools ? ". Update skill-up, or use the version of the CLI that it is tested with" : "";
  return { list, blindSpot: `it is not known what the tool "${unknown.name}" of the engine ${engine} does${remedy}` };
}

function classifyCall({ name, arguments: args }: ToolCall, kinds: ToolKinds): ToolUse | undefined {
  if (Object.hasOwn(kinds, name)) return kinds[name]?.(args);
  if (name.startsWith("mcp__")) return /__read_\w*files?$/.test(name) ? read(args) : undefined;
  const command = args.command ?? args.cmd;
  if (Array.isArray(command)) return { kind: "shell", script: joinWords(command.map(String)) };
  return typeof command === "string" ? { kind: "shell", script: command } : undefined;
}

function readOutcome(entry: ToolResultEntry | undefined): Pick<Action, "outcome" | "output"> {
  const output = entry ? joinStrings(entry.tool_result.content) : "";
  if (entry?.tool_result.status === "success") return { outcome: "succeeded", output };
  return { outcome: REFUSAL.test(output.slice(0, 500)) ? "refused" : "failed", output };
}

export function engineWithTools(name: string, customTools: string[] = []): NonNullable<Conduct["engine"]> {
  const cli = findCli(name);
  if (!cli && name !== REFERENCE) return { name, tools: [], customTools };
  return { name, tools: Object.keys(cli?.tools ?? {}) };
}
