import { join } from "node:path";
import { UsageError } from "../../base/errors/problems.js";
import type { Values } from "../../base/json/values.js";
import { listSecrets } from "../../base/secrets/redactor.js";
import type { Override } from "../../play/workspace/variables.js";
import { findTraits } from "../../runtime/index.js";
import { describeCredential } from "../../suite/config/credentials.js";
import type { Environment } from "../../suite/types.js";
import type { SessionSetup, UserAccess } from "../description.js";
import { hidesSessionFiles, keyOverride, leaveOut } from "../overrides.js";
import type { EngineSettings } from "../settings.js";
import { asObject, parseObject, readUserDotenv } from "../user-files.js";
import { choosesOpenAi, KEY_VARIABLE, LOGIN_VARIABLES, storesKey } from "./profile.js";
import { readModelSettings, readSettings } from "./toml.js";

const CHATGPT_ONLY = 'Codex\'s config.toml has forced_login_method = "chatgpt", and a key would make Codex log you out';
const SHELL_POLICY =
  "environment.env may be replaced or removed: Codex applies the shell_environment_policy of your config.toml to its " +
  "commands. agent_home: isolated leaves that out";
/** How long Codex keeps a token that has no expiry before renewing it. */
const TOKEN_LIFE_MS = 8 * 86_400_000;

export function codexAccess(settings: EngineSettings, userDir: string, environment: Environment): UserAccess {
  const { apiKey, baseUrl, credential } = settings;
  const config = readModelSettings(userDir);
  const { model_provider: chosen = "openai" } = config;
  const usesUserProvider = chosen !== "openai" && !baseUrl && !choosesOpenAi(settings);
  const ignoresKey = config.forced_login_method === "chatgpt" && apiKey !== undefined && !baseUrl;
  if (ignoresKey && credential.kind === "flag") {
    throw new UsageError(`--api-key cannot be used: ${CHATGPT_ONLY}.`, "Leave it out, or set agent_home: temporary.");
  }
  const dotenvFile = join(userDir, ".env");
  const dotenv = readUserDotenv(dotenvFile);
  const loadsUserFiles = environment.agentHome === "inherited" && findTraits(environment).showsHome;
  const atRisk = Object.keys(loadsUserFiles ? environment.env : {});
  const replaced = atRisk.filter((name) => name in dotenv);
  const hasPolicy = atRisk.length > 0 && "shell_environment_policy" in readSettings(userDir);
  const providerTokens = Object.values(asObject(config.model_providers)).map((provider) =>
    String(asObject(provider).experimental_bearer_token ?? ""),
  );
  return {
    credential: usesUserProvider
      ? { kind: "other", description: `the provider "${chosen}" in Codex's config.toml` }
      : undefined,
    secrets: [...listSecrets(dotenv), ...providerTokens],
    ignoresKey,
    warnings: [
      ...(ignoresKey && !usesUserProvider
        ? [`the key from ${describeCredential(credential)} is not used: ${CHATGPT_ONLY}`]
        : []),
      ...replaced.map((name) => `environment.env.${name} is replaced: Codex loads it from ${dotenvFile}`),
      ...(hasPolicy ? [SHELL_POLICY] : []),
    ],
  };
}

export function keyVariables(setup: SessionSetup): Override[] {
  const { apiKey, baseUrl } = setup.settings;
  const chatGptOnly = setup.useLogin && readModelSettings(setup.userDir).forced_login_method === "chatgpt";
  const isInFile = apiKey && (baseUrl ? hidesSessionFiles(setup) : storesKey(setup));
  const variables = apiKey ? { [baseUrl ? KEY_VARIABLE : "CODEX_API_KEY"]: apiKey } : {};
  const unneeded = [...LOGIN_VARIABLES, "OPENAI_API_KEY"].filter((name) => !(name in setup.context.workspace.env));
  return [
    keyOverride(setup, isInFile ? leaveOut(unneeded) : variables),
    { env: chatGptOnly ? { CODEX_API_KEY: undefined } : {}, reason: CHATGPT_ONLY },
  ];
}

export function loginExpiry(login: Values): number | undefined {
  const { access_token: accessToken, refresh_token: refreshToken } = asObject(login.tokens);
  if (!refreshToken) return undefined;
  const { exp } = parseObject(Buffer.from(String(accessToken).split(".")[1] ?? "", "base64url").toString());
  return typeof exp === "number" ? exp * 1000 : Date.parse(String(login.last_refresh)) + TOKEN_LIFE_MS || undefined;
}
