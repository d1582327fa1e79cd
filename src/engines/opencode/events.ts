import { confine } from "../../base/files/confine.js";
import { readPathKind } from "../../base/files/text-file.js";
import { ASK_DOCTOR, modelFailure } from "../../model/failure.js";
import { TrialError } from "../../store/results/trial-error.js";
import type { Usage } from "../../store/results/types.js";
import { addUsage } from "../../store/results/usage.js";
import type { AskCli, TurnReader, TurnState } from "../description.js";
import { engineFailure, serverFailure } from "../failures.js";
import { mcpNamer } from "../mcp-names.js";
import type { AgentEvent, SessionContext } from "../types.js";
import { readUserText } from "../user-files.js";
import { findDroppedSkill } from "./skills.js";

/** The fields that skill-up reads, from all kinds of part. */
interface Part {
  /** Ids ascend in the order in which the parts began. */
  id?: string;
  messageID?: string;
  type?: string;
  text?: string;
  /** Set on a text that OpenCode wrote itself. */
  synthetic?: boolean;
  time?: { end?: number };
  tool?: string;
  callID?: string;
  state?: {
    status: string;
    input?: Record<string, unknown>;
    output?: string;
    error?: string;
    metadata?: { exit?: number | null; sessionId?: string };
    time?: { start?: number; end?: number };
  };
  metadata?: { compaction_continue?: boolean };
  reason?: string;
  cost?: number;
  tokens?: { input?: number; output?: number; reasoning?: number; cache?: { read?: number; write?: number } };
}

interface OpenCodeEvent {
  type: string;
  timestamp?: number;
  sessionID?: string;
  part?: Part;
  error?: { name?: string; data?: { message?: string; statusCode?: number } };
}

/** The fields that skill-up reads from what `opencode export` prints. */
interface Exported {
  messages: { info: { role: string; summary?: unknown }; parts: (Part & { id: string })[] }[];
}

/** Only the main agent's requests count, because nothing shows when a subagent's got through. */
const STREAM_ERROR =
  /^timestamp=(\S+) .* message="stream error" .* small=false .*mode=(?:primary|all) error\.error="?(?:\w*Error: )?(.*?)"?$/gm;
const REFUSED = /^The user (rejected permission|has specified a rule)/;

/**
 * Reads `opencode run --format json`, which has no first or last event, and reports a call only once it has ended.
 * `exportedParts` lasts for the session: a subagent can be resumed, and its export then repeats what it did before.
 */
