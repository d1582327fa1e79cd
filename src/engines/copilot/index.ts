import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Values } from "../../base/json/values.js";
import type { McpConnection } from "../../mcp/types.js";
import { EFFORTS } from "../../suite/effort.js";
import type { CliDescription, SessionRecipe, SessionSetup } from "../description.js";
import { withLiteralDollars } from "../mcp-names.js";
import { homeOverride, keyOverride, listHiddenNames } from "../overrides.js";
import { listHistoryToRemove } from "../session-files.js";
import type { Variables } from "../settings.js";
import { bundledSkillsToHide } from "../skill-header.js";
import { pick, readUserJson, secretsWithin, stringsOf } from "../user-files.js";
import { API_KEY, accessVariables, accessWarnings, BASE_URL, providerType, providerUrl } from "./access.js";
import { readCopilotTurn } from "./events.js";
import { COPILOT_TOOLS } from "./tools.js";
import { openUsageLog } from "./usage.js";

const MODEL_SETTINGS = /^(model|effortLevel|reasoningEffort|contextTier|autoTier)$/;
/** The login's keys in config.json. The token itself is there only if no keychain holds it. */
const LOGIN_SETTINGS = /logged_?in_?users?$|^(auth|copilot)_?tokens$/i;
const BUNDLED_SKILLS = ["customize-cloud-agent", "github-pr-media"];

export const copilot: CliDescription = {
  name: "copilot",
  aliases: ["copilot_cli", "copilot-cli"],
  commands: ["copilot"],
  npmPackage: "@github/copilot",
  protocol: "both",
  speaks: providerType,
  skillDir: ".agents/skills",
  // It sends a PDF only on some APIs, and on the others just names it.
  attaches: ["image"],
  tools: COPILOT_TOOLS,
  projectFiles: [
    /(^|\/)(AGENTS|CLAUDE|GEMINI)\.md$/i,
    /^\.(agents|claude|copilot)\/|^\.mcp\.json$/,
    /(^|\/)\.github\/(copilot-instructions\.md$|(mcp|lsp)\.json$|(agents|copilot|extensions|hooks|instructions|skills)\/)/,
  ],
  variablePrefixes: ["COPILOT"],
  // Copilot bills in requests and credits, not dollars.
  reportsCost: false,
  efforts: EFFORTS,
  kwargs: {},
  lateUsage: "exit",
  home: { dir: ".copilot", variable: "COPILOT_HOME" },
  keyVariables: [API_KEY],
  baseUrlVariable: BASE_URL,
  loginVariables: ["COPILOT_PROVIDER_BEARER_TOKEN", "COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"],
  usesKeyring: true,
  secretVariables: (settings) => (providerUrl(settings) ? /^COPILOT_/ : /^COPILOT_|^(GH|GITHUB)_TOKEN$/),
  shellVariables: {
    FORCE_COLOR: "false",
    GIT_ASKPASS: "",
    SSH_ASKPASS: "",
    GIT_TERMINAL_PROMPT: "0",
    GIT_OPTIONAL_LOCKS: "0",
    GCM_INTERACTIVE: "Never",
  },
  withheldVariables: /^(OTEL_|NODE_ENV$)/,
  offline: {
    hide: /^(OPENAI|ANTHROPIC)_|^COPILOT_(PROVIDER|MODEL|GITHUB_TOKEN)/,
    dialect: {
      silence: "(no answer)",
      call(step) {
        if (step.type === "skill") return { name: "skill", input: { skill: step.name } };
        if (step.type === "call")
          return { name: `${step.server}-${step.tool}`.replace(/[^\w-]/g, "-"), input: step.args };
        const name = process.platform === "win32" ? "powershell" : "bash";
        return { name, input: { command: step.command, description: "Reference step", initial_wait: 600 } };
      },
      output: (text) => text.replace(/<shellId: \S+ completed with exit code \d+>$/, ""),
    },
  },
  userAccess(settings, userDir) {
    const login = readLogin(userDir);
    const needsNoKey = settings.baseUrl && !settings.apiKey && !settings.env.COPILOT_PROVIDER_BEARER_TOKEN;
    return {
      credential: needsNoKey
        ? { kind: "other", description: "none from skill-up (a provider of your own)" }
        : undefined,
      secrets: [...secretsWithin(login), ...Object.values(stringsOf(login.copilotTokens ?? login.copilot_tokens))],
      ignoresKey: !providerUrl(settings),
    };
  },
  userSettings,
  judging: { images: false },
  warnings: accessWarnings,
  plan,
};

/** The id is in Copilot's system prompt. So sessions that have the same paths, each in a home of its own, share one. */
const SHARED_SESSION_ID = randomUUID();

