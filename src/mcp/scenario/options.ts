import * as z from "zod";

export const secondsSchema = z.number().min(0);
export const attemptsSchema = z.int().min(1);
export const backoffSchema = z.number().min(1);

export const retrySchema = z.strictObject({
  maxAttempts: attemptsSchema.optional(),
  delay: secondsSchema.optional(),
  backoff: backoffSchema.optional(),
});

const texts = z.record(z.string(), z.string().optional());

export const serverShape = {
  command: z.string().min(1).optional(),
  args: z.array(z.string()).optional(),
  env: texts.optional(),
  cwd: z.string().optional(),
  url: z.string().min(1).optional(),
  headers: texts.optional(),
};

/** What is wrong with a server's keys, if anything, worded to follow the word "server". */
export function serverFault(server: Partial<Record<keyof typeof serverShape, unknown>>): string | undefined {
  if (!server.command === !server.url) return `needs either "command" or "url"`;
  const foreign = server.command ? (["headers"] as const) : (["args", "env", "cwd"] as const);
  const stray = foreign.find((key) => server[key] !== undefined);
  return stray && `takes no "${stray}" with "${server.command ? "command" : "url"}"`;
}

/**
 * Validates an argument of the public API. In plain JavaScript, a misspelt option would otherwise be ignored silently.
 */
export function parseArgument<T>(schema: z.ZodType<T>, value: unknown, caller: string): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new TypeError(`Bad argument to ${caller}():\n${z.prettifyError(error)}`);
  return data;
}
