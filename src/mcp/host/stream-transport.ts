import type { Readable, Writable } from "node:stream";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { MAX_MESSAGE_BYTES, parseMessage } from "../message.js";

/** How long a client that has closed its stdin may still wait for answers. */
const LAST_ANSWERS_MS = 2000;
const HEADER = /^content-(length|type):\s*(\d*)/i;

/** MCP's stdio transport. Unlike the SDK's, it also reads `Content-Length` frames, and answers in kind. */
export class StreamTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #input: Readable;
  readonly #output: Writable;
  #unread: Buffer = Buffer.alloc(0);
  #framed = false;
  readonly #unanswered = new Set<unknown>();
  #onAnswered = (): void => {};
  /** The `Content-Length` frame being read: its length, and whether its headers have ended. */
  #frame: { length: number; inBody: boolean } | undefined;

  constructor(input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
  }

  async start(): Promise<void> {
    this.#input.on("data", (chunk: Buffer) => {
      this.#unread = Buffer.concat([this.#unread, chunk]);
      while (this.#readNext());
      if (this.#unread.length > MAX_MESSAGE_BYTES) void this.close();
    });
    this.#output.on("error", () => void this.close()).once("close", () => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const body = JSON.stringify(message);
    if (this.#output.writable)
      this.#output.write(this.#framed ? `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}` : `${body}\n`);
    if (!("method" in message) && this.#unanswered.delete(message.id) && this.#unanswered.size === 0)
      this.#onAnswered();
  }

  /** Resolves when every request so far is answered, or after `LAST_ANSWERS_MS`. */
  answered(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, LAST_ANSWERS_MS);
      this.#onAnswered = () => {
        clearTimeout(timer);
        resolve();
      };
      if (this.#unanswered.size === 0) this.#onAnswered();
    });
  }

  async close(): Promise<void> {
    this.#input.destroy();
    this.#output.destroy();
  }

  #readNext(): boolean {
    const body = this.#frame?.inBody;
    const length = body ? (this.#frame?.length ?? 0) : this.#unread.indexOf("\n") + 1;
    if (length > this.#unread.length || (length === 0 && !body)) return false;
    const text = this.#unread.subarray(0, length).toString().trim();
    this.#unread = this.#unread.subarray(length);
    const header = body ? null : HEADER.exec(text);
    if (header) this.#frame = { length: Number(header[2] || this.#frame?.length || 0), inBody: false };
    else if (this.#frame && !body) this.#frame.inBody = text === "";
    else if (text !== "" || body) this.#deliver(text);
    return true;
  }

  #deliver(text: string): void {
    this.#framed = this.#frame !== undefined;
    this.#frame = undefined;
    const message = parseMessage(text);
    if (!message) {
      void this.send({ jsonrpc: "2.0", error: { code: -32700, message: "Parse error: not a JSON-RPC message" } });
      return;
    }
    if ("method" in message && "id" in message) this.#unanswered.add(message.id);
    this.onmessage?.(message);
  }
}
