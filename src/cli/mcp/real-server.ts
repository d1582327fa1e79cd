import { type Command, InvalidArgumentError } from "commander";
import { PROJECT_CONFIG, type UserConfig } from "../../config/user-config.js";
import { messageOf, UsageError } from "../../errors/problems.js";
import { connect } from "../../mcp/client.js";
import { type Target, targetSecrets } from "../../mcp/client-target.js";
import { describeServer, type ServerOffer } from "../../mcp/snapshot.js";
import { createRedactor, secretsIn } from "../../secrets/redactor.js";
import { expandVariables } from "../../suite/variables.js";
import { userConfig } from "../context.js";
import { positiveNumber } from "../flags/values.js";

const DEFAULT_TIMEOUT_SECONDS = 30;

interface ServerFlags {
  url?: string;
  header?: Record<string, string>;
  timeout?: number;
}

/** Adds the ways to name a real server. It takes the rest of the arguments, so it goes last. */
export function withServerFlags(command: Command): Command {
  return command
    .argument("[command...]", "after --, the command that starts a stdio server")
    .option("--url <url>", "a running server: http(s):// or ws(s)://")
    .option("--header <name: value>", "a header for --url; ${VAR} is expanded (repeatable)", headers)
    .option(
      "--timeout <seconds>",
      `how long to wait for each answer (default: ${DEFAULT_TIMEOUT_SECONDS})`,
      positiveNumber,
    );
}

/** Connects to the server named on the command line and lists what it offers, with secrets redacted. */
export async function askServer(command: Command, words: string[]): Promise<ServerOffer> {
  const flags = command.opts<ServerFlags>();
  const config = userConfig(command);
  const target = targetOf(words, flags, config);
  const timeoutSeconds = flags.timeout ?? config.mcp.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const connection = await connect(target, { timeoutSeconds });
  const offer = await describeServer(connection).finally(connection.close);
  return createRedactor([...secretsIn(config.env), ...targetSecrets(target)]).value(offer);
}

function targetOf([command, ...args]: string[], { url, header }: ServerFlags, { env, mcp }: UserConfig): Target {
  if (url !== undefined && command !== undefined) throw new UsageError("Give either --url or a command, not both.");
  if (url === undefined && header) throw new UsageError("--header needs --url.");
  const expand = (text: string): string => {
    try {
      return expandVariables(text, (name) => env[name]);
    } catch (error) {
      throw new UsageError(messageOf(error));
    }
  };
  if (url !== undefined) {
    const entries = Object.entries(header ?? {}).map(([name, value]) => [name, expand(value)]);
    return { url: expand(url), headers: Object.fromEntries(entries) };
  }
  const target: Target | undefined = command === undefined ? mcp.server : { command, args };
  if (!target) throw new UsageError(`Name the server: -- <command…>, --url <url>, or mcp.server in ${PROJECT_CONFIG}.`);
  return "command" in target ? { ...target, env: { ...env, ...target.env } } : target;
}

function headers(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([\w-]+)\s*[:=]\s*(.*)$/.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError('Expected "Name: value".');
  return { ...earlier, [name]: value };
}
