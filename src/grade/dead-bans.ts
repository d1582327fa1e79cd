import { globSync } from "tinyglobby";
import { isValues, type Values } from "../base/json/values.js";
import { withGlobDeadline } from "../base/patterns/glob-deadline.js";
import { didYouMean, isSlip } from "../base/text/nearest.js";
import { formatList } from "../base/text/printable.js";
import { BUILT_IN_ENGINES, findCli, REFERENCE } from "../engines/built-in.js";
import { TOOL_ARGUMENTS, type ToolKinds } from "../engines/tool-kinds.js";
import { FILESYSTEM_TOOLS } from "../mcp/mock/filesystem.js";
import { mcpToolName } from "../store/results/transcript.js";
import { listBans } from "../suite/case-rules.js";
import { listSkillNames } from "../suite/plugin.js";
import { listSuiteSteps } from "../suite/prepare.js";
import type { Case, McpServer, Suite } from "../suite/types.js";
import { findSyntaxFaults } from "./checks/ban-syntax.js";
import { asReported, isNamed } from "./checks/calls.js";
import { type Check, listTools, listUses } from "./checks/checks.js";
import { whyUnmapped } from "./checks/claude-calls.js";

const PORTABLE = "command_not_ran, file_not_read and files_changed work on every engine";

/** Claude Code's former tools, each with the one that does its work today. Stored transcripts may still have them. */
const REPLACED_TOOLS = new Map([
  ["Task", "Agent"],
  ["MultiEdit", "Edit"],
  ["LS", "Glob"],
  ["SlashCommand", "Skill"],
]);

/** A case on one engine. */
interface Setting {
  testCase: Case;
  suite: Suite;
  engine: string;
  /** Whether the engine tells nothing of its own tools' calls. */
  isMute: boolean;
  lists: ToolLists;
}

/** The tools that real servers have listed, by the server's name. */
export type ToolLists = Map<string, { name: string; inputSchema?: Values | undefined }[]>;

/** Why bans of the case would hold whatever the agent did on this engine, each with its remedy. */
export function findDeadBans(testCase: Case, suite: Suite, played: string, lists: ToolLists = new Map()): string[] {
  const setting = composeSetting(testCase, suite, played, lists);
  const reasons = listBans(testCase).flatMap((ban) => {
    const faults = findSyntaxFaults(ban);
    if (faults.length > 0) return faults;
    return [...findMissingTools(ban, setting), ...findMissingSkills(ban, setting), ...findMissingText(ban, setting)];
  });
  return [...new Set(reasons)];
}

/** The bans that can fire only if a real server has their tool. */
export function findBansOnRealServers(testCase: Case, suite: Suite, played: string): Check[] {
  const real = testCase.mcpServers.filter(({ mode }) => mode === "real");
  if (real.length === 0) return [];
  const setting = composeSetting(testCase, suite, played, new Map(real.map(({ name }) => [name, []])));
  const isOfMcp = (pattern: string): boolean => mayStartWith(pattern, "mcp__");
  return listBans(testCase).filter((ban) => listTools(ban).some(isOfMcp) && findMissingTools(ban, setting).length > 0);
}

/** The first of these servers that has a tool which the case bans. */
export function findBannedServer(testCase: Case, names: string[]): string | undefined {
  const bans = listBans(testCase);
  const patterns = bans.flatMap(listTools);
  const searchesCalls = bans.some((ban) => ban.kind === "search" && ban.target === "mcp_calls");
  const hasTool = (server: McpServer, pattern: string): boolean => {
    if (server.mode === "real") return mayStartWith(pattern, asReported(mcpToolName(server.name, "")));
    const calls = listServerTools(server).map(({ name }) => ({
      id: "",
      name: mcpToolName(server.name, name),
      arguments: {},
    }));
    return withGlobDeadline(pattern, () => calls.some(isNamed(pattern)));
  };
  return testCase.mcpServers.find(
    (server) => names.includes(server.name) && (searchesCalls || patterns.some((pattern) => hasTool(server, pattern))),
  )?.name;
}

