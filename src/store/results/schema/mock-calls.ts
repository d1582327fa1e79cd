import * as z from "zod";
import { amount, openEnum, storedObject } from "./fields.js";

const callShape = {
  /** The mock's name in the suite. */
  mock: z.string(),
  /** The user turn during which it came, from 1. */
  turn: amount,
  /** `none` is a call that failed because no rule matched, or that was still waiting when the attempt ended. */
  answered_by: openEnum(["mock", "passthrough", "none"]),
  /** `other`: the CLI, a hook or an MCP server made it. `unknown`: one of those may have. See also the witness's `others`. */
  caller: openEnum(["other", "unknown"]).optional(),
  /** The start of the answer that the call got. */
  output: z.string().optional(),
};

const commandCall = storedObject({
  kind: z.literal("command"),
  ...callShape,
  /** The program's name and its arguments, as one would type them. */
  command: z.string(),
  args: z.array(z.string()),
  /** Recorded only if the mock reads stdin. */
  stdin: z.string().optional(),
  exit_code: z.number().optional(),
});

const httpCall = storedObject({
  kind: z.literal("http"),
  ...callShape,
  method: z.string(),
  /** Without the query. */
  path: z.string(),
  query: z.record(z.string(), z.unknown()),
  /** Names are in lower case. */
  headers: z.record(z.string(), z.string()),
  /** Parsed if it was JSON or a form, and otherwise text. */
  body: z.unknown().optional(),
  status: z.number().optional(),
});

export const mockCallSchema = z.discriminatedUnion("kind", [commandCall, httpCall]);

export type CommandCall = z.infer<typeof commandCall>;
export type HttpCall = z.infer<typeof httpCall>;
/** A call that reached a mocked command or HTTP API, from the agent's shell or from a script that it started. */
export type MockCall = z.infer<typeof mockCallSchema>;
