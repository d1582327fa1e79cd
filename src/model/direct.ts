import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "undici";
import { messageOf } from "../errors/problems.js";
import { loadLibrary } from "../libraries/on-demand.js";
import { TrialError } from "../results/trial-error.js";
import { oneLine } from "../text/printable.js";
import { MAX_DELAY_MS } from "../time/deadline.js";
import { modelFailure } from "./failure.js";
import { proxyOptions } from "./proxy.js";
import { type Content, textOf } from "./wire.js";

interface DirectModel {
  protocol: "openai" | "anthropic";
  model: string;
  baseUrl: string;
  apiKey: string;
  /** For its proxy variables. */
  env: Record<string, string>;
}

interface ModelReply {
  text: string;
  /** The model that answered, by the provider's word. */
  model: string | undefined;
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

/** Tries of one question, when the fault may pass. */
const MAX_TRIES = 5;
const DROPPED = ["ECONNRESET", "EPIPE", "EAI_AGAIN", "UND_ERR_SOCKET", "UND_ERR_CONNECT_TIMEOUT"];

/** A reply, or why there is none. `waitSeconds` is the provider's Retry-After. */
type Answer = ModelReply | { failure: TrialError; mayPass: boolean; waitSeconds?: number };

export type AskModel = typeof askModel;

/** One question to a model, with no agent around it. A fault that may pass is waited out, until `signal` aborts. */
export async function askModel(
  model: DirectModel,
  system: string,
  user: string,
  signal: AbortSignal,
): Promise<ModelReply> {
  for (let tries = 1; ; tries++) {
    const response = await post(model, system, user, signal);
    if (!("failure" in response)) return response;
    if (!response.mayPass || tries === MAX_TRIES) throw response.failure;
    const ms = Math.min(1000 * (response.waitSeconds ?? 2 ** (tries - 1)), MAX_DELAY_MS);
    await sleep(ms, undefined, { signal }).catch(() => Promise.reject(response.failure));
  }
}

async function post(
  { protocol, model, baseUrl, apiKey, env }: DirectModel,
  system: string,
  user: string,
  signal: AbortSignal,
): Promise<Answer> {
  const { url, headers, body, text } = PROTOCOLS[protocol];
  const { EnvHttpProxyAgent, request } = loadLibrary<typeof import("undici")>("undici");
  let dispatcher: Dispatcher | undefined;
  try {
    dispatcher = new EnvHttpProxyAgent(proxyOptions(env));
    // It follows no redirect, which could take the key to another host.
    const response = await request(url(baseUrl.replace(/\/+$/, "")), {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "skill-up", ...headers(apiKey) },
      body: JSON.stringify({ model, ...body(system, user) }),
      dispatcher,
      signal,
    });
    const status = response.statusCode;
    if (status < 300) {
      const reply = (await response.body.json()) as { model?: string };
      return { text: text(reply as object), model: reply.model };
    }
    const said = (await response.body.text()).replaceAll(apiKey, "the key");
    const failure = modelFailure({ status, message: `HTTP ${status} from ${model}: ${said}` });
    const mayPass = status >= 500 || status === 408 || (failure.kind === "rate_limit" && !failure.limit.quota);
    const waitSeconds = Number(response.headers["retry-after"]);
    return { failure, mayPass, waitSeconds: waitSeconds >= 0 ? waitSeconds : undefined };
  } catch (error) {
    signal.throwIfAborted();
    const failure = new TrialError("provider", `the request to ${model} failed: ${oneLine(messageOf(error), 300)}`);
    return { failure, mayPass: DROPPED.includes((error as NodeJS.ErrnoException).code ?? "") };
  } finally {
    await dispatcher?.destroy();
  }
}
