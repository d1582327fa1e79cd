import { dirname } from "node:path";
import { stringify } from "yaml";
import * as z from "zod";
import { readCommittedYaml } from "./committed-yaml.js";
import { amount, optionalText, time } from "./results/schema/fields.js";
import { errorKind } from "./results/schema/grading.js";
import { makeFolder, writeText } from "./write.js";

export const RECORDING_VERSION = 2;
/** From the skill root. */
export const RECORDINGS_DIR = "evals/recordings";

const HEADER = "# Written by `skill-up run --record`, for `skill-up run --replay`.\n";
const values = z.record(z.string(), z.unknown());

const block = z.union([
  z.strictObject({ say: z.string(), phase: optionalText, citations: z.array(values).optional() }),
  z.strictObject({
    call: z.string(),
    namespace: optionalText,
    id: z.string(),
    /** Text is the input of a free-form tool. */
    input: z.union([values, z.string()]).optional(),
    /** In place of `input`, where the model wrote no JSON object. */
    malformed: optionalText,
    /** The provider's own tool that made the call. */
    caller: values.optional(),
  }),
  /** Anything else, in the API's own form. */
  z.strictObject({ item: values }),
]);

const reply = z.object({
  reply: z.array(block),
  /** Set where the token limit ended the reply. */
  cut: z.boolean().optional(),
  /** `input` includes the two cache figures. */
  usage: z.object({ input: amount, output: amount, cache_read: amount.optional(), cache_write: amount.optional() }),
  /** What else a CLI may act on, in the API's own form: how the reply ended, and the rest of its usage. */
  end: values.optional(),
  more_usage: values.optional(),
});

/** What differed between the live play and the replay that followed it. */
const noise = z.object({
  any_order: z.boolean().optional(),
  /** By its number, each line that differed, with holes such as `{{~number}}`. */
  lines: z.record(z.string(), z.string()).optional(),
});

/** A tool's result by its call's id, or a file by its path. A long one is its beginning, and the digest of all of it. */
const output = z.object({ of: z.string(), text: z.string(), digest: optionalText, noise: noise.optional() });

const exchange = z.object({
  /** A request beside the conversation, as for a title. */
  aside: z.boolean().optional(),
  /** A digest of the last message, in a request that brings no result. It tells subagents apart. */
  prompt: optionalText,
  /** What the model had not seen before this request. */
  results: z.array(output).optional(),
  /** How many of the session's requests had come when this reply ended, if a later one had. */
  after: amount.optional(),
  /** The provider's error, in place of a reply. */
  refused: z.object({ status: z.int().min(400).max(599), error: values }).optional(),
  /** The same inside an HTTP 200: the frame that ended the stream. */
  error_frame: values.optional(),
  ...reply.shape,
});

/** `role` is `agent`, `simulator`, or `judge` and the judge's id. */
const session = z.object({
  role: z.string(),
  provider: optionalText,
  model: optionalText,
  effort: optionalText,
  exchanges: z.array(exchange),
  /** Requests that are not for a reply, such as a count of tokens. `request` is a digest. */
  lookups: z.array(z.object({ path: z.string(), request: z.string(), reply: values })).optional(),
});

const trial = z.object({
  trial: amount.optional(),
  /** Set if the live trial was anything but a PASS. */
  failed: z.boolean().optional(),
  /** The live trial's error, where it cannot be played again. Such a trial has no sessions. */
  error: z.object({ kind: errorKind, message: z.string() }).optional(),
  recorded_at: time,
  /** When `environment.prepare` ran. */
  prepared_at: time.optional(),
  /** Present if a second play measured the noise. `user` is a digest of the user's name. */
  measured: z.object({ time_zone: z.string(), user: z.string() }).optional(),
  /** Present if git had a fixed identity. `date` is that of the agent's commits, unless they follow the clock. */
  git: z.object({ branch: optionalText, date: optionalText }).optional(),
  cli_version: optionalText,
  sessions: z.array(session),
  /** Of models that were asked with no CLI. */
  answers: z.array(z.object({ role: z.string(), model: optionalText, text: z.string() })).optional(),
  /** The files that the agent changed, where a model judged them. */
  files: z.array(output).optional(),
  /** Digests of the instruction files that the workspace had when the agent started. */
  instructions: z.array(output).optional(),
  /** By its name, what each real MCP server said of itself and its tools. Absent from older recordings. */
  servers: z.array(output).optional(),
});

const basis = z.object({
  /** By the file's path in the workspace's skills folder. */
  instructions: z.record(z.string(), z.string()),
  prompt: z.string(),
  judges: optionalText,
  noise: optionalText,
  /** Of the instruction files below a fixture's top. */
  rules: optionalText,
  /** Of what the mocked MCP servers say about themselves and their tools. */
  mocks: optionalText,
  allow_tools: z.array(z.string()).optional(),
});

const recordingSchema = z.object({ format_version: z.number().min(1), basis, trials: z.array(trial).min(1) });

export type Recording = z.infer<typeof recordingSchema>;
/** Digests of what the models were told. Their replies hold only while these do. */
export type Basis = z.infer<typeof basis>;
export type RecordedTrial = z.infer<typeof trial>;
export type RecordedSession = z.infer<typeof session>;
export type Exchange = z.infer<typeof exchange>;
export type RecordedOutput = z.infer<typeof output>;
export type MeasuredNoise = z.infer<typeof noise>;
export type Lookup = NonNullable<RecordedSession["lookups"]>[number];
export type RecordedReply = z.infer<typeof reply>;
export type ReplyBlock = z.infer<typeof block>;

/** More trials than were recorded go round the recorded ones. */
export function pickTrial({ trials }: Recording, number: number): RecordedTrial {
  return trials.find(({ trial }) => trial === number) ?? (trials[(number - 1) % trials.length] as RecordedTrial);
}

/** Throws an `InputError`. */
export function readRecording(file: string): Recording {
  const format = { name: "recordings", newestVersion: RECORDING_VERSION, schema: recordingSchema };
  return readCommittedYaml(file, format).value;
}

export function writeRecording(file: string, recording: Recording): void {
  makeFolder(dirname(file));
  writeText(file, HEADER + stringify(recording, { lineWidth: 0, aliasDuplicateObjects: false }));
}
