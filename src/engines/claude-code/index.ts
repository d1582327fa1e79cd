import { dirname, isAbsolute, join, resolve } from "node:path";
import { isRealPath } from "../../base/files/confine.js";
import type { Values } from "../../base/json/values.js";
import { anthropicContent } from "../../model/question.js";
import { listAnthropicBlocks } from "../attachments.js";
import type { CliDescription, SessionHome, SessionRecipe, SessionSetup } from "../description.js";
import { apiName, mcpServersJson } from "../mcp-names.js";
import { hidesSessionFiles, homeOverride, keyOverride, leaveOut, listHiddenNames } from "../overrides.js";
import { findSessionFiles, listHistoryToRemove, listMissingPaths } from "../session-files.js";
import type { Variables } from "../settings.js";
import { readStreamJson } from "../stream-json/events.js";
import { asObject, pick, readUserJson, stringsOf } from "../user-files.js";
import {
  accessVariables,
  BEARER_VARIABLE,
  CLOUDS,
  KEYS,
  keyWasChosenForRun,
  pickFiledKeys,
  secretVariables,
  userAccess,
} from "./access.js";
import { caseArgs, caseFiles } from "./case-options.js";
import { withEffortCheck } from "./effort.js";
import { planHiding } from "./key.js";
import { CLAUDE_CODE_TOOLS } from "./tools.js";

/** Claude Code refuses to bypass permissions as root, so there each tool is allowed by name. */
const TOOLS = [
  "Agent Task Bash PowerShell Monitor Read Write Edit NotebookEdit Glob Grep LSP Skill ToolSearch WebFetch WebSearch",
  "TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop EnterWorktree ExitWorktree EnterPlanMode",
  "ExitPlanMode SendMessage Workflow ListMcpResourcesTool ReadMcpResourceTool",
  "CronCreate CronDelete CronList ListAgents ReportFindings ScheduleWakeup",
].flatMap((names) => names.split(" "));

/** For an llm judge. */
const QUESTION_FLAGS = ["--tools", "", "--disable-slash-commands"];

/** Of the user's settings.json, what it takes to reach their model. */
const MODEL_SETTINGS = /^(model|modelOverrides|effortLevel|apiKeyHelper|aws\w+|gcp\w+|forceLogin\w+|proxyAuthHelper)$/;
const MODEL_VARIABLES =
  /^(ANTHROPIC_|AWS_|CLOUD_ML_|VERTEX_|GOOGLE_|AZURE_|API_TIMEOUT|NODE_EXTRA_CA|(HTTPS?|NO)_PROXY$|CLAUDE_CODE_(USE_|SKIP_|CLIENT_|OAUTH_|API_KEY_|SUBAGENT_MODEL|MAX_OUTPUT|DISABLE_EXPERIMENTAL))/i;
/** Of the user's .claude.json, their login. */
const ACCOUNT = /^(oauthAccount|primaryApiKey|customApiKeyResponses)$/;
const LOGIN_FILE = ".credentials.json";