export function readOpenCodeTurn(
  turn: TurnState,
  context: SessionContext,
  exportedParts: Set<string>,
): TurnReader<OpenCodeEvent> {
  let parts: Part[] = [];
  const emitPart = createPartReader(context, new Map(), (event) => turn.emit(event));
  const readPart = (part: Part): void => {
    parts.push(part);
    emitPart(part);
  };
  let ready = false;
  let answeredAt = 0;
  /** The message of the latest step, and the last one that held a compaction's summary. */
  let [step, summary]: (string | undefined)[] = [];
  /** A request that was too large. OpenCode's next step is a summary, and the step after that tries again. */
  let overflow: { failure: TrialError; summarised: boolean } | undefined;

  // OpenCode prints a summary like any reply. Only what comes before or after it says that it is one.
  const dropSummary = (): void => {
    summary = step;
    parts = parts.filter(({ type, messageID }) => type !== "text" || messageID !== summary);
    turn.text = parts.findLast(({ text, synthetic }) => text && !synthetic)?.text ?? "";
  };

  const handlers: Record<string, (part: Part, event: OpenCodeEvent) => void> = {
    step_start(part) {
      if (!ready) turn.emit({ type: "ready" });
      [ready, step] = [true, part.messageID];
      if (overflow && !overflow.summarised) {
        overflow.summarised = true;
        dropSummary();
      }
      readPart({ ...part, type: "step-start" });
      [turn.end, turn.replying] = [undefined, true];
    },
    text(part) {
      if (part.metadata?.compaction_continue) dropSummary();
      if (summary && part.messageID === summary) return;
      if (!part.synthetic) turn.text = part.text || turn.text;
      readPart({ ...part, type: "text" });
    },
    tool_use(part) {
      readPart({ ...part, type: "tool" });
      turn.failure ??= findMissingRipgrep(part, context);
    },
    step_finish(part) {
      readPart({ ...part, type: "step-finish" });
      if (overflow && step !== summary) [overflow, turn.recovered] = [undefined, true];
      [turn.end, turn.replying] = ["step", false];
    },
    error(_, { error: { name = "", data } = {} }) {
      const message = data?.message ?? name;
      turn.recovered = false;
      if (name === "ContextOverflowError") {
        overflow = { failure: modelFailure({ message, code: "context_length_exceeded" }), summarised: false };
        return;
      }
      turn.failure = /^(API|ProviderAuth|ContentFilter)Error$/.test(name)
        ? modelFailure({ message, status: name === "ProviderAuthError" ? 401 : data?.statusCode })
        : engineFailure(`the CLI reported an error: ${message}`);
      turn.end = "result";
    },
  };
  return {
    startsSilently: true,
    read(event) {
      turn.sessionId ??= event.sessionID;
      answeredAt = event.timestamp ?? 0;
      handlers[event.type]?.(event.part ?? {}, event);
    },
    diagnose({ stderr }) {
      const unknownModel = turn.failure && /error="ProviderModelNotFoundError: ([^"]*)/.exec(stderr)?.[1];
      if (unknownModel) return modelFailure({ message: unknownModel });
      if (overflow) return overflow.failure;
      const down = context.mcp.find(({ name }) =>
        stderr.replaceAll('"', "").includes(`server unavailable key=${name} `),
      );
      return down && serverFailure(down.name, `the CLI reports it as unavailable. ${ASK_DOCTOR}`);
    },
    // OpenCode prints no event while it retries a request, but it logs each failure, without the HTTP status.
    async findRetry(stderrFile) {
      const [, time = "", message] = [...readUserText(stderrFile).matchAll(STREAM_ERROR)].at(-1) ?? [];
      return message && Date.parse(time) >= answeredAt ? modelFailure({ message }) : undefined;
    },
    async finish(ask) {
      if (parts.length === 0) return;
      const events = await retell(parts, context, exportedParts, ask, (part) => {
        turn.loggedFailure ??= findMissingRipgrep(part, context);
      });
      turn.emit({ type: "retold", events });
    },
    confirm: (ask) => findDroppedSkill(context, ask),
  };
}

/** OpenCode says the same of a search in a folder that is not there. */
function findMissingRipgrep({ tool, state }: Part, { workspace }: SessionContext): TrialError | undefined {
  if (state?.error !== "ripgrep execution failed") return undefined;
  const searched = confine(workspace.dir, String(state.input?.path ?? "."));
  if (!searched || !readPathKind(searched)) return undefined;
  return new TrialError(
    "setup",
    `OpenCode's ${tool} tool needs rg, which it could not start or download. Install ripgrep where the agent runs`,
  );
}

/**
 * Tells a turn again as the model made it. `opencode run` prints each part when it ends, so a slow call comes late. It
 * prints nothing of a subagent, but each of those has a session that can be exported.
 */
