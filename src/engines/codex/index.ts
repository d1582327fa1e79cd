import { join, resolve } from "node:path";
import { stringify as toToml } from "smol-toml";
import { singleQuoted } from "../../base/shell/quote.js";
import type { Dialect } from "../../model/dictation.js";
import { findTraits } from "../../runtime/index.js";
import { EFFORTS } from "../../suite/effort.js";
import type { CliDescription, Kwarg, SessionRecipe, SessionSetup } from "../description.js";
import { apiName } from "../mcp-names.js";
import { homeOverride } from "../overrides.js";
import { findSessionFiles, listHistoryToRemove, writeImages } from "../session-files.js";
import { codexAccess, keyVariables, loginExpiry } from "./access.js";
import { readCodexTurn } from "./events.js";
import { homeFiles, isolatedHome, sessionName } from "./home.js";
import { openGitFolder, placeholderRemover } from "./placeholders.js";
import { buildProfile, instructionsFile, isOn, LOGIN_FILE, storesKey } from "./profile.js";
import { requireSandbox } from "./sandbox.js";
import { SessionLog } from "./session-log.js";
import { readModelSettings } from "./toml.js";
import { CODEX_TOOLS } from "./tools.js";

const SWITCH: Kwarg = { accepts: /^(true|false|1|0)$/i, expected: "true or false" };
const BYTES: Kwarg = { accepts: /^[1-9]\d*$/, expected: "a number of bytes" };
const LONGEST_WAIT_MS = 30_000;

const dialect: Dialect = {
  call(step, skillFile) {
    if (step.type === "call") {
      return { namespace: `mcp__${codexName(step.server)}`, name: codexName(step.tool), input: step.args };
    }
    // Codex has no skill tool: its model reads the file.
    const cmd = step.type === "shell" ? step.command : `cat ${singleQuoted(skillFile(step.name))}`;
    return { name: "exec_command", input: { cmd, yield_time_ms: LONGEST_WAIT_MS } };
  },
  output: (text) => text.replace(/^(?:Chunk ID|Wall time):[\s\S]*?^Output:\n?/m, ""),
  poll(text) {
    const id = /^Process running with session ID (\d+)$/m.exec(text.split(/^Output:/m)[0] ?? "")?.[1];
    return id ? { name: "write_stdin", input: { session_id: Number(id), yield_time_ms: LONGEST_WAIT_MS } } : undefined;
  },
};

