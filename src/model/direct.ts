import { messageOf } from "../errors/problems.js";
import { TrialError } from "../results/trial-error.js";
import { oneLine } from "../text/printable.js";
import { modelFailure } from "./failure.js";
import { type Content, textOf } from "./wire.js";

interface DirectModel {
  protocol: "openai" | "anthropic";
  model: string;
  baseUrl: string;
  apiKey: string;
}

interface Protocol {
  url(base: string): string;
  headers(key: string): Record<string, string>;
  body(system: string, user: string): object;
  text(reply: { content?: Content; choices?: { message?: { content?: Content } }[] }): string;
}

const PROTOCOLS: Record<DirectModel["protocol"], Protocol> = {
  openai: {
    url: (base) => `${base}/chat/completions`,
    headers: (key) => ({ authorization: `Bearer ${key}` }),
    body: (system, user) => ({
      messages: [
        { role: "system", content: system },
        { role: "user", content: user },
      ],
    }),
    text: (reply) => textOf(reply.choices?.[0]?.message?.content),
  },
  anthropic: {
    url: (base) => `${base.replace(/\/v1$/, "")}/v1/messages`,
    headers: (key) => ({ "x-api-key": key, "anthropic-version": "2023-06-01" }),
    body: (system, user) => ({ system, max_tokens: 4096, messages: [{ role: "user", content: user }] }),
    text: (reply) => textOf(reply.content),
  },
};

/** One question to a model, with no agent around it. */
export async function askModel(
  { protocol, model, baseUrl, apiKey }: DirectModel,
  system: string,
  user: string,
  signal: AbortSignal,
): Promise<string> {
  const { url, headers, body, text } = PROTOCOLS[protocol];
  try {
    const response = await fetch(url(baseUrl.replace(/\/+$/, "")), {
      method: "POST",
      headers: { "content-type": "application/json", ...headers(apiKey) },
      body: JSON.stringify({ model, ...body(system, user) }),
      // The key must not follow a redirect to another host.
      redirect: "error",
      signal,
    });
    if (response.ok) return text((await response.json()) as object);
    const said = (await response.text()).replaceAll(apiKey, "the key");
    throw modelFailure({ status: response.status, message: `HTTP ${response.status} from ${model}: ${said}` });
  } catch (error) {
    if (error instanceof TrialError) throw error;
    throw new TrialError(
      "provider",
      `the request to ${model} failed: ${oneLine(messageOf((error as Error).cause ?? error), 300)}`,
    );
  }
}
