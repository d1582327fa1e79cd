import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../base/errors/problems.js";
import { type Access, type Api, isApi, type MissingAccess, resolveAccess, type Upstream } from "../model/access.js";
import { findTraits } from "../runtime/index.js";
import { type Credential, describeCredential, isVariable, variablePrefix } from "../suite/config/credentials.js";
import type { Environment } from "../suite/types.js";
import type { CliDescription } from "./description.js";
import { type EngineSettings, findModel, type Variables, wireProtocol } from "./settings.js";

/** A CLI as one run starts it. */
interface CliUse {
  cli: CliDescription;
  settings: EngineSettings;
  /** What the CLI signs in with, which may outrank the key in `settings`. */
  credential: Credential;
  userSettings?: unknown;
}

/** Matches a user setting that changes the address or the headers of the CLI's requests. */
const CUSTOM_ROUTE = /base_?url|custom_headers|http_headers/i;

/** The API that a CLI speaks in this run. */
export function findApi(cli: CliDescription, settings: EngineSettings): string {
  if (cli.speaks) return cli.speaks(settings);
  return cli.protocol === "either" ? wireProtocol(cli, findModel(cli, settings).provider) : cli.protocol;
}

/** Where the gateway sends the CLI's requests, for the option `feature`. A CLI's login is never passed on. */
export function requireUpstream(use: CliUse, feature: string): Upstream {
  const { cli, settings, credential } = use;
  const { provider, model } = findModel(cli, settings);
  const api = findApi(cli, settings);
  const needs = `${feature} sends ${cli.name}'s model requests through skill-up's gateway`;
  if (!isApi(api) || !cli.offline)
    throw new UsageError(
      `${feature} cannot run ${cli.name}, whose model cannot be replaced.`,
      "Choose another --engine.",
    );
  if (cli.protocol === "either" && !(provider && model)) {
    throw new UsageError(`${needs}, which must know the provider.`, "Name one, as in --model anthropic/NAME.");
  }
  // A CLI with one API calls that API's vendor, whatever provider is named.
  const access = resolveForCli(use, api, api === cli.protocol ? api : provider);
  if (!("lacks" in access)) {
    if (!URL.canParse(access.url))
      throw new UsageError(
        `${needs}, and the base URL is not a URL.`,
        'Correct the base URL, then check it with "skill-up doctor".',
      );
    return { ...access, env: settings.env };
  }
  const prefix = variablePrefix(provider ?? api);
  if (access.lacks === "address") {
    const variable = provider ? `${prefix}_BASE_URL` : cli.baseUrlVariable;
    throw new UsageError(`${needs}, which must know the address of ${provider ?? "the provider"}.`, `Set ${variable}.`);
  }
  const variable = (!provider && cli.keyVariables?.[0]) || `${prefix}_API_KEY`;
  const remedy = `${settings.apiKey ? "" : `set ${variable}, or `}pass --api-key`;
  throw new UsageError(
    `${needs}, and ${describeCredential(credential)} cannot go through it.`,
    `Give a key: ${remedy}.`,
  );
}

/**
 * How to reach a CLI's model without the CLI. Undefined unless the key and the address are both certain: a key must
 * never go to a vendor when the CLI would have sent it to a gateway.
 */
export function findDirectAccess(use: CliUse): Access | undefined {
  const { cli, settings, userSettings = {} } = use;
  const api = findApi(cli, settings);
  if (cli.speaks || (api !== "anthropic" && api !== "openai")) return undefined;
  if (api === "anthropic" && settings.env.ANTHROPIC_CUSTOM_HEADERS) return undefined;
  const written = JSON.stringify(userSettings, (_, value) => (typeof value === "bigint" ? 0 : value));
  const provider = CUSTOM_ROUTE.test(written) ? undefined : (findModel(cli, settings).provider ?? cli.judging?.vendor);
  const access = resolveForCli(use, api, provider);
  return "lacks" in access ? undefined : { ...access, wire: cli.judging?.wire ?? access.wire };
}

/** For a CLI that was given no key, and could not sign in. A hidden login is named only where the user may have one. */
export function explainNoLogin(cli: CliDescription, environment: Environment, host: Variables): string {
  const token = cli.loginVariables.find((name) => /(?<!BEARER)_TOKEN$/.test(name));
  const variables = [cli.keyVariables?.[0] ?? [], token ?? []].flat().join(" or ") || "the provider's key variable";
  const advice = `${cli.name} was given no key, and has no login that works. Set ${variables}, or start "${cli.commands[0]}" and sign in`;
  const hasGh =
    cli.loginVariables.includes("GH_TOKEN") && existsSync(join(host.HOME ?? homedir(), ".config/gh/hosts.yml"));
  // A keyring answers on the session bus.
  const hidden = hasGh ? "gh's login" : cli.usesKeyring && host.DBUS_SESSION_BUS_ADDRESS && "your keyring";
  if (!hidden || findTraits(environment).showsHome) return advice;
  return `${advice}. The sandbox hides ${hidden}: if you are signed in there, run unconfined with --runtime none`;
}

function resolveForCli({ cli, settings, credential }: CliUse, api: Api, provider?: string): Access | MissingAccess {
  return resolveAccess({
    api,
    provider,
    apiKey: isDeepStrictEqual(credential, settings.credential) ? settings.apiKey : undefined,
    baseUrl: settings.baseUrl,
    bearer: isVariable(credential, cli.bearerVariable),
  });
}
