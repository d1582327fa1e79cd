import * as z from "zod";
import { openEnum, storedObject } from "./fields.js";

/** The tool call that caused it, where that is known. */
const call = z.string().optional();
/** A command's place in `commands`. */
const commandIndex = z.number().optional();

export const witnessSourceSchema = openEnum(["tracer", "stand-ins"]);

const command = storedObject({
  args: z.array(z.string()),
  /** `missing`: no such program could be started. `mocked`: a mock took its place. */
  outcome: openEnum(["ran", "missing", "mocked"]),
  /** The script among `args` that the interpreter could not open, so that nothing of it ran. */
  missing_script: z.string().optional(),
  /** Its ancestry is lost, so the CLI, a hook or an MCP server may have started it. */
  unattributed: z.boolean().optional(),
  /** The command that started it. */
  parent: commandIndex,
  call,
});

const opened = storedObject({
  /**
   * `name`: the command asked for this file. `walk`: it went through the file's folder. `unclear`: it may be either.
   * `code`: it ran the file. `vain`: it asked for the file, and could not open it.
   */
  how: openEnum(["name", "walk", "unclear", "code", "vain"]),
  /** From the workspace, from `~`, or else absolute. */
  paths: z.array(z.string()),
  by: commandIndex,
  call,
});

/** Text that a shell ran and that was not among its arguments. With neither `kept` nor `clear_of`, it is not known. */
const shellText = storedObject({
  /** A file's path, or else words for what it was. */
  name: z.string(),
  /** The shell, unless that is the call's own. */
  by: commandIndex,
  call,
  /** It is part of a program on PATH, or a venv's `activate`. */
  installed: z.boolean().optional(),
  /** The workspace still has the file as it ran. */
  kept: z.boolean().optional(),
  /** For other known text: the case's regexes that none of its lines matches. */
  clear_of: z.array(z.string()).optional(),
});

/** A program that may have run, and could have started these watched ones without meeting their stand-ins. */
const unvouched = storedObject({ program: z.string(), may_start: z.array(z.string()) });

/** `outputs/witness.json`: what the agent's commands really did. */
export const witnessSchema = storedObject({
  source: witnessSourceSchema,
  commands: z.array(command),
  /** The calls to mocked programs that the CLI, a hook or an MCP server made. */
  others: z.array(z.array(z.string())).optional(),
  opened: z.array(opened),
  shell_texts: z.array(shellText).optional(),
  /** Only stand-ins have them. */
  unvouched: z.array(unvouched).optional(),
  /** Connections to addresses that are no mock's, and that the agent did not serve itself. Only the tracer has them. */
  connections: z.array(storedObject({ address: z.string(), by: commandIndex, call })),
  /** Shell calls that ran where the witness could not see them. */
  unwatched: z.array(z.string()),
  /** Shell calls for which the CLI started no shell. */
  unstarted: z.array(z.string()),
  /** All that a custom engine did happened under the tracer, whatever its transcript reports. */
  whole: z.boolean().optional(),
  /** A network policy refused every address that the suite did not declare. */
  closed_network: z.boolean().optional(),
  /** The programs with which the case's regexes begin, and that were not on PATH. */
  absent: z.array(z.string()).optional(),
  /** For stand-ins: the only programs that were watched, and the globs of the only files that were. */
  programs: z.array(z.string()).optional(),
  files: z.array(z.string()).optional(),
  /** Why the record may lack something. */
  gap: z.string().optional(),
});

export type Witness = z.infer<typeof witnessSchema>;
export type WitnessedCommand = z.infer<typeof command>;
export type Opened = z.infer<typeof opened>;
export type ShellText = z.infer<typeof shellText>;
export type Unvouched = z.infer<typeof unvouched>;
