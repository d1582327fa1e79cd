import { variablePrefix } from "../config/credentials.js";
import { UsageError } from "../errors/problems.js";
import { UPSTREAMS, type Upstream } from "../model/gateway/upstream.js";
import type { CliDescription } from "./description.js";
import { type EngineSettings, modelParts, wireProtocol } from "./settings.js";

/**
 * Where a gateway sends the CLI's requests. `credential` is what the CLI would use by itself, and `feature` what needs
 * the gateway. A login stays with the CLI that it was given to, so only a key will do.
 */
export function upstreamOf(
  cli: CliDescription,
  settings: EngineSettings,
  credential: string,
  feature: string,
): Upstream {
  const { provider, model } = cli.protocol === "either" ? modelParts(settings) : settings;
  const protocol = cli.protocol === "either" ? wireProtocol(cli, provider) : cli.protocol;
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
  if (!baseUrl && cli.protocol === "either" && provider !== protocol) {
    throw new UsageError(`${needs}, which must know the address of ${provider}. Set ${prefix}_BASE_URL.`);
  }
  if (baseUrl && !URL.canParse(baseUrl)) throw new UsageError(`${needs}, and the base URL is not a URL.`);
  return { ...api({ baseUrl, key, bearer: credential.endsWith("_AUTH_TOKEN") }), key, env };
}
