/** The APIs that agent CLIs speak, as far as a scripted model needs them. */
export type Wire = "messages" | "responses" | "chat" | "gemini";

export interface ModelCall {
  name: string;
  input: Record<string, unknown>;
  /** On the Responses API, where an MCP server's tools are grouped. */
  namespace?: string;
}

export type ModelAnswer = ({ text: string } | { call: ModelCall & { id: string } }) & {
  usage?: { input: number; output: number };
};

export type Content = string | Block[] | null | undefined;

interface Block {
  type?: string;
  text?: string;
  tool_use_id?: string;
  content?: Content;
  /** An image, in Anthropic's form and in OpenAI's. */
  source?: unknown;
  image_url?: unknown;
}

interface GeminiPart {
  text?: string;
  functionResponse?: { id?: string; response?: { output?: string; error?: string } };
}

export interface RequestBody {
  model?: string;
  stream?: boolean;
  tools?: unknown[];
  messages?: { role: string; content?: Content; tool_call_id?: string }[];
  input?: string | { type?: string; role?: string; content?: Content; call_id?: string; output?: Content }[];
  contents?: { role?: string; parts?: GeminiPart[] }[];
}

type Frame = { type?: string; [key: string]: unknown };

export interface ReplyHead {
  id: string;
  model: string | undefined;
}

/** An answer as one object, and as the frames that stream it. */
export interface Encoded {
  whole: object;
  frames: Frame[];
}

interface Protocol {
  path: RegExp;
  /** Each tool call's id with its output, oldest first. */
  results(body: RequestBody): [id: string | undefined, output: Content][];
  encode(answer: ModelAnswer, head: ReplyHead): Encoded;
}

export const PROTOCOLS: Record<Wire, Protocol> = {
  messages: {
    path: /\/messages$/,
    results: ({ messages = [] }) =>
      messages
        .flatMap(({ content }) => (Array.isArray(content) ? content : []))
        .map((block) => [block.tool_use_id, block.content]),
    encode(answer, head) {
      const usage = tokens(answer);
      const stop_reason = "text" in answer ? "end_turn" : "tool_use";
      const [block, empty, delta] =
        "text" in answer
          ? [{ type: "text", text: answer.text }, { text: "" }, { type: "text_delta", text: answer.text }]
          : [
              { type: "tool_use", id: answer.call.id, name: answer.call.name, input: answer.call.input },
              { input: {} },
              { type: "input_json_delta", partial_json: JSON.stringify(answer.call.input) },
            ];
      const message = { ...head, type: "message", role: "assistant", usage };
      return {
        whole: { ...message, content: [block], stop_reason },
        frames: [
          { type: "message_start", message: { ...message, content: [] } },
          { type: "content_block_start", index: 0, content_block: { ...block, ...empty } },
          { type: "content_block_delta", index: 0, delta },
          { type: "content_block_stop", index: 0 },
          { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } },
          { type: "message_stop" },
        ],
      };
    },
  },
  responses: {
    path: /\/responses$/,
    results: ({ input }) =>
      Array.isArray(input) ? input.filter((item) => "output" in item).map((item) => [item.call_id, item.output]) : [],
    encode(answer, head) {
      const counts = tokens(answer);
      const usage = { ...counts, total_tokens: counts.input_tokens + counts.output_tokens };
      const item =
        "text" in answer
          ? { type: "message", role: "assistant", content: [{ type: "output_text", text: answer.text }] }
          : {
              type: "function_call",
              call_id: answer.call.id,
              namespace: answer.call.namespace,
              ...functionCallOf(answer.call),
            };
      return {
        whole: { ...head, status: "completed", output: [item], usage },
        frames: [
          { type: "response.output_item.done", item },
          { type: "response.completed", response: { id: head.id, usage } },
        ],
      };
    },
  },
  chat: {
    path: /\/chat\/completions$/,
    results: ({ messages = [] }) => messages.map((message) => [message.tool_call_id, message.content]),
    encode(answer, head) {
      const { input_tokens, output_tokens } = tokens(answer);
      const usage = {
        prompt_tokens: input_tokens,
        completion_tokens: output_tokens,
        total_tokens: input_tokens + output_tokens,
      };
      const finish_reason = "text" in answer ? "stop" : "tool_calls";
      const said =
        "text" in answer
          ? { content: answer.text }
          : { tool_calls: [{ index: 0, id: answer.call.id, type: "function", function: functionCallOf(answer.call) }] };
      const message = { role: "assistant", ...said };
      return {
        whole: { ...head, choices: [{ index: 0, message, finish_reason }], usage },
        frames: [
          { ...head, choices: [{ index: 0, delta: message }] },
          { ...head, choices: [{ index: 0, delta: {}, finish_reason }], usage },
        ],
      };
    },
  },
  gemini: {
    path: /:(generate|streamGenerate)Content$/,
    results: ({ contents = [] }) =>
      contents
        .flatMap(({ parts = [] }) => parts.flatMap((part) => part.functionResponse ?? []))
        .map(({ id, response }) => [id, response?.output ?? response?.error]),
    encode(answer, { id, model }) {
      const { input_tokens: input, output_tokens: output } = tokens(answer);
      const part =
        "text" in answer
          ? { text: answer.text }
          : { functionCall: { id: answer.call.id, name: answer.call.name, args: answer.call.input } };
      const whole = {
        responseId: id,
        modelVersion: model,
        candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
        usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
      };
      return { whole, frames: [whole] };
    },
  },
};

/** Gemini's API has the model and the streaming flag in the request's path. The other APIs have them in the body. */
export function settingsInPath(path: string): Pick<RequestBody, "model" | "stream"> {
  const [, model, method] = /\/models\/(.+):(generate|streamGenerate)Content$/.exec(path) ?? [];
  return model ? { model, stream: method === "streamGenerate" } : {};
}

export function wireAt(path: string): Wire | undefined {
  return (Object.keys(PROTOCOLS) as Wire[]).find((name) => PROTOCOLS[name].path.test(path));
}

/**
 * Whether this is a side request, such as for a title or a summary, which offers no tools. The Responses API is exempt,
 * because Codex may offer no tools in the conversation itself.
 */
export function isAside(wire: Wire, body: RequestBody): boolean {
  return wire !== "responses" && !body.tools?.length;
}

/** What each tool call returned, by the call's id, oldest first. */
export function toolResults(wire: Wire, body: RequestBody): Map<string, string> {
  return new Map(PROTOCOLS[wire].results(body).flatMap(([id, output]) => (id ? [[id, textOf(output)]] : [])));
}

export function textOf(content: Content): string {
  return typeof content === "string" ? content : (content ?? []).flatMap((block) => block.text ?? []).join("\n");
}

function tokens({ usage }: ModelAnswer): { input_tokens: number; output_tokens: number } {
  return { input_tokens: usage?.input ?? 0, output_tokens: usage?.output ?? 0 };
}

function functionCallOf({ name, input }: ModelCall): { name: string; arguments: string } {
  return { name, arguments: JSON.stringify(input) };
}
