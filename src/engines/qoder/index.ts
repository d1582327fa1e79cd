import { join } from "node:path";
import { CLAUDE_CODE_TOOLS } from "../claude-code/tools.js";
import type { CliDescription, SessionRecipe, SessionSetup } from "../description.js";
import { mcpServersJson } from "../mcp-names.js";
import { homeOverride, listHiddenNames, withoutKeys } from "../overrides.js";
import { findSessionFiles, listHistoryToRemove } from "../session-files.js";
import { readStreamJson } from "../stream-json/events.js";

const shared = {
  name: "qodercli",
  aliases: ["qoder", "qoder-cli"],
  protocol: "qoder",
  skillDir: ".qoder/skills",
  attaches: [],
  tools: CLAUDE_CODE_TOOLS,
  projectFiles: [/(^|\/)AGENTS\.md$/i, /^\.qoder\//, /^\.mcp\.json$/],
  variablePrefixes: ["QODER"],
  secretVariables: () => /^QODER(CN)?_/,
  preludeVariable: "QODER_ENV_FILE",
  // Qoder bills in credits, so it reports no cost in dollars.
  reportsCost: false,
  efforts: ["low", "medium", "high", "xhigh", "max"],
  kwargs: { edition: { accepts: /^(global|cn)$/, expected: "global or cn" } },
  warnings: ({ apiKey, baseUrl }) =>
    apiKey || baseUrl ? ["qodercli takes no API key or base URL: it uses its login or a personal access token"] : [],
  judging: { images: false },
} satisfies Partial<CliDescription>;

const china: CliDescription = {
  ...shared,
  commands: ["qodercn", "qoderclicn"],
  npmPackage: "@qodercn-ai/qoderclicn",
  home: { dir: ".qoder-cn", variable: "QODERCN_CONFIG_DIR" },
  loginVariables: ["QODERCN_PERSONAL_ACCESS_TOKEN", "QODER_CN_ACCESS_TOKEN"],
  plan(setup) {
    const { env, ...rest } = plan(setup, "QODERCN");
    const { QODERCN_PERSONAL_ACCESS_TOKEN: token, QODER_CN_ACCESS_TOKEN: alias } = {
      ...setup.ownSecrets,
      ...setup.context.workspace.env,
    };
    return { ...rest, env: { ...env, QODERCN_PERSONAL_ACCESS_TOKEN: token || alias } };
  },
};

export const qoder: CliDescription = {
  ...shared,
  commands: ["qodercli"],
  npmPackage: "@qoder-ai/qodercli",
  home: { dir: ".qoder", variable: "QODER_CONFIG_DIR" },
  loginVariables: ["QODER_PERSONAL_ACCESS_TOKEN"],
  edition: (kwargs) => (kwargs.edition === "cn" ? china : qoder),
  plan: (setup) => plan(setup, "QODER"),
};

function plan(setup: SessionSetup, prefix: string): SessionRecipe {
  const { context, settings, dir, userDir, agentHome, useLogin } = setup;
  const mcpFile = join(dir, "mcp.json");
  const inherited = agentHome === "inherited";
  // The login is in the user's folder, so a session gets a new one only if the login is not allowed or is hidden.
  const sessionHome = !useLogin || !context.workspace.runtime.showsHome ? join(dir, "qoder") : undefined;
  const login = join(userDir, ".auth");
  return {
    args: (resume) => [
      ...(context.interactive ? [] : ["--print", "--output-format", "stream-json"]),
      ...["--permission-mode", "bypass_permissions"],
      ...["--mcp-config", mcpFile],
      ...(inherited ? [] : ["--setting-sources", "project", "--strict-mcp-config"]),
      ...(settings.model ? [`--model=${settings.model}`] : []),
      ...(context.effort ? ["--reasoning-effort", context.effort] : []),
      ...(resume ? ["--resume", resume] : []),
      ...(context.question ? ["--tools", "", `--system-prompt=${context.question.system}`] : []),
    ],
    env: {
      [`${prefix}_EXPOSE_TOKEN_USAGE`]: "true",
      // Set when Qoder itself is running skill-up.
      [`${prefix}_AGENT_SDK_ENTRYPOINT`]: undefined,
    },
    overrides: sessionHome ? [homeOverride(setup, { [`${prefix}_CONFIG_DIR`]: sessionHome })] : [],
    files: { [mcpFile]: mcpServersJson(withoutKeys(context.mcp, listHiddenNames(setup, {}))) },
    ...(sessionHome && useLogin && { links: { [join(sessionHome, ".auth")]: login }, writable: [login] }),
    readTurn: (turn, prompt) => readStreamJson(turn, context, prompt, { reportsCost: false }),
    sessionFiles: (id) => findSessionFiles(id, join(sessionHome ?? userDir, "projects"), true),
    leftovers: (id) => listHistoryToRemove(setup, "projects", id),
  };
}
