import { isAbsolute } from "node:path";
import { isSecretName } from "../base/secrets/names.js";
import { MIN_SECRET_LENGTH } from "../base/secrets/redactor.js";
import { holdsHeaders, isWithheld } from "../base/secrets/values.js";
import type { McpConnection } from "../mcp/types.js";
import type { Override, Variables } from "../play/workspace/variables.js";
import { describeCredential } from "../suite/config/credentials.js";
import type { CliDescription, SessionSetup } from "./description.js";
import type { EngineSettings } from "./settings.js";

const PROXY = /^(?:https?|all|wss?)_proxy$/i;
const OFFLINE_REASON = "--offline sends the CLI to a scripted model, and nowhere else";
const GATEWAY_REASON = "the gateway holds the model's address and key, and the CLI gets only its token";
/** Matches the CLI's variables that could bypass the gateway. Its other variables only choose or tune a model. */
const ACCESS_VARIABLE = /KEY|TOKEN$|AUTH|_USE_|_URL$/;

/** The variables that lead a CLI to the run's model. */
export function keyOverride({ offline, settings }: SessionSetup, env: Variables): Override {
  const reason = `the run's own settings choose the model's address and key (the key: ${describeCredential(settings.credential)})`;
  return { env, reason: offline ? OFFLINE_REASON : reason };
}

/** The variables that give a CLI folders of the session's own. */
export function homeOverride({ agentHome, context }: SessionSetup, env: Variables): Override {
  const remedy = context.workspace.runtime.showsHome
    ? "agent_home: inherited would use yours"
    : "a sandbox hides yours";
  return { env, reason: `with agent_home: ${agentHome} the CLI gets a folder of its own, and ${remedy}` };
}

/** A warning for each of the suite's variables that the CLI itself replaces. */
export function replacedInShell(cli: CliDescription, suite: Variables): string[] {
  return Object.entries(suite).flatMap(([name, given]) => {
    if (cli.withheldVariables?.test(name))
      return `environment.env.${name} is replaced or removed: ${cli.name} does not pass it on to its commands`;
    const value = cli.shellVariables?.[name] ?? given;
    return value === given
      ? []
      : `environment.env.${name} is replaced: ${cli.name} sets it to "${value}" for its commands`;
  });
}

/**
 * The changes to the workspace's variables that all CLIs share. `key` is the provider's key, not the gateway's token.
 */
export function sharedVariables(
  cli: CliDescription,
  setup: SessionSetup,
  key = "",
): { env: Variables; overrides: Override[] } {
  const { context, agentHome, home, offline, gateway } = setup;
  const { env } = context.workspace;
  const names = Object.keys(env);
  const without = (hidden: (name: string) => boolean | undefined): Variables => leaveOut(names.filter(hidden));
  // curl and Python take `*` for every host only when it stands alone.
  const withLoopback = (hosts: string | undefined): string =>
    hosts === "*" ? hosts : [...new Set([...(hosts ? hosts.split(",") : []), "127.0.0.1"])].join(",");
  const { no_proxy: lower, NO_PROXY: upper } = env;
  const bypassesGateway = (name: string): boolean | undefined =>
    (ACCESS_VARIABLE.test(name) && cli.offline?.hide.test(name)) ||
    (key.length >= MIN_SECRET_LENGTH && env[name]?.trim() === key);
  const temporary = agentHome === "temporary";
  return {
    env: {
      ...(context.workspace.runtime.hasOwnSystem && !gateway && pickOwnSettings(cli, setup.settings.env)),
      ...without((name) => temporary && /^XDG_\w+_HOME$/.test(name)),
    },
    overrides: [
      { env: without((name) => gateway && bypassesGateway(name)), reason: GATEWAY_REASON },
      { env: without((name) => offline && (PROXY.test(name) || cli.offline?.hide.test(name))), reason: OFFLINE_REASON },
      {
        env:
          gateway || names.some((name) => PROXY.test(name))
            ? {
                NO_PROXY: withLoopback(context.environment.env.NO_PROXY ?? lower ?? upper),
                no_proxy: withLoopback(lower ?? upper),
              }
            : {},
        reason: "127.0.0.1 is added to it, because mocks listen there and no proxy can reach them",
      },
      homeOverride(setup, temporary ? { HOME: home, USERPROFILE: home } : {}),
    ],
  };
}

/** The host's variables that tune the CLI, such as ANTHROPIC_MODEL. One that names a path means nothing in an image. */
function pickOwnSettings({ variablePrefixes }: CliDescription, host: Variables): Variables {
  const isOwn = (name: string): boolean => variablePrefixes.some((prefix) => name.startsWith(`${prefix}_`));
  return Object.fromEntries(
    Object.entries(host).filter(([name, value = ""]) => isOwn(name) && !isSecretName(name) && !isAbsolute(value)),
  );
}

/**
 * The host's secret variables with which the CLI reaches its model: those that its description lists, and those that
 * the user's model settings name, as Codex's `env_key` does. No other program of a trial gets them.
 */
export function pickOwnSecrets(cli: CliDescription, settings: EngineSettings, userSettings: unknown): Variables {
  const written = JSON.stringify(userSettings ?? null, (_, value) => (typeof value === "bigint" ? 0 : value));
  const named = new Set(written.match(/\b[A-Z_][A-Z0-9_]*\b/g));
  const listed = cli.secretVariables(settings, written);
  return Object.fromEntries(
    Object.entries(settings.env).filter(
      ([name, value]) => isWithheld(name, value) && (listed.test(name) || named.has(name)),
    ),
  );
}

/** The host's lists of headers that a trial inherits masked. A CLI sends them to its model, through a gateway too. */
export function pickHeaders(host: Variables, inherited: Variables): Variables {
  return Object.fromEntries(
    Object.entries(host).filter(([name, value]) => holdsHeaders(name) && name in inherited && isWithheld(name, value)),
  );
}

/**
 * The secret variables that the CLI is given and its commands must not be. `added` is what the CLI's recipe gives it.
 * A variable that the suite sets or passes is meant for the commands.
 */
export function listHiddenNames({ ownSecrets, context }: SessionSetup, added: Variables): string[] {
  const { env } = context.workspace;
  const isMeant = (name: string, value: string | undefined): boolean =>
    name in env && (isSecretName(name) || env[name] === value || name in context.environment.env);
  return Object.entries({ ...ownSecrets, ...added })
    .filter(([name, value]) => isWithheld(name, value) && /^\w+$/.test(name) && !isMeant(name, value))
    .map(([name]) => name);
}

/**
 * Whether a key is safer in a file of the session than in a variable. Only the sandbox keeps that file out of the home
 * and `/tmp`, where a plain search would print it.
 */
export function hidesSessionFiles({ context }: Pick<SessionSetup, "context">): boolean {
  return context.environment.type === "sandbox";
}

export function leaveOut(names: string[]): Variables {
  return Object.fromEntries(names.map((name) => [name, undefined]));
}

/** A server must keep the variables that its config names. */
export function isNamedByServer(name: string, servers: McpConnection[]): boolean {
  return servers.some((server) => server.type !== "http" && server.env[name]);
}

/** For a CLI that gives all its variables to its stdio servers. A server's config cannot unset one, but can empty it. */
export function withoutKeys(servers: McpConnection[], hidden: string[]): McpConnection[] {
  const emptied = Object.fromEntries(hidden.map((name) => [name, ""]));
  return servers.map((server) => (server.type === "http" ? server : { ...server, env: { ...emptied, ...server.env } }));
}