export const claudeCode: CliDescription = {
  name: "claude_code",
  aliases: ["claude-code"],
  commands: ["claude"],
  npmPackage: "@anthropic-ai/claude-code",
  protocol: "anthropic",
  skillDir: ".claude/skills",
  // In a git root, even an empty one, Claude Code runs git about ten times a session. `memoryAbove` keeps CLAUDE.md out.
  searchedNames: [".claude", ".agents", ".git", ".mcp.json"],
  attaches: ["image", "pdf", "text"],
  tools: CLAUDE_CODE_TOOLS,
  loadsPlugins: true,
  takesAgentOptions: true,
  projectFiles: [/(^|\/)(AGENTS|CLAUDE(\.local)?)\.md$/i, /^\.claude\//, /^\.mcp\.json$/],
  variablePrefixes: ["ANTHROPIC", "CLAUDE_CODE"],
  reportsCost: true,
  efforts: ["low", "medium", "high", "xhigh", "max"],
  kwargs: {},
  home: { dir: ".claude", variable: "CLAUDE_CONFIG_DIR" },
  keyVariables: KEYS,
  bearerVariable: BEARER_VARIABLE,
  baseUrlVariable: "ANTHROPIC_BASE_URL",
  loginVariables: [...CLOUDS, "CLAUDE_CODE_OAUTH_TOKEN"],
  secretVariables,
  shellMarks: ["CLAUDECODE", "CLAUDE_CODE_SESSION_ID"],
  shellVariables: { GIT_EDITOR: "true", COREPACK_ENABLE_AUTO_PIN: "0", NoDefaultCurrentDirectoryInExePath: "1" },
  withheldVariables: /^(OTEL_|AI_AGENT$)/,
  offline: {
    hide: /^(ANTHROPIC_|CLAUDE_CODE_(USE_|OAUTH_|API_KEY_))/,
    dialect: {
      call(step) {
        if (step.type === "skill") return { name: "Skill", input: { skill: step.name } };
        if (step.type === "shell") return { name: "Bash", input: { command: step.command, timeout: 600_000 } };
        return { name: `mcp__${apiName(step.server)}__${apiName(step.tool)}`, input: step.args };
      },
      output: (text) =>
        text
          .replace(/\s*<system-reminder>[\s\S]*<\/system-reminder>\s*$/, "")
          .replace(/^<tool_use_error>([\s\S]*)<\/tool_use_error>$/, "$1")
          .replace(/^\(\S+ completed with no output\)$|^Exit code \d+\n/, ""),
    },
  },
  judging: {
    images: true,
    vendor: "anthropic",
    aliases: /^(default|best|sonnet|opus|haiku|fable|opusplan)(\[\w+\])?$/,
  },
  userAccess,
  userSettings(userDir) {
    const user = readUserJson(join(userDir, "settings.json"));
    return { ...pick(user, MODEL_SETTINGS), env: pick(stringsOf(user.env), MODEL_VARIABLES) };
  },
  storedVariables: (userDir) =>
    stringsOf(pick(asObject(readUserJson(join(userDir, "settings.json")).env), MODEL_VARIABLES)),
  loginFile: ({ userHome, userDir }, { CLAUDE_SECURESTORAGE_CONFIG_DIR: storage }) =>
    join(storage === undefined ? userDir : storage || join(userHome, ".claude"), LOGIN_FILE),
  loginExpiry(login) {
    const { refreshToken, expiresAt } = asObject(login.claudeAiOauth);
    return refreshToken && typeof expiresAt === "number" ? expiresAt : undefined;
  },
  plan,
};

function plan(setup: SessionSetup): SessionRecipe {
  const { context, dir, settings, agentHome } = setup;
  const [settingsFile, mcpFile] = [join(dir, "settings.json"), join(dir, "mcp.json")];
  const inherited = agentHome === "inherited";
  const suiteDir = folderInWorkspace(setup);
  const config = inherited ? setup.userDir : (suiteDir ?? join(dir, "claude"));
  const home = inherited ? inheritedHome(setup) : sessionHome(setup, config);
  const access = accessVariables(setup);
  const filed = hidesSessionFiles(setup) ? pickFiledKeys(setup, access, config) : {};
  const sessionSettings = buildSettings(setup, { ...access, ...filed });
  const hidden = listHiddenNames(setup, stringsOf(sessionSettings.env));
  const hiding = planHiding(setup, hidden);
  const logs = inherited && !context.environment.cleanupSessions ? [] : listMissingPaths([logFolder(setup)]);
  const sessionFiles = (id: string | undefined): string[] => findSessionFiles(id, join(config, "projects"), true);
  const { question } = context;
  const allowed = context.agent?.allowedTools;
  const permissions =
    allowed || context.workspace.programs.uid === 0
      ? [
          "dontAsk",
          "--allowedTools",
          [...(allowed ?? TOOLS), ...context.mcp.map(({ name }) => `mcp__${apiName(name)}`)].join(","),
        ]
      : ["bypassPermissions"];
  return {
    login: showsLogin(setup) ? home.login : undefined,
    args: (resume, attached) => [
      ...(context.interactive ? [] : ["-p", "--output-format", "stream-json", "--verbose"]),
      ...["--permission-mode", ...permissions],
      ...["--settings", settingsFile, "--mcp-config", mcpFile],
      ...(inherited ? [] : ["--setting-sources", `${suiteDir ? "user," : ""}project,local`, "--strict-mcp-config"]),
      ...context.skills.flatMap((skill) => (skill.source.plugin ? ["--plugin-dir", skill.dir] : [])),
      ...caseArgs(setup, resume),
      ...(settings.model ? [`--model=${settings.model}`] : []),
      ...(resume ? ["--resume", resume] : []),
      // Only as JSON does stdin take images and documents.
      ...(question || attached.length > 0 ? ["--input-format", "stream-json"] : []),
      ...(question ? [...QUESTION_FLAGS, `--system-prompt=${question.system}`] : []),
    ],
    input(user, attached) {
      if (!question && attached.length === 0) return user;
      const content = question
        ? anthropicContent({ ...question, user })
        : [...listAnthropicBlocks(attached), { type: "text", text: user }];
      return `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`;
    },
    env: {
      // By default Claude Code retries ten times, which takes three minutes even for a wrong key.
      CLAUDE_CODE_MAX_RETRIES: context.workspace.env.CLAUDE_CODE_MAX_RETRIES ?? "4",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // A background command would bring a second result after the first.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      CLAUDE_CODE_TMPDIR: dir,
      // A scripted model calls a tool without searching for it first, and Claude Code would then add advice to its errors.
      ...(setup.offline && { ENABLE_TOOL_SEARCH: "false" }),
      // Set when Claude Code itself is running skill-up.
      CLAUDECODE: undefined,
      CLAUDE_CODE_ENTRYPOINT: undefined,
      ...home.env,
      ...hiding.env,
    },
    overrides: [
      ...home.overrides,
      keyOverride(setup, { ...access, ...leaveOut(Object.keys(filed)) }),
      ...hiding.overrides,
    ],
    files: {
      ...home.files,
      ...caseFiles(setup),
      [settingsFile]: JSON.stringify(sessionSettings),
      ...hiding.files,
      [mcpFile]: literal(mcpServersJson(hiding.servers)),
    },
    readTurn(turn, prompt) {
      const listLogs = (): string[] => sessionFiles(turn.sessionId);
      const reader = readStreamJson(turn, context, prompt, { reportsCost: true, loadsPlugins: true }, listLogs);
      return withEffortCheck(reader, turn, context.effort, listLogs);
    },
    sessionFiles,
    leftovers: (id) => [
      ...logs,
      // It may hold the key, and judges can read the folder.
      ...[settingsFile].filter(isRealPath),
      ...(inherited ? listHistoryToRemove(setup, "projects", id) : []),
    ],
  };
}

/** Claude Code would expand `${NAME}` once more, and put a secret in a server's arguments. A default of `$` keeps the text. */
function literal(json: string): string {
  return json.replace(/\$(?=\{)/g, (dollar) => `\${SKILL_UP_UNSET:-${dollar}}`);
}

/** Where Claude Code keeps the logs of a workspace's MCP servers, whatever its config folder. */
function logFolder({ context: { workspace }, home }: SessionSetup): string {
  const cache =
    process.platform === "darwin"
      ? join(home, "Library/Caches")
      : (workspace.env.XDG_CACHE_HOME ?? join(home, ".cache"));
  return join(cache, "claude-cli-nodejs", workspace.dir.replace(/[^A-Za-z0-9]/g, "-"));
}

/** A config folder that the suite names in the workspace is its own fixture, so it is used as it is. */
function folderInWorkspace({ context: { environment, workspace } }: SessionSetup): string | undefined {
  const named = environment.env.CLAUDE_CONFIG_DIR;
  return named && !isAbsolute(named) ? resolve(workspace.dir, named) : undefined;
}

/**
 * Claude Code renews a login that it finds, even when it uses a key. So with a key it is shown the login only where
 * it may need the tokens of MCP servers, which are in the same store.
 */
function showsLogin({ useLogin, settings, agentHome, context }: SessionSetup): boolean {
  if (!useLogin || !settings.apiKey) return useLogin;
  return (
    agentHome === "inherited" ||
    (context.workspace.runtime.showsHome && context.mcp.some(({ type }) => type === "http"))
  );
}

function inheritedHome({ dir, gateway }: SessionSetup): SessionHome {
  return { env: gateway ? { CLAUDE_SECURESTORAGE_CONFIG_DIR: dir } : {}, overrides: [], files: {}, login: {} };
}

/** A config folder of the session's own, so that the user's is neither read nor written, but for the login. */
function sessionHome(setup: SessionSetup, config: string): SessionHome {
  const { context, settings, home, userDir, useLogin, loginDir } = setup;
  const usesSuiteDir = folderInWorkspace(setup) !== undefined;
  // The path stays as the user wrote it, because Claude Code names its keychain entry after that text.
  const moved = [context.environment.env, settings.env]
    .map((env) => env.CLAUDE_CONFIG_DIR)
    .find((path) => path && resolve(path) === userDir);
  // Empty means the default store: the keychain entry, or the file in ~/.claude.
  const userStore =
    context.workspace.env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? (moved && !isAbsolute(moved) ? userDir : moved) ?? "";
  const store = context.workspace.runtime.showsHome ? userStore : loginDir;
  const variables = {
    env: { CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1" },
    overrides: [
      homeOverride(setup, {
        ...(!usesSuiteDir && { CLAUDE_CONFIG_DIR: config }),
        CLAUDE_SECURESTORAGE_CONFIG_DIR: showsLogin(setup) ? store : undefined,
      }),
    ],
  };
  if (!useLogin || usesSuiteDir) return { ...variables, files: {}, login: {} };
  const account = pick(readUserJson(join(moved ? userDir : home, ".claude.json")), ACCOUNT);
  return {
    ...variables,
    files: { [join(config, ".claude.json")]: JSON.stringify(account) },
    login: {},
  };
}

/** These outrank the user's and the project's settings, whose `env` would otherwise replace our variables. */
function buildSettings(
  { context, agentHome, userDir, useLogin, settings, gateway, proxies }: SessionSetup,
  access: Variables,
): Values {
  const stored = readUserJson(join(userDir, "settings.json"));
  const user = useLogin && agentHome === "isolated" ? stored : {};
  const alsoSetBySuite = Object.entries(context.environment.env).filter(
    ([name]) => name in asObject(stored.env) && !(gateway && claudeCode.offline?.hide.test(name)),
  );
  return {
    ...pick(user, MODEL_SETTINGS),
    ...(keyWasChosenForRun(settings) && { apiKeyHelper: "" }),
    ...(agentHome !== "inherited" && {
      disableBundledSkills: true,
      claudeMdExcludes: memoryAbove(context.workspace.paths.inside(context.workspace.dir)),
    }),
    env: {
      ...pick(stringsOf(user.env), MODEL_VARIABLES),
      ...proxies,
      ...Object.fromEntries(alsoSetBySuite),
      ...access,
      // The variable outranks the flag, so the flag would lose to one that the user has set.
      ...(context.effort && { CLAUDE_CODE_EFFORT_LEVEL: context.effort }),
    },
  };
}

/** Claude Code reads memory from every folder above the workspace, past any git root. */
function memoryAbove(dir: string): string[] {
  const parent = dirname(dir);
  if (parent === dir) return [];
  const files = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/**"];
  return [...files.map((file) => join(parent, file).replaceAll("\\", "/")), ...memoryAbove(parent)];
}
