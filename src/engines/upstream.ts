import { variablePrefix } from "../config/credentials.js";
import { UsageError } from "../errors/problems.js";
import { UPSTREAMS, type Upstream } from "../model/gateway/upstream.js";
import type { CliDescription } from "./description.js";
import { type EngineSettings, modelParts, wireProtocol } from "./settings.js";

/**
 * Where the gateway sends the CLI's requests. `credential` names what the CLI would use by itself, and `feature` names
 * the option that needs the gateway. It needs an API key: a CLI's login is never passed on.
 */
export function upstreamOf(
  cli: CliDescription,
  settings: EngineSettings,
  credential: string,
  feature: string,
): Upstream {
  const { provider, model } = cli.protocol === "either" ? modelParts(settings) : settings;
  const protocol = apiOf(cli, settings);
  const api = UPSTREAMS[protocol];
  const needs = `${feature} sends ${cli.name}'s model requests through skill-up's gateway`;
  if (!api || !cli.offline) throw new UsageError(`${feature} cannot run ${cli.name}, whose model cannot be replaced.`);
  if (cli.protocol === "either" && !(provider && model)) {
    throw new UsageError(`${needs}, which must know the provider. Name one, as in --model anthropic/NAME.`);
  }
  const prefix = variablePrefix(provider ?? protocol);
  const { apiKey: key, baseUrl, env } = settings;
  if (!key || credential !== settings.credential) {
    const variable = provider ? `${prefix}_API_KEY` : (cli.keyVariables?.[0] ?? `${prefix}_API_KEY`);
    throw new UsageError(
      `${needs}, and ${credential} cannot go through it. Give a key: ${key ? "" : `set ${variable}, or `}pass --api-key.`,
    );
  }
  if (!baseUrl && ["either", "both"].includes(cli.protocol) && provider !== protocol) {
    const variable = provider ? `${prefix}_BASE_URL` : cli.baseUrlVariable;
    throw new UsageError(`${needs}, which must know the address of ${provider ?? "the provider"}. Set ${variable}.`);
  }
  if (baseUrl && !URL.canParse(baseUrl)) throw new UsageError(`${needs}, and the base URL is not a URL.`);
  return { ...api({ baseUrl, key, bearer: credential.endsWith("_AUTH_TOKEN") }), key, env };
}

/** The API that a CLI speaks in this run. */
export function apiOf(cli: CliDescription, settings: EngineSettings): string {
  if (cli.speaks) return cli.speaks(settings);
  return cli.protocol === "either" ? wireProtocol(cli, modelParts(settings).provider) : cli.protocol;
}
