import { join } from "node:path";
import { listSecrets } from "../../base/secrets/redactor.js";
import { VENDOR_URLS } from "../../model/access.js";
import { type Credential, isVariable } from "../../suite/config/credentials.js";
import type { Environment } from "../../suite/types.js";
import type { SessionSetup, UserAccess } from "../description.js";
import type { EngineSettings, Variables } from "../settings.js";
import { asObject, readUserJson, stringsOf } from "../user-files.js";

export const BEARER_VARIABLE = "ANTHROPIC_AUTH_TOKEN";
export const KEYS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
const ACCESS = /^ANTHROPIC_(API_KEY|AUTH_TOKEN|BASE_URL)$/i;
export const CLOUDS = ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"];
const CLOUD_VARIABLES = {
  AWS_: /CLAUDE_CODE_USE_(BEDROCK|MANTLE|\w*AWS)/,
  GOOGLE_APPLICATION_: /CLAUDE_CODE_USE_(VERTEX|\w*GOOGLE)/,
  AZURE_: /CLAUDE_CODE_USE_FOUNDRY/,
};

/** A cloud's keys only if that cloud serves the model. */
export function secretVariables({ env }: EngineSettings, userSettings: string): RegExp {
  const switchedOn = Object.keys(env).filter((name) => !/^(0|false)?$/.test(env[name] ?? ""));
  const clouds = Object.entries(CLOUD_VARIABLES).filter(([, choice]) => choice.test(switchedOn + userSettings));
  return new RegExp(
    `^(${["ANTHROPIC_", "CLAUDE_CODE_(OAUTH|API_KEY|CLIENT|SKIP)_", ...clouds.map(([prefix]) => prefix)].join("|")})`,
  );
}

export function accessVariables({ settings, offline, context, ownSecrets }: SessionSetup): Variables {
  const { apiKey, baseUrl, credential } = settings;
  const env = { ...ownSecrets, ...context.workspace.env };
  const address = baseUrl ? { ANTHROPIC_BASE_URL: baseUrl } : {};
  if (!apiKey || isVariable(credential, BEARER_VARIABLE)) return address;
  // Gateways differ in the header that they read, so they get both. Anthropic's own API wants one.
  const token = baseUrl && !baseUrl.startsWith(VENDOR_URLS.anthropic) ? apiKey : "";
  if (!keyWasChosenForRun(settings))
    return {
      ...address,
      ...(token && { ANTHROPIC_AUTH_TOKEN: env.ANTHROPIC_AUTH_TOKEN || env.ANTHROPIC_API_KEY || token }),
    };
  const unset = [...CLOUDS, ...(offline ? ["ANTHROPIC_CUSTOM_HEADERS", "HTTP_PROXY", "HTTPS_PROXY"] : [])];
  return {
    ...Object.fromEntries(unset.map((name) => [name, ""])),
    ...address,
    ANTHROPIC_API_KEY: apiKey,
    ANTHROPIC_AUTH_TOKEN: token,
  };
}

/**
 * The keys that go in the session's settings alone, so that no list of processes shows them. Those settings outrank the
 * user's and the project's, so a key stays a variable where one of them may choose another key or address.
 */
export function pickFiledKeys(
  { ownSecrets, context: { workspace }, userDir }: SessionSetup,
  access: Variables,
  config: string,
): Variables {
  const project = join(workspace.dir, ".claude");
  const files = [
    ...[userDir, config, project].map((folder) => join(folder, "settings.json")),
    join(project, "settings.local.json"),
  ];
  const hasRival =
    workspace.existing ||
    files.some((file) => Object.keys(asObject(readUserJson(file).env)).some((name) => ACCESS.test(name)));
  const keys = { ...(!hasRival && ownSecrets), ...access };
  return Object.fromEntries(
    KEYS.flatMap((name) => (keys[name] && !(name in workspace.env) ? [[name, keys[name]]] : [])),
  );
}

/** A key in one of Claude Code's own variables competes with its other logins as usual. Any other key must win. */
export function keyWasChosenForRun({ apiKey, credential }: EngineSettings): boolean {
  return apiKey !== undefined && !isVariable(credential, ...KEYS);
}

export function userAccess(settings: EngineSettings, userDir: string, environment: Environment): UserAccess {
  const user = readUserJson(join(userDir, "settings.json"));
  const stored = stringsOf(user.env);
  // In the order in which Claude Code prefers them.
  const name = [...CLOUDS, ...KEYS.toReversed()].find(
    (variable) => !/^(0|false)?$/.test(environment.env[variable] ?? stored[variable] ?? settings.env[variable] ?? ""),
  );
  const inSettings = (key: string): Credential => ({ kind: "other", description: `${key} in Claude Code's settings` });
  const helper = user.apiKeyHelper ? inSettings("apiKeyHelper") : undefined;
  const variable: Credential | undefined = name ? { kind: "variable", name } : undefined;
  const source = name && name in stored && !(name in environment.env) ? inSettings(name) : variable;
  return { credential: keyWasChosenForRun(settings) ? undefined : (source ?? helper), secrets: listSecrets(stored) };
}
