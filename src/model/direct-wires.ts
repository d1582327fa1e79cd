import type { Usage } from "../results/types.js";
import { anthropicContent, dataUrl, type Question } from "./question.js";
import { type Content, textOf, type Wire } from "./wire.js";

/** The fields that skill-up reads from a reply on any wire. */
export interface WireReply {
  model?: string;
  content?: Content;
  choices?: { message?: { content?: Content } }[];
  output?: { type?: string; content?: Content }[];
  usage?: Record<string, unknown> | null;
}

interface DirectWire {
  path: string;
  headers?: Record<string, string>;
  body(question: Question): object;
  text(reply: WireReply): string;
}

/** Gemini's API is reached only through its CLI. */
export type DirectWireName = Exclude<Wire, "gemini">;

export const DIRECT_WIRES: Record<DirectWireName, DirectWire> = {
  chat: {
    path: "/chat/completions",
    body({ system, user, images = [] }) {
      const parts = images.map((image) => ({ type: "image_url", image_url: { url: dataUrl(image) } }));
      const content = parts.length > 0 ? [...parts, { type: "text", text: user }] : user;
      return {
        messages: [
          { role: "system", content: system },
          { role: "user", content },
        ],
      };
    },
    text: (reply) => textOf(reply.choices?.[0]?.message?.content),
  },
  responses: {
    path: "/responses",
    body({ system, user, images = [] }) {
      const parts = images.map((image) => ({ type: "input_image", image_url: dataUrl(image) }));
      const content = [...parts, { type: "input_text", text: user }];
      return { instructions: system, store: false, input: [{ type: "message", role: "user", content }] };
    },
    text: (reply) => textOf(reply.output?.findLast(({ type }) => type === "message")?.content),
  },
  messages: {
    path: "/messages",
    headers: { "anthropic-version": "2023-06-01" },
    body: (question) => ({
      system: question.system,
      max_tokens: 4096,
      messages: [{ role: "user", content: anthropicContent(question) }],
    }),
    text: (reply) => textOf(reply.content),
  },
};

/** Anthropic counts cached input apart from the rest. Only gateways such as OpenRouter state a cost. */
export function usageOf({ usage }: WireReply): Usage {
  const figure = (key: string): number | undefined => {
    const value = usage?.[key];
    return typeof value === "number" && value >= 0 ? value : undefined;
  };
  const cached = (figure("cache_read_input_tokens") ?? 0) + (figure("cache_creation_input_tokens") ?? 0);
  return {
    input_tokens: figure("prompt_tokens") ?? (figure("input_tokens") ?? 0) + cached,
    output_tokens: figure("completion_tokens") ?? figure("output_tokens") ?? 0,
    cost_usd: figure("cost"),
  };
}
