import { existsSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import type { Values } from "../../base/json/values.js";
import type { McpConnection } from "../../mcp/types.js";
import type { SessionSetup } from "../description.js";
import { hidesSessionFiles, listHiddenNames } from "../overrides.js";
import type { EngineSettings } from "../settings.js";
import type { SessionContext } from "../types.js";
import { asObject, readUserDotenv } from "../user-files.js";
import { readModelSettings, readSettings } from "./toml.js";

export const KEY_VARIABLE = "SKILL_UP_MODEL_KEY";
/** Codex prefers these to a stored key. */
export const LOGIN_VARIABLES = ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN"];
export const LOGIN_FILE = "auth.json";

/** The features that give the model a tool. */
const TOOL_FEATURES = "shell_tool unified_exec view_image multi_agent goals sleep_tool image_generation tool_suggest";

/** Codex retries a request in silence, and a stream with an event. With none of the first, every retry is reported. */
const REPORTED_RETRIES = { request_max_retries: 0 };

/** The settings that a session lays over the user's config.toml. */
export function buildProfile(setup: SessionSetup): Values {
  const { context, settings, agentHome, home, gateway } = setup;
  const isolated = agentHome !== "inherited";
  // Codex adds its own tools to PATH.
  const { PATH, ...mockEnv } = context.mockEnv ?? {};
  const profile = {
    approval_policy: "never",
    ...(context.effort && { model_reasoning_effort: context.effort }),
    // A login shell's profile would replace the PATH that the user or the suite set.
    allow_login_shell: false,
    shell_environment_policy: {
      exclude: excludedVariables(setup),
      // The user's shell_environment_policy may drop the variables that the mocks need.
      ...(context.mockEnv && { set: mockEnv }),
    },
    check_for_update_on_startup: false,
    ...buildProvider(setup),
    // Codex deletes the user's stored login when a key conflicts with its settings. An ephemeral store prevents that.
    ...(settings.apiKey && { cli_auth_credentials_store: storesKey(setup) ? "file" : "ephemeral" }),
    analytics: { enabled: false },
    feedback: { enabled: false },
    sandbox_workspace_write: { network_access: true },
    features: {
      // With this on, Codex takes two seconds longer to exit.
      mcp_connection_sharing: false,
      // With this on, Codex retries a refused connection for ever.
      unbounded_connection_retries: false,
      ...(isOn(settings.kwargs.skill_descriptions) && { omit_skill_descriptions: false }),
      // A snapshot of the user's shell would bring the excluded variables back.
      shell_snapshot: false,
      ...((isolated || gateway) && { plugins: false, apps: false }),
    },
    ...(isolated && {
      skills: {
        bundled: { enabled: false },
        config: globalSkills(home).map((path) => ({ path, enabled: false })),
      },
    }),
    mcp_servers: Object.fromEntries(context.mcp.map((server) => [server.name, describeServer(server, context)])),
  };
  if (!context.question) return profile;
  return {
    ...profile,
    model_instructions_file: instructionsFile(setup),
    include_permissions_instructions: false,
    include_environment_context: false,
    web_search: "disabled",
    tools: { experimental_request_user_input: { enabled: false } },
    features: { ...profile.features, ...Object.fromEntries(TOOL_FEATURES.split(" ").map((name) => [name, false])) },
  };
}

/** The profile's list replaces the user's, so it includes theirs. */
function excludedVariables(setup: SessionSetup): unknown[] {
  const { agentHome, userDir, useLogin } = setup;
  const policy = agentHome === "inherited" ? asObject(readSettings(userDir).shell_environment_policy) : {};
  const dotenv = useLogin ? readUserDotenv(join(userDir, ".env")) : {};
  return [policy.exclude ?? [], listHiddenNames(setup, { ...dotenv, [KEY_VARIABLE]: "", CODEX_API_KEY: "" })].flat();
}

/** Holds an llm judge's system prompt. */
export function instructionsFile({ dir }: SessionSetup): string {
  return join(dir, "instructions.md");
}

/** The skills in `~/.agents/skills`, which Codex loads whatever CODEX_HOME is. */
function globalSkills(home: string): string[] {
  return globSync("**/SKILL.md", {
    cwd: join(home, ".agents/skills"),
    absolute: true,
    deep: 6,
    ignore: "**/node_modules",
  });
}

function buildProvider({ settings, useLogin, userDir, offline, context }: SessionSetup): Values {
  const { apiKey, baseUrl, provider, credential } = settings;
  if (!baseUrl)
    return choosesOpenAi({ provider, credential })
      ? { model_provider: "openai" }
      : userProvider(useLogin ? readModelSettings(userDir) : {});
  // The user's login is sent only to OpenAI. With no login and no key, requests go without credentials.
  const signsIn = !apiKey && useLogin && (provider ?? "openai") === "openai" && existsSync(join(userDir, LOGIN_FILE));
  // Code mode's web search, as with Codex's own provider at any address.
  const searches = (provider ?? "openai") === "openai" && !offline && !context.environment.networkPolicy;
  return {
    model_provider: "skill_up",
    model_providers: {
      skill_up: {
        name: provider ?? "skill-up",
        base_url: baseUrl,
        wire_api: "responses",
        ...(apiKey &&
          (hidesSessionFiles({ context }) ? { experimental_bearer_token: apiKey } : { env_key: KEY_VARIABLE })),
        ...(signsIn && { requires_openai_auth: true }),
        ...(searches && { supports_standalone_web_search: true }),
        ...REPORTED_RETRIES,
        stream_max_retries: 2,
      },
    },
  };
}

/** Codex refuses settings for a built-in provider, so only one that the user defined gets any. */
function userProvider({ model_provider: name, model_providers: providers }: Values): Values {
  const provider = asObject(providers)[String(name)];
  const isUnset = provider !== undefined && asObject(provider).request_max_retries === undefined;
  return isUnset ? { model_providers: { [String(name)]: REPORTED_RETRIES } } : {};
}

/**
 * Whether the key for OpenAI goes in the session's own login file, as `codex login --with-api-key` would put it, so that
 * no hook or list of processes shows it. The user's own provider needs it in a variable.
 */
export function storesKey({ settings, useLogin, userDir, context }: SessionSetup): boolean {
  const { model_provider: provider = "openai" } = useLogin ? readModelSettings(userDir) : {};
  return (
    Boolean(settings.apiKey && !settings.baseUrl) &&
    hidesSessionFiles({ context }) &&
    (provider === "openai" || choosesOpenAi(settings)) &&
    !LOGIN_VARIABLES.some((name) => name in context.workspace.env)
  );
}

/** A key that is merely in the environment does not overrule the provider in the user's config. */
export function choosesOpenAi({ provider, credential }: Pick<EngineSettings, "provider" | "credential">): boolean {
  return credential.kind === "flag" || (provider === "openai" && credential.kind !== "login");
}

function describeServer(server: McpConnection, { workspace }: SessionContext): Values {
  // Without `required`, Codex waits a second for the server and then silently goes on without it.
  const common = { required: true, default_tools_approval_mode: "approve" };
  if (server.type === "http") return { ...common, url: server.url, http_headers: server.headers };
  // Codex passes a server only the variables in `env_vars`. Pass all, as other CLIs do, including the attempt's marker.
  return {
    ...common,
    command: server.command,
    args: server.args,
    env: server.env,
    env_vars: Object.keys(workspace.env),
  };
}

export function isOn(value: string | undefined): boolean {
  return /^(true|1)$/i.test(value ?? "");
}
