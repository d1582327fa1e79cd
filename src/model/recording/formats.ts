import { createParser } from "eventsource-parser";
import type { Reply } from "../../store/recording.js";
import type { Wire } from "../wire.js";
import { chat } from "./formats/chat.js";
import type { ReplyFormat } from "./formats/format.js";
import { gemini } from "./formats/gemini.js";
import { messages } from "./formats/messages.js";
import { responses } from "./formats/responses.js";

export const REPLY_FORMATS: Record<Wire, ReplyFormat> = { messages, responses, chat, gemini };

/** A provider's reply, streamed or whole. Undefined if it broke off, or is not of this format. */
export function decodeReply(wire: Wire, body: string): Reply | undefined {
  const format = REPLY_FORMATS[wire];
  try {
    if (/^\s*[{[]/.test(body)) return format.read(JSON.parse(body) as never);
    const frames: unknown[] = [];
    const onEvent = ({ data }: { data: string }): void => {
      if (data && data !== "[DONE]") frames.push(JSON.parse(data));
    };
    createParser({ onEvent }).feed(`${body}\n\n`);
    const whole = format.assemble(frames as never[]);
    return whole && format.read(whole as never);
  } catch {
    return undefined;
  }
}