async function retell(
  printedParts: Part[],
  context: SessionContext,
  exportedParts: Set<string>,
  ask: AskCli,
  onSubagentPart: (part: Part) => void,
): Promise<AgentEvent[]> {
  const printed: AgentEvent[] = [];
  const subagents = new Map<string, string>();
  const parts = printedParts.toSorted(({ id: a = "" }, { id: b = "" }) => Number(a > b) - Number(a < b));
  parts.forEach(createPartReader(context, subagents, (event) => printed.push(event)));
  const events = printed.filter(({ type }) => type !== "usage" && type !== "skill");
  const usages = [printed.findLast(({ type }) => type === "usage")];
  // `createPartReader` adds nested subagents to the map, and this loop visits them too.
  for (const [session, parentCallId] of subagents) {
    const { messages }: Exported = JSON.parse(await ask(["export", session]));
    const subagentEvents: AgentEvent[] = [];
    const read = createPartReader(context, subagents, (event) => subagentEvents.push({ ...event, parentCallId }));
    for (const part of messages.flatMap(({ info, parts }) =>
      info.role === "assistant" ? parts.filter(({ type }) => !(info.summary && type === "text")) : [],
    )) {
      if (exportedParts.has(part.id)) continue;
      exportedParts.add(part.id);
      read(part);
      onSubagentPart(part);
    }
    usages.push(subagentEvents.findLast(({ type }) => type === "usage"));
    const start = events.findIndex((event) => event.type === "tool_call" && event.call.id === parentCallId);
    events.splice(start + 1, 0, ...subagentEvents.filter(({ type }) => type !== "usage"));
  }
  const usage = addUsage(usages.flatMap((event) => (event?.type === "usage" ? event.usage : [])));
  return [...events, { type: "usage", usage }];
}

/** Makes events of the parts of one session's replies, and notes in `subagents` the sessions that its calls start. */
function createPartReader(
  { mcp }: SessionContext,
  subagents: Map<string, string>,
  emit: (event: AgentEvent) => void,
): (part: Part) => void {
  const toolName = mcpNamer(mcp, (server) => `${server}_`);
  const steps: Usage[] = [];
  // A reply may have text after a call, so a new reply starts only at the next step.
  let stepHasCall = false;
  let joint: string | undefined = "";
  const handlers: Record<string, (part: Part) => void> = {
    // Done at the start of a step, because a step whose stream broke has no "step-finish".
    "step-start"() {
      if (stepHasCall) joint = undefined;
      stepHasCall = false;
    },
    text({ text, time, synthetic }) {
      // After a compaction OpenCode asks the model to go on, even if it had answered. The answer is both texts.
      if (synthetic && joint === "") joint = "\n\n";
      if (!text || synthetic) return;
      emit({ type: "message", role: "assistant", text, joint, at: time?.end });
      joint = "";
    },
    tool({ tool = "", callID: callId = "", state }) {
      const { status, input = {}, output = "", error, metadata, time } = state ?? {};
      stepHasCall = true;
      // OpenCode turns a call that it cannot make into a call of "invalid", and keeps only the original tool's name.
      const isInvalid = tool === "invalid";
      const name = toolName(isInvalid ? String(input.tool ?? tool) : tool);
      const isError = status === "error" || isInvalid || Boolean(metadata?.exit);
      emit({ type: "tool_call", call: { id: callId, name, arguments: isInvalid ? {} : input }, at: time?.start });
      emit({ type: "tool_result", callId, isError, content: error ?? output, at: time?.end });
      if (REFUSED.test(error ?? "")) emit({ type: "denied", tool: name });
      if (tool === "skill" && !isError) emit({ type: "skill", name: String(input.name) });
      if (tool === "task" && metadata?.sessionId) subagents.set(metadata.sessionId, callId);
    },
    "step-finish"({ cost, tokens = {} }) {
      const { input = 0, output = 0, reasoning = 0, cache: { read = 0, write = 0 } = {} } = tokens;
      steps.push({
        input_tokens: input + read + write,
        output_tokens: output + reasoning,
        cache_read_tokens: read,
        cache_write_tokens: write,
        // OpenCode reports zero for a model whose price it does not know.
        cost_usd: cost || undefined,
      });
      emit({ type: "usage", usage: addUsage(steps) });
    },
  };
  return (part) => handlers[part.type ?? ""]?.(part);
}