export const codex: CliDescription = {
  name: "codex",
  aliases: [],
  commands: ["codex"],
  npmPackage: "@openai/codex",
  protocol: "openai",
  skillDir: ".codex/skills",
  attaches: ["image"],
  tools: CODEX_TOOLS,
  projectFiles: [/(^|\/)AGENTS(\.override)?\.md$/i, /^\.(agents|codex)\//],
  variablePrefixes: ["OPENAI", "CODEX"],
  reportsCost: false,
  efforts: EFFORTS,
  kwargs: {
    bypass_sandbox: SWITCH,
    skill_descriptions: SWITCH,
    max_jsonl_record_bytes: BYTES,
  },
  home: { dir: ".codex", variable: "CODEX_HOME" },
  keyVariables: ["CODEX_API_KEY", "OPENAI_API_KEY"],
  baseUrlVariable: "OPENAI_BASE_URL",
  loginVariables: [],
  usesKeyring: true,
  secretVariables: () => /^(OPENAI|CODEX)_/,
  shellMarks: ["CODEX_CI", "CODEX_THREAD_ID"],
  shellVariables: {
    LANG: "C.UTF-8",
    LC_ALL: "C.UTF-8",
    LC_CTYPE: "C.UTF-8",
    TERM: "dumb",
    NO_COLOR: "1",
    COLORTERM: "",
    PAGER: "cat",
    GIT_PAGER: "cat",
    GH_PAGER: "cat",
    CODEX_CI: "1",
  },
  offline: { dialect, hide: /^(OPENAI_|CODEX_(API_KEY|ACCESS_TOKEN))/ },
  triggerNote: (kwargs) =>
    isOn(kwargs.skill_descriptions)
      ? undefined
      : "Codex by default shows its model a skill's name but not its description, so the description is not " +
        "tested. To show it, pass --engine-kwarg skill_descriptions=true.",
  unusedMcpWarning: ({ baseUrl }) =>
    baseUrl &&
    "no MCP tool was called, and the model may have seen none: Codex sends them as a namespace, which some servers " +
      "drop, llama.cpp among them. With such a server, use another engine.",
  judging: { images: true, vendor: "openai", wire: "responses" },
  userAccess: codexAccess,
  userSettings: readModelSettings,
  loginExpiry,
  loginFile: ({ userDir }) => join(userDir, LOGIN_FILE),
  plan,
  async requireUsable(program, { kwargs, env }, environment) {
    if (!findTraits(environment).confinesCommands && !isOn(kwargs.bypass_sandbox)) await requireSandbox(program, env);
  },
  noise: /^(WARNING: proceeding, even though|warning: Untrusted project-local).*\n/gm,
};

function plan(setup: SessionSetup): SessionRecipe {
  const { context, settings, dir, userDir, agentHome } = setup;
  const inherited = agentHome === "inherited";
  const codexHome = inherited ? userDir : isolatedHome(setup);
  // Our settings go in a profile file over the user's config, which keeps their secrets out of the argument list.
  const profile = sessionName(dir);
  const profileFile = join(codexHome, `${profile}.config.toml`);
  const suiteHome = context.environment.env.CODEX_HOME;
  const homeAsWritten = suiteHome && resolve(context.workspace.dir, suiteHome) === codexHome ? suiteHome : codexHome;
  // Codex's sandbox cannot start inside ours.
  const bypass = context.workspace.runtime.confinesCommands || isOn(settings.kwargs.bypass_sandbox);
  const git = bypass || context.question ? undefined : openGitFolder(context.workspace);
  const sandboxFlags = bypass
    ? ["--dangerously-bypass-approvals-and-sandbox"]
    : ["--sandbox", "workspace-write", ...(git?.args ?? [])];
  const images = writeImages(setup).map((file) => `--image=${file}`);
  const [sessions, trace] = [join(codexHome, "sessions"), join(dir, "trace")];
  const log = new SessionLog({ sessions, trace, sandboxed: !bypass });
  const threads = (id: string | undefined): (string | undefined)[] => [id, ...log.subagents.keys()];
  return {
    args: (resume, attached) => [
      ...(context.interactive ? [] : ["exec", ...images, "--json", "--skip-git-repo-check"]),
      ...["--profile", profile],
      ...(context.question ? ["--sandbox", "read-only"] : sandboxFlags),
      ...(settings.model ? [`--model=${settings.model}`] : []),
      ...(resume ? ["resume", resume] : []),
      ...attached.map(({ file }) => `--image=${file}`),
      ...(context.interactive ? [] : ["-"]),
    ],
    env: {},
    overrides: [
      inherited
        ? { env: { CODEX_HOME: homeAsWritten }, reason: "it is made an absolute path" }
        : homeOverride(setup, { CODEX_HOME: codexHome }),
      { env: { CODEX_ROLLOUT_TRACE_ROOT: trace }, reason: "the transcript is read from Codex's trace" },
      ...keyVariables(setup),
    ],
    files: {
      [profileFile]: toToml(buildProfile(setup)),
      ...(context.question && { [instructionsFile(setup)]: context.question.system }),
      ...(!inherited && homeFiles(codexHome, setup)),
      ...(storesKey(setup) && {
        [join(codexHome, LOGIN_FILE)]: JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: settings.apiKey }),
      }),
    },
    login: settings.apiKey ? undefined : inherited ? {} : { path: join(codexHome, LOGIN_FILE), lock: "auth.lock" },
    writable: [codexHome],
    madeOutside: [inherited ? profileFile : codexHome],
    ...(!bypass && process.platform === "linux" && { tidy: placeholderRemover(context.workspace) }),
    readTurn: (turn, prompt) => readCodexTurn(turn, context, prompt, (printed) => log.retell(turn, printed)),
    sessionFiles: (id) => threads(id).flatMap((thread) => findSessionFiles(thread, sessions, true)),
    leftovers: (id) => [
      ...(git?.leftovers() ?? []),
      ...(inherited ? threads(id).flatMap((thread) => listHistoryToRemove(setup, "sessions", thread)) : []),
    ],
  };
}

function codexName(name: string): string {
  return apiName(name).replaceAll("-", "_");
}