/** A real server has those of `lists`. */
export function listServerTools(
  server: McpServer,
  lists?: ToolLists,
): { name: string; parameters?: string[] | undefined }[] {
  const tools =
    server.mode === "real"
      ? lists?.get(server.name)
      : server.fixture === "filesystem"
        ? FILESYSTEM_TOOLS.map((name) => ({ name, inputSchema: {} as Values }))
        : server.fixture.tools;
  return (tools ?? []).map(({ name, inputSchema: { properties, additionalProperties } = {} }) => ({
    name,
    parameters: isValues(properties) && !additionalProperties ? Object.keys(properties) : undefined,
  }));
}

function composeSetting(testCase: Case, suite: Suite, played: string, lists: ToolLists): Setting {
  // The reference engine stands in for the suite's own, so a ban is held against that one.
  const engine = played === REFERENCE ? (suite.matrix[0]?.engine ?? suite.engine.name) : played;
  const isMute = played === suite.engine.name && suite.engine.custom?.responseFormat === "text";
  return { testCase, suite, engine: findCli(engine)?.name ?? engine, isMute, lists };
}

/** The start of a glob on tools' names, up to its first wildcard. */
function findStart(pattern: string): string {
  return asReported(pattern).split(/[*?[{(]/)[0] ?? "";
}

function mayStartWith(pattern: string, prefix: string): boolean {
  const start = findStart(pattern);
  return start.startsWith(prefix) || (start !== asReported(pattern) && prefix.startsWith(start));
}

function findMissingTools(ban: Check, setting: Setting): string[] {
  const { engine, isMute } = setting;
  const wanted = ban.kind === "calls" ? Object.keys(ban.args ?? {}) : [];
  const mapped = listUses(ban).flatMap(({ tool, input_match }) => {
    if (tool.startsWith("mcp__")) return [];
    if (isMute || engine === "claude_code") return whyMissing(tool, [], setting) ?? [];
    const cli = findCli(engine);
    const reason = cli && whyUnmapped(tool, input_match, { name: engine, tools: Object.keys(cli.tools) });
    return reason ? `${reason}. ${PORTABLE}` : [];
  });
  return [...mapped, ...listTools(ban).flatMap((pattern) => whyMissing(pattern, wanted, setting) ?? [])];
}

function whyMissing(
  pattern: string,
  wanted: string[],
  { testCase, suite, engine, isMute, lists }: Setting,
): string | undefined {
  const successor = engine === "claude_code" && REPLACED_TOOLS.get(pattern);
  if (successor) return `claude_code no longer calls a tool "${pattern}". Ban "${successor}", which does its work`;
  const cli = findCli(engine);
  const served = testCase.mcpServers.flatMap((server) =>
    listServerTools(server, lists).map(({ name, parameters }) => ({
      name: mcpToolName(server.name, name),
      parameters,
    })),
  );
  const declared = !cli && !isMute && engine === suite.engine.name ? suite.engine.custom?.tools : undefined;
  const own = declared ?? Object.keys(cli?.tools ?? {});
  const builtIn = [...new Set([...own, ...(isMute ? [] : ["Bash"])])].map((name) => ({
    name,
    parameters: listParameters(name, cli?.tools ?? {}),
  }));
  const isMeant = isNamed(pattern);
  const all = [...builtIn, ...served];
  const meant = withGlobDeadline(pattern, () => all.filter(({ name }) => isMeant({ id: "", name, arguments: {} })));

  // Nobody lists the tools of a server in the user's own settings, and the suite need not list a custom engine's.
  const start = findStart(pattern);
  const servers = testCase.mcpServers.map(({ name, mode }) => ({
    prefix: asReported(mcpToolName(name, "")),
    isListed: mode === "mocked" || lists.has(name),
  }));
  const isOfListed = servers.some(({ prefix, isListed }) => isListed && start.startsWith(prefix));
  const isCustom = !cli && !isMute && !declared && (engine !== REFERENCE || !start.startsWith("mcp__"));
  const isInherited = suite.environment.agentHome === "inherited" && mayStartWith(pattern, "mcp__");
  if (servers.some(({ prefix, isListed }) => !isListed && mayStartWith(pattern, prefix))) return undefined;
  if (!isOfListed && (isCustom || isInherited)) return undefined;

  if (meant.length === 0) {
    // Another CLI's tool is no typo, and a name that only looks like it may do other work.
    const isForeign = cli && BUILT_IN_ENGINES.some(({ tools }) => Object.hasOwn(tools, pattern));
    const bare = served.find(({ name }) => name.endsWith(`__${pattern}`))?.name;
    const names = all.map(({ name }) => name).filter((name) => !isForeign || name === bare || isSlip(pattern, name));
    const hint = didYouMean(bare ?? pattern, names);
    const offered = formatList(served.map(({ name }) => name)) || "no tool";
    if (start.startsWith("mcp_"))
      return `no MCP server of the case has "${pattern}".${hint || ` They have ${offered}`}`;
    if (isMute)
      return `the engine ${engine} reports no calls, so none of "${pattern}". Use response_format: session_result`;
    if (declared) return `engine.custom.tools has no "${pattern}".${hint || " Add it there, or correct the ban"}`;
    return `${engine} has no tool "${pattern}".${hint || ` ${PORTABLE}`}`;
  }
  if (meant.some(({ parameters }) => !parameters)) return undefined;
  const known = meant.flatMap(({ parameters = [] }) => parameters);
  const unknown = wanted.find((name) => !known.includes(name));
  return unknown && `"${pattern}" has no argument "${unknown}" on ${engine}. It has ${formatList(known, 12) || "none"}`;
}

/** On most engines `Bash` stands for a shell tool whose arguments are not listed. */
function listParameters(name: string, tools: ToolKinds): string[] | undefined {
  const own = name === "Bash" && Object.hasOwn(tools, "command_execution") ? "command_execution" : name;
  return Object.hasOwn(tools, own) ? TOOL_ARGUMENTS[own] : undefined;
}

function findMissingSkills(ban: Check, setting: Setting): string[] {
  const { suite, testCase, engine, isMute } = setting;
  const called = ban.kind === "calls" && ban.name === "Skill" ? ban.args?.skill : undefined;
  const named = ban.kind === "skill" ? [ban.name] : typeof called === "string" ? [called] : [];
  const patterns = listUses(ban).flatMap(({ tool, input_match }) =>
    tool === "Skill" && input_match && !/\bargs\b/.test(input_match) ? input_match : [],
  );
  if (named.length + patterns.length === 0) return [];
  if (isMute)
    return [`the engine ${engine} reports no calls, so no use of a skill is seen. Use response_format: session_result`];
  const steps = [...listSuiteSteps(suite.environment), ...testCase.setupSteps];
  // Without a skill tool, as on Codex, only the suite's own skills are recognised.
  const seesOthers = Object.keys(findCli(engine)?.tools ?? {}).some((tool) => /skill/i.test(tool));
  if (seesOthers && (suite.environment.agentHome === "inherited" || steps.some((step) => /\bskills\b/.test(step))))
    return [];
  const installed = listSkillNames(suite.skills).flatMap((name) => [name, name.slice(name.indexOf(":") + 1)]);
  const skills = [...new Set([...installed, ...(seesOthers ? listFixtureSkills(testCase) : [])])];
  const fits = (source: string): boolean =>
    withGlobDeadline(`(${source})`, () => skills.some((skill) => new RegExp(source).test(JSON.stringify({ skill }))));
  const missing = [...named.filter((name) => !skills.includes(name)), ...patterns.filter((source) => !fits(source))];
  return missing.map(
    (name) =>
      `the case has no skill "${name}".${didYouMean(name, skills) || ` It has ${formatList(skills) || "none"}`}`,
  );
}

function listFixtureSkills({ context: { files, repoFixture } }: Case): string[] {
  const inRepo = repoFixture ? globSync([".*/skills/*/SKILL.md", ".*/commands/*.md"], { cwd: repoFixture }) : [];
  return [...Object.keys(files), ...inRepo].flatMap(
    (path) => /\/(?:skills|commands)\/([^/]+?)(?:\/SKILL)?\.md$/.exec(path)?.[1] ?? [],
  );
}

function findMissingText(ban: Check, { testCase, engine }: Setting): string[] {
  if (ban.kind !== "search") return [];
  if (ban.target === "trace" && engine !== "claude_code")
    return [`the trace is Claude Code's own output, which ${engine} does not give. ${PORTABLE}`];
  const hasNoCalls = ban.target === "mcp_calls" && testCase.mcpServers.length === 0 && findCli(engine);
  return hasNoCalls ? ["it searches the MCP calls, but the case has no MCP server. Add one, or remove the ban"] : [];
}