function plan(setup: SessionSetup): SessionRecipe {
  const { context, settings, dir, userDir, agentHome, useLogin, offline } = setup;
  const [mcpFile, sessionHome] = [join(dir, "mcp.json"), join(dir, "copilot")];
  const { question } = context;
  const inherited = agentHome === "inherited";
  const model = offline ? "scripted" : settings.model;
  // Copilot names its session only in its last event, which a turn that is cut short never prints.
  const sessionId = context.workspace.runtime.showsHome ? randomUUID() : SHARED_SESSION_ID;
  const log = join(inherited ? userDir : sessionHome, "session-state", sessionId, "events.jsonl");
  const servers = Object.fromEntries(context.mcp.map((server) => [server.name, describeServer(server)]));
  const access = accessVariables(setup);
  const hidden = listHiddenNames(setup, access);
  const emitUsage = openUsageLog(log);
  const sessionSettings = {
    ...(useLogin && userSettings(userDir)),
    disabledSkills: bundledSkillsToHide(BUNDLED_SKILLS, context),
  };
  return {
    args: (resume, attached) => [
      ...(setup.context.interactive ? [] : ["--output-format", "json", "--no-ask-user"]),
      ...["--allow-all", "--no-auto-update", "--disable-client-telemetry"],
      ...["--no-remote-export", "--additional-mcp-config", `@${mcpFile}`],
      ...(hidden.length > 0 ? [`--secret-env-vars=${hidden.join(",")}`] : []),
      // GitHub's own server would act on the user's account.
      ...(inherited ? [] : ["--disable-builtin-mcps"]),
      ...(question ? ["--available-tools=none", "--no-custom-instructions"] : []),
      ...(model ? [`--model=${model}`] : []),
      ...(context.effort ? [`--reasoning-effort=${context.effort}`] : []),
      ...attached.map(({ file }) => `--attachment=${file}`),
      resume ? `--resume=${resume}` : `--session-id=${sessionId}`,
    ],
    // Copilot's system prompt cannot be replaced, so a judge's goes before the question.
    input: (prompt) => (question ? `${question.system}\n\n${prompt}` : prompt),
    env: {
      // Makes Copilot trust the workspace, so that its hooks and servers load as they would for the user.
      COPILOT_ALLOW_ALL: "true",
      ...(!inherited && {
        ...cacheVariables(setup),
        COPILOT_SKILLS_DIRS: undefined,
        COPILOT_CUSTOM_INSTRUCTIONS_DIRS: undefined,
      }),
    },
    overrides: [homeOverride(setup, inherited ? {} : { COPILOT_HOME: sessionHome }), keyOverride(setup, access)],
    files: {
      [mcpFile]: withLiteralDollars(JSON.stringify({ mcpServers: servers })),
      ...(!inherited && {
        [join(sessionHome, "settings.json")]: JSON.stringify(sessionSettings),
        [join(sessionHome, "config.json")]: JSON.stringify(
          useLogin && !providerUrl(settings) ? readLogin(userDir) : {},
        ),
      }),
    },
    readTurn: (turn, prompt) => ({
      ...readCopilotTurn(turn, context, prompt, Boolean(providerUrl(settings))),
      finish: () => emitUsage(turn),
    }),
    sessionFiles: () => [log],
    leftovers: () => (inherited ? listHistoryToRemove(setup, "session-state", sessionId) : []),
  };
}

/** Copilot unpacks 235 MB into its cache, so sessions share the user's. In a sandbox they cannot write to that one. */
function cacheVariables({ dir, context, settings: { env } }: SessionSetup): Variables {
  const sessionCache = join(dir, "cache");
  const home = env.HOME ?? homedir();
  const xdgCache = env.XDG_CACHE_HOME || join(home, ".cache");
  const byPlatform: Variables = { darwin: join(home, "Library/Caches"), win32: env.LOCALAPPDATA };
  const shared =
    env.COPILOT_PKG_CACHE_HOME || env.COPILOT_CACHE_HOME || join(byPlatform[process.platform] ?? xdgCache, "copilot");
  return {
    COPILOT_CACHE_HOME: sessionCache,
    COPILOT_PKG_CACHE_HOME: context.workspace.runtime.showsHome ? shared : sessionCache,
  };
}

function describeServer({ name: _, ...server }: McpConnection): Values {
  return { ...server, tools: ["*"] };
}

function readLogin(userDir: string): Values {
  return pick(readUserJson(join(userDir, "config.json")), LOGIN_SETTINGS);
}

function userSettings(userDir: string): Values {
  return pick(readUserJson(join(userDir, "settings.json")), MODEL_SETTINGS);
}
