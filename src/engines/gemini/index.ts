import { dirname, join } from "node:path";
import { listSecrets } from "../../base/secrets/redactor.js";
import { mentionFiles } from "../attachments.js";
import type { CliDescription, SessionRecipe, SessionSetup } from "../description.js";
import { keyOverride } from "../overrides.js";
import { oauthCredsExpiry } from "../user-files.js";
import { readGeminiTurn } from "./events.js";
import { accessVariables, LOGIN_FILE, planHome, userSettings, userVariables } from "./home.js";
import { listLogs, openSessionLogs } from "./session-log.js";
import { telemetryVariables } from "./telemetry.js";
import { commandOutput, GEMINI_TOOLS, geminiMcpName, unwrapResult } from "./tools.js";

export const geminiCli: CliDescription = {
  name: "gemini_cli",
  aliases: ["gemini-cli", "gemini"],
  commands: ["gemini"],
  npmPackage: "@google/gemini-cli",
  protocol: "gemini",
  skillDir: ".agents/skills",
  // When it is not interactive, Gemini CLI passes over an image or PDF that a prompt mentions, and says nothing.
  attaches: ["text"],
  tools: GEMINI_TOOLS,
  projectFiles: [/(^|\/)GEMINI\.md$/i, /^\.(agents|gemini)\//, /^\.(env|geminiignore)$/],
  variablePrefixes: ["GEMINI", "GOOGLE"],
  reportsCost: false,
  efforts: ["minimal", "low", "medium", "high"],
  kwargs: {},
  // The variable names the folder above .gemini.
  home: { dir: "", variable: "GEMINI_CLI_HOME" },
  keyVariables: ["GEMINI_API_KEY"],
  baseUrlVariable: "GOOGLE_GEMINI_BASE_URL",
  loginVariables: ["GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"],
  usesKeyring: true,
  secretVariables: () => /^GEMINI_|^GOOGLE_(API_KEY|APPLICATION_|CLOUD_)/,
  preludeVariable: "BASH_ENV",
  shellVariables: {
    TERM: "xterm-256color",
    PAGER: "cat",
    GIT_PAGER: "cat",
    GIT_ASKPASS: "",
    SSH_ASKPASS: "",
    GIT_TERMINAL_PROMPT: "0",
    GH_PROMPT_DISABLED: "1",
    GCM_INTERACTIVE: "never",
    DISPLAY: "",
    DBUS_SESSION_BUS_ADDRESS: "",
  },
  offline: {
    hide: /^GEMINI_(API_|MODEL|BASE_URL)|^GOOGLE_(API_KEY|GENAI_|GEMINI_|VERTEX_)/,
    dialect: {
      silence: "(no answer)",
      call(step) {
        if (step.type === "skill") return { name: "activate_skill", input: { name: step.name } };
        if (step.type === "call") return { name: geminiMcpName(step.server, step.tool), input: step.args };
        return { name: "run_shell_command", input: { command: step.command } };
      },
      output: (text) => commandOutput(unwrapResult(text))?.output ?? unwrapResult(text),
    },
  },
  userAccess: (_, userDir) => ({ credential: undefined, secrets: listSecrets(userVariables(userDir)) }),
  userSettings: (userDir) => [userSettings(userDir), userVariables(userDir)],
  loginFile: ({ userDir }) => join(userDir, LOGIN_FILE),
  loginExpiry: oauthCredsExpiry,
  judging: { images: false, aliases: /^(auto.*|pro|flash(-lite)?)$/ },
  plan,
  noise: /^(YOLO mode is enabled|Warning: (256-color|True color|Basic terminal)).*\n?/gm,
};

function plan(setup: SessionSetup): SessionRecipe {
  const { context, settings, dir, offline } = setup;
  const [sessionHome, debugLog] = [join(dir, "gemini"), join(dir, "debug.log")];
  const model = offline ? "scripted" : settings.model;
  const home = planHome(setup, sessionHome);
  const retell = openSessionLogs(sessionHome, context);
  const telemetry = join(dir, "telemetry.json");
  const systemFile = join(dir, "system.md");
  return {
    ...home,
    files: { ...home.files, ...(context.question && { [systemFile]: context.question.system }) },
    args: (resume, attached) => [
      ...(setup.context.interactive ? [] : ["--output-format", "stream-json"]),
      ...["--approval-mode", "yolo"],
      ...(model ? [`--model=${model}`] : []),
      ...attached.map(({ file }) => `--include-directories=${dirname(file)}`),
      ...(resume ? [`--resume=${resume}`] : []),
    ],
    input: mentionFiles,
    env: {
      ...home.env,
      ...(!context.interactive && telemetryVariables(telemetry)),
      ...(context.question && { GEMINI_SYSTEM_MD: systemFile }),
      // Without it Gemini CLI loads no skill of the workspace.
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // Gemini CLI would otherwise restart itself, only to raise its heap limit.
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
    overrides: [
      {
        env: { GEMINI_CLI_HOME: sessionHome, GEMINI_DEBUG_LOG_FILE: debugLog },
        reason:
          "Gemini CLI takes the run's MCP servers only from a home of its own, and names a dead one only in its log",
      },
      keyOverride(setup, accessVariables(setup)),
    ],
    readTurn: (turn) => readGeminiTurn(turn, context, { debugLog, telemetry }, retell),
    sessionFiles: () => listLogs(sessionHome),
  };
}
