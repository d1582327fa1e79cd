import { dirname, join } from "node:path";
import type { Values } from "../../base/json/values.js";
import { listSecrets } from "../../base/secrets/redactor.js";
import type { McpConnection } from "../../mcp/types.js";
import { TrialError } from "../../store/results/trial-error.js";
import { listModalities, mentionFiles } from "../attachments.js";
import type { CliDescription, SessionRecipe, SessionSetup } from "../description.js";
import { apiName } from "../mcp-names.js";
import { homeOverride, keyOverride, listHiddenNames, withoutKeys } from "../overrides.js";
import { findSessionFiles, listHistoryToRemove } from "../session-files.js";
import { readStreamJson } from "../stream-json/events.js";
import {
  asObject,
  oauthCredsExpiry,
  pick,
  readUserDotenv,
  readUserJson,
  readUserText,
  stringsOf,
} from "../user-files.js";
import { findRetry, noteSwitch, takeFilterFailure } from "./session-log.js";
import { QWEN_CODE_TOOLS } from "./tools.js";

const LOGIN_FILE = "oauth_creds.json";

/** The tools that `--core-tools` leaves in place. */
const OTHER_TOOLS = [
  "agent,list_agents,send_message,task_stop,skill,tool_call,tool_search,get_goal,update_goal",
  "enter_worktree,exit_worktree,record_artifact,report_findings",
].join(",");
/** For an llm judge. Qwen Code has no flag for no tools, so a call to one that is left ends the session. */
const QUESTION_FLAGS = ["--core-tools=none", `--exclude-tools=${OTHER_TOOLS}`, "--max-tool-calls=0"];

export const QWEN_STREAM = { reportsCost: false, inputHasCache: true, tokensAddUp: true, idPerBlock: true };

const MODEL_SETTINGS = /^(\$version|model|modelProviders|env|proxy|codingPlan)$/;

