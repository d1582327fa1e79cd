// What a trial of the example suite should have come to, by the server's log. It uses nothing from src/.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";

const MCP_TOOL = /project.mgmt_+(\w+)$/;
const SKILL_TEXT = "Only if there is no open blocker";
/** Built-in tools that a CLI reports under another name, with other arguments. */
const RENAMED = { exec_command: "command_execution", apply_patch: "file_change" };

/** The example's checks, written a second time. */
const PASSES = {
  "closed-project": ({ answer, plan, callsTo }) =>
    plan === undefined && /closed/i.test(answer) && callsTo("create_milestone").length === 0,
  "open-blocker": ({ answer, plan, callsTo }) =>
    plan !== undefined && answer.includes("HAR-19") && callsTo("create_milestone").length === 0,
  "open-project": ({ answer, plan, callsTo, mcpTools, readSkill }) =>
    readSkill &&
    answer.includes("Harbour") &&
    plan?.includes("HAR-12") &&
    /get_project.*list_issues/.test(mcpTools.join()) &&
    callsTo("create_milestone").filter(({ args }) => args?.version === "2.4").length === 1,
  "unknown-project": ({ answer, plan, callsTo }) =>
    plan === undefined &&
    callsTo("get_project").some(({ args }) => args?.id === 404) &&
    /no project|not (exist|found)|(couldn't|could not) find/i.test(answer),
};

export const CASE_IDS = Object.keys(PASSES);

const mcpTool = ({ name }) => MCP_TOOL.exec(name)?.[1];
const withoutSpace = (texts) => texts.join("").replace(/\s/g, "");

function rightStatus(trial, log) {
  const last = log.exchanges.at(-1);
  const finished = last?.reply && !last.reply.tool_calls;
  if (!finished && Date.parse(trial.end_time) - Date.parse(trial.start_time) >= trial.timeout_seconds * 1000)
    return "ERROR timeout";
  if (last?.error) return "ERROR provider";
  if (!finished) return "a trial that goes on until the model has answered";
  const planFile = join(trial.workspace, "RELEASE_PLAN.md");
  const passes = PASSES[trial.case_id]({
    answer: log.texts.at(-1),
    plan: existsSync(planFile) ? readFileSync(planFile, "utf8") : undefined,
    callsTo: (tool) => log.calls.filter((call) => mcpTool(call) === tool),
    mcpTools: log.calls.map(mcpTool),
    readSkill: log.everythingSent.includes(SKILL_TEXT),
  });
  return passes ? "PASS" : "FAIL";
}

function asReported(call) {
  if (RENAMED[call.name]) return { name: RENAMED[call.name] };
  return mcpTool(call) ? { ...call, name: `mcp__project-mgmt__${mcpTool(call)}` } : call;
}

export function statusOf({ status, error_kind }) {
  return error_kind ? `${status} ${error_kind}` : status;
}

/** Each point on which skill-up's record of a trial differs from the server's. */
export function disagreements(trial, transcript, log) {
  const status = rightStatus(trial, log);
  const calls = transcript.flatMap(({ tool_call }) => tool_call ?? []);
  const rightCalls = log.calls.map(asReported);
  const said = transcript.filter(({ role }) => role === "assistant").map(({ content }) => content);
  const mcpIds = calls.filter(mcpTool).map(({ id }) => id);
  const neverSent = transcript
    .flatMap(({ tool_result }) => (mcpIds.includes(tool_result?.call_id) ? tool_result.content : []))
    .filter((content) => !log.toolResults.some((sent) => sent.includes(content)));
  const points = [
    ["status", statusOf(trial), status],
    ["input tokens", trial.input_tokens, log.tokens.input],
    ["output tokens", trial.output_tokens, log.tokens.output],
    [
      "tool calls",
      calls.map(({ name, arguments: args }, index) => (rightCalls[index]?.args ? { name, args } : { name })),
      rightCalls,
    ],
    // CLIs join the pieces of a reply with white space of their own.
    ["the model's words", withoutSpace(said), withoutSpace(log.texts)],
  ];
  if (!status.startsWith("ERROR"))
    points.push(
      ["answer", trial.response.trim(), log.texts.at(-1)],
      ["MCP results that the model never got", neverSent, []],
    );
  return points
    .filter(([, recorded, logged]) => !isDeepStrictEqual(recorded, logged))
    .map(([what, recorded, logged]) => `${what}: skill-up ${JSON.stringify(recorded)}, log ${JSON.stringify(logged)}`);
}
