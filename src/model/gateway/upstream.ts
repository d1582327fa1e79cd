/** A provider's API address and credentials. */
export interface Upstream {
  /** The base URL that replaces the gateway's `/v1`. */
  url: string;
  key: string;
  /** The headers that carry the key. */
  headers: Record<string, string>;
  /** For its proxy variables. */
  env: Record<string, string | undefined>;
  /** Set under network_policy, where the provider's own web tools are removed from requests. */
  closed?: boolean;
}

interface Access {
  baseUrl: string | undefined;
  key: string;
  /** Whether the user gave the key as a bearer token. */
  bearer: boolean;
}

type Api = (access: Access) => Pick<Upstream, "url" | "headers">;

const ANTHROPIC = "https://api.anthropic.com";

/** By the protocol that an engine speaks. */
export const UPSTREAMS: Record<"openai" | "gemini" | "anthropic", Api> & Record<string, Api> = {
  openai: ({ baseUrl = "https://api.openai.com/v1", key }) => ({
    url: baseUrl,
    headers: { authorization: `Bearer ${key}` },
  }),
  // Gemini's clients put the API's version in each path.
  gemini: ({ baseUrl = "https://generativelanguage.googleapis.com", key }) => ({
    url: baseUrl,
    headers: { "x-goog-api-key": key },
  }),
  anthropic: ({ baseUrl = ANTHROPIC, key, bearer }) => ({
    url: baseUrl.replace(/(\/v1)?\/*(?=\?|$)/, "/v1"),
    // Other gateways differ in the header that they read, so they get both. Anthropic's own API wants one.
    headers: {
      ...(!bearer && { "x-api-key": key }),
      ...((bearer || !baseUrl.startsWith(ANTHROPIC)) && { authorization: `Bearer ${key}` }),
    },
  }),
};