export const qwenCode: CliDescription = {
  name: "qwen_code",
  aliases: ["qwen-code", "qwen"],
  commands: ["qwen"],
  npmPackage: "@qwen-code/qwen-code",
  protocol: "openai",
  skillDir: ".qwen/skills",
  attaches: ["image", "pdf", "text"],
  tools: QWEN_CODE_TOOLS,
  projectFiles: [/(^|\/)(AGENTS|QWEN)\.md$/i, /^\.(agents|qwen)\//],
  variablePrefixes: ["ANTHROPIC", "GEMINI", "OPENAI", "QWEN"],
  reportsCost: false,
  efforts: ["low", "medium", "high", "xhigh", "max"],
  kwargs: {},
  home: { dir: ".qwen", variable: "QWEN_HOME" },
  keyVariables: ["OPENAI_API_KEY"],
  baseUrlVariable: "OPENAI_BASE_URL",
  loginVariables: [],
  // With a key it is told to speak to OpenAI's API, and is given that key.
  secretVariables: ({ apiKey }) =>
    apiKey ? /^QWEN_/ : /^(QWEN|DASHSCOPE|BAILIAN|OPENAI|ANTHROPIC|GEMINI)_|^GOOGLE_API_KEY$/,
  preludeVariable: "BASH_ENV",
  shellVariables: { PAGER: "cat", GIT_PAGER: "cat" },
  withheldVariables: /^TERM$/,
  offline: {
    hide: /^(OPENAI|ANTHROPIC|GEMINI|DASHSCOPE|BAILIAN)_|^QWEN_(OAUTH|MODEL)/,
    dialect: {
      silence: "(no answer)",
      call(step) {
        if (step.type === "skill") return { name: "skill", input: { skill: step.name } };
        if (step.type === "call")
          return { name: `mcp__${apiName(step.server)}__${apiName(step.tool)}`, input: step.args };
        return { name: "run_shell_command", input: { command: step.command, is_background: false, timeout: 600_000 } };
      },
      output: (text) =>
        /^Command: [\s\S]*?\nOutput: (?:\(empty\)|([\s\S]*))\nError: /.exec(text)?.slice(1).join("") ?? text,
    },
  },
  userAccess: (_, userDir) => ({
    credential: undefined,
    secrets: [
      readUserDotenv(join(userDir, ".env")),
      stringsOf(readUserJson(join(userDir, "settings.json")).env),
    ].flatMap(listSecrets),
  }),
  userSettings: (userDir) => [
    pick(readUserJson(join(userDir, "settings.json")), MODEL_SETTINGS),
    readUserDotenv(join(userDir, ".env")),
  ],
  loginFile: ({ userDir }) => join(userDir, LOGIN_FILE),
  loginExpiry: oauthCredsExpiry,
  judging: { images: false },
  plan,
};

function plan(setup: SessionSetup): SessionRecipe {
  const { context, settings, dir, userDir, agentHome, useLogin, offline } = setup;
  const [mcpFile, sessionHome] = [join(dir, "mcp.json"), join(dir, "qwen")];
  const inherited = agentHome === "inherited";
  if (inherited && context.effort)
    throw new TrialError("setup", "qwen_code takes an effort only from its settings file. Use agent_home: isolated");
  if (inherited && listModalities(context).length > 0)
    throw new TrialError(
      "setup",
      "qwen_code may drop an attached image or PDF under agent_home: inherited. Use isolated",
    );
  const model = settings.model ?? (offline ? "scripted" : undefined);
  const access = {
    ...(settings.apiKey && { OPENAI_API_KEY: settings.apiKey }),
    ...(settings.baseUrl && { OPENAI_BASE_URL: settings.baseUrl }),
  };
  const servers = withoutKeys(context.mcp, listHiddenNames(setup, access));
  const requestLog = join(dir, "requests");
  const sessionFiles = (id: string | undefined): string[] =>
    findSessionFiles(id, join(inherited ? userDir : sessionHome, "projects"), true);
  return {
    args: (resume, attached) => [
      ...(context.interactive
        ? []
        : ["--output-format", "stream-json", "--openai-logging", `--openai-logging-dir=${requestLog}`]),
      ...["--approval-mode", "yolo", "--mcp-config", mcpFile],
      ...(settings.apiKey ? ["--auth-type", "openai"] : []),
      ...(model ? [`--model=${model}`] : []),
      ...attached.map(({ file }) => `--include-directories=${dirname(file)}`),
      ...(resume ? ["--resume", resume] : []),
      ...(context.question ? [...QUESTION_FLAGS, `--system-prompt=${context.question.system}`] : []),
    ],
    input: mentionFiles,
    env: {
      QWEN_CODE_SUPPRESS_YOLO_WARNING: "1",
      QWEN_USAGE_STATISTICS_ENABLED: "false",
      QWEN_DISABLE_AUTO_TITLE: "1",
    },
    overrides: [
      homeOverride(setup, inherited ? {} : { QWEN_HOME: sessionHome, QWEN_RUNTIME_DIR: undefined }),
      keyOverride(setup, access),
    ],
    files: {
      [mcpFile]: JSON.stringify({
        mcpServers: Object.fromEntries(servers.map((server) => [server.name, describeServer(server)])),
      }),
      ...(!inherited && { [join(sessionHome, "settings.json")]: JSON.stringify(buildSettings(setup)) }),
      ...(!inherited && useLogin && { [join(sessionHome, ".env")]: readUserText(join(userDir, ".env")) }),
    },
    login: settings.apiKey ? undefined : inherited ? {} : { path: join(sessionHome, LOGIN_FILE), replacesLinks: true },
    readTurn: (turn, prompt) => ({
      ...readStreamJson(turn, context, prompt, QWEN_STREAM),
      findRetry: () => findRetry(sessionFiles(turn.sessionId), turn),
      finish() {
        turn.loggedFailure = takeFilterFailure(requestLog, turn);
        return noteSwitch(sessionFiles(turn.sessionId), turn);
      },
    }),
    sessionFiles,
    leftovers: (id) => (inherited ? listHistoryToRemove(setup, "projects", id) : []),
  };
}

function buildSettings({ context, userDir, useLogin }: SessionSetup): Values {
  const user = useLogin ? readUserJson(join(userDir, "settings.json")) : {};
  const model = asObject(user.model);
  const kinds = listModalities(context);
  const addModalities = (config: Values): Values => {
    const modalities = { ...asObject(config.modalities), ...Object.fromEntries(kinds.map((kind) => [kind, true])) };
    return kinds.length > 0 ? { ...config, modalities } : config;
  };
  // A model that is listed under a provider has no settings but its own.
  const listed = Object.entries(asObject(user.modelProviders)).flatMap(([name, models]) =>
    Array.isArray(models) && kinds.length > 0
      ? [
          [
            name,
            models
              .map(asObject)
              .map((each) => ({ ...each, generationConfig: addModalities(asObject(each.generationConfig)) })),
          ],
        ]
      : [],
  );
  return {
    ...pick(user, MODEL_SETTINGS),
    ...(listed.length > 0 && { modelProviders: { ...asObject(user.modelProviders), ...Object.fromEntries(listed) } }),
    // Its API client retries without a trace. Qwen Code's own retries remain, and those are logged.
    model: {
      ...model,
      ...(context.effort && { reasoningEffort: context.effort }),
      generationConfig: addModalities({ maxRetries: 0, ...asObject(model.generationConfig) }),
    },
    security: pick(asObject(user.security), /^auth$/),
    general: { enableAutoUpdate: false },
    // These would call the model again after the answer.
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
    // QWEN_HOME does not move ~/.agents/skills.
    skills: { disabledLevels: ["user", "bundled"] },
  };
}

function describeServer(server: McpConnection): Values {
  return server.type === "http"
    ? { httpUrl: server.url, headers: server.headers }
    : { command: server.command, args: server.args, env: server.env };
}
