import * as z from "zod";
import { EFFORTS } from "../effort.js";
import { envMap, seconds, text, textMap, workspacePath } from "./common.js";

/** `editorSchemas` finds `engine.name` by this description, and adds the built-in engines as examples. */
export const ENGINE_NAME = "A built-in engine, or a name of your own with `custom`.";

const optionalText = z.string().optional();

const customSchema = z.object({
  transport: z.enum(["local", "http"]).optional().describe("local starts a program, and http calls a service."),
  response_format: z
    .enum(["session_result", "text"])
    .default("session_result")
    .describe("With text, the trimmed output is the answer, even if it is empty."),
  conversation_mode: z
    .enum(["batch", "stateful"])
    .default("batch")
    .describe("batch sends all turns in one call. stateful makes a call for each turn, and needs session_result."),
  tools: z
    .array(z.string().min(1))
    .optional()
    .describe("The names of all the engine's own tools. A ban on any other is then an ERROR, before any trial."),
  timeout_seconds: seconds.optional().describe("For each call. The case's timeout still applies."),
  env: envMap.default({}).describe("Variables for the program."),
  kwargs: textMap.default({}).describe("Text values for templates. engine.kwargs and --engine-kwarg override them."),
  local: z
    .object({
      command: optionalText.describe(
        "One program, started with no shell and an empty stdin. Here and in args, a word that names a file of the skill gets that file's full path.",
      ),
      args: z.array(z.string()).default([]).describe("Its arguments."),
      cwd: optionalText.describe(
        "Where it starts. Default: the workspace. This and the two files must stay inside it, after symlinks.",
      ),
      input_file: optionalText.describe("Where the input is written. Default: inputs/messages.json."),
      output_file: optionalText.describe(
        "Where the result is read. It is deleted before each call. If it is unset, missing or blank, stdout is read.",
      ),
    })
    .optional()
    .describe("The program to start."),
  http: z
    .object({
      url: optionalText.describe("Its address. Each call is one POST, which follows no redirect and uses no proxy."),
      method: z
        .string()
        .regex(/^(POST|post)?$/, "must be POST")
        .optional()
        .describe("Only POST is allowed."),
      headers: textMap.default({}).describe("Headers for each request. The body is JSON unless Content-Type is set."),
      request_body: z
        .unknown()
        .optional()
        .describe(
          "Any value, with templates. A string that is exactly ${session_input}, ${messages} or ${kwargs} becomes that structure. Default: the session's input.",
        ),
      files: z
        .array(
          z.object({
            path: workspacePath.describe("A file or a glob."),
            required: z.boolean().default(true).describe("Whether it is an error if nothing matches."),
          }),
        )
        .default([])
        .describe(
          "Workspace files to upload, which make the request multipart: the body is in the part payload, and each file in a part files, named by its path.",
        ),
    })
    .optional()
    .describe("The service to call."),
});

export const engineSchema = z.object({
  name: text.describe(ENGINE_NAME),
  version: optionalText.describe("The exact version that the CLI must have."),
  model: z
    .object({
      provider: optionalText.describe("The provider's name, which also chooses the variable that holds the key."),
      name: optionalText.describe("The model's name."),
      base_url: optionalText.describe("The address of the model's API."),
      params: z.unknown().optional().describe("Accepted, and has no effect."),
    })
    .optional()
    .describe("The agent's model. Default: the CLI's own."),
  effort: z.enum(EFFORTS).optional().describe("How hard the agent's model reasons."),
  kwargs: textMap.optional().describe("Settings of this engine."),
  entry: z.unknown().optional().describe("Accepted, and has no effect."),
  custom: customSchema.meta({ id: "custom_engine" }).optional().describe("How to run an agent that is not built in."),
});

export type WrittenEngine = z.output<typeof engineSchema>;
export type WrittenCustom = z.output<typeof customSchema>;
