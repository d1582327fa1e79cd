import { tryTo } from "../../../files/try-to.js";
import { isValues, type Values } from "../../../json/values.js";
import type { Reply } from "../../../store/recording.js";
import type { Encoded, ReplyHead, RequestBody } from "../../wire.js";

/** How one API's replies become a recording's, and back. Reasoning is left out: no tool acts on it. */
export interface ReplyFormat {
  /** Joins a stream's frames into the unstreamed reply. Undefined if the stream broke off. */
  assemble(frames: never[]): object | undefined;
  read(whole: never): Reply;
  write(reply: Reply, head: ReplyHead): Encoded;
  /** Replaces `PROTOCOLS[wire].results`, for an API whose call ids differ between runs. */
  results?(body: RequestBody): SentResult[];
}

export interface SentResult {
  id: string;
  text: string;
  /** The id that its call has in the recording. */
  knownAs?: string;
}

interface CallInput {
  input?: Values | string | undefined;
  malformed?: string | undefined;
}

export function readArguments(json: string | Values = ""): CallInput {
  const input: unknown = typeof json === "string" ? tryTo(() => JSON.parse(json || "{}")) : json;
  return isValues(input) ? { input } : { malformed: String(json) };
}

export function writeArguments({ input = {}, malformed }: CallInput): string {
  return malformed ?? JSON.stringify(input);
}
