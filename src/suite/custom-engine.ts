import { readErrorMessage } from "../base/errors/problems.js";
import { secretInTemplate } from "./custom-secrets.js";
import type { WrittenCustom } from "./schema/engine.js";
import { type Scope, warnUnused } from "./scope.js";
import type { CustomEngineSpec } from "./types.js";
import { expandVariables } from "./variables.js";

type Env = Record<string, string | undefined>;

/** The template variables that the runner fills in on each call, so they count as set when the suite loads. */
export const BUILT_INS = new Set([
  ...["messages", "session_input", "kwargs"].flatMap((name) => [name, `${name}_json`]),
  ...[
    "workspace",
    "input_file",
    "output_file",
    "mcp_config",
    "prompt",
    "model",
    "model_provider",
    "model_name",
    "effort",
  ],
  ...["api_key", "case_id", "variant", "max_turns", "timeout_seconds", "session_id"],
]);

export function resolveCustomEngine(written: WrittenCustom, scope: Scope, env: Env): CustomEngineSpec {
  const { response_format: responseFormat, conversation_mode: conversationMode, kwargs } = written;
  if (!written.transport) scope.at("transport").missing(" (local, http)");
  if (conversationMode === "stateful" && responseFormat === "text") {
    scope.at("conversation_mode").error("is stateful, which needs response_format: session_result");
  }
  if (responseFormat === "text") warnUnused(written, ["tools"], scope, "with response_format: text");
  for (const key of Object.keys(kwargs).filter((name) => BUILT_INS.has(name))) {
    scope.at("kwargs", key).error("is the name of a built-in variable; choose another");
  }
  const type = written.transport ?? (written.http ? "http" : "local");
  warnUnused(written, type === "http" ? ["local", "env"] : ["http"], scope, `with transport: ${type}`);
  for (const key of type === "http" ? (["kwargs", "http"] as const) : (["kwargs", "local", "env"] as const)) {
    eachText(written[key], scope.at(key), (template, here) => {
      checkTemplate(template, here, env, key === "local" || key === "kwargs");
    });
  }
  return {
    responseFormat,
    conversationMode,
    tools: written.tools,
    timeoutSeconds: written.timeout_seconds || undefined,
    env: written.env,
    kwargs,
    transport: type === "http" ? httpTransport(written, scope) : localTransport(written, scope),
  };
}

function localTransport({ local }: WrittenCustom, scope: Scope): CustomEngineSpec["transport"] {
  if (!local?.command?.trim()) scope.at("local", "command").missing();
  return {
    type: "local",
    root: scope.root,
    command: local?.command ?? "",
    args: local?.args ?? [],
    cwd: local?.cwd || undefined,
    inputFile: local?.input_file || "inputs/messages.json",
    outputFile: local?.output_file || undefined,
  };
}

function httpTransport({ http }: WrittenCustom, scope: Scope): CustomEngineSpec["transport"] {
  const url = http?.url?.trim() ?? "";
  if (!url) scope.at("http", "url").missing();
  if (url.includes("${api_key")) scope.at("http", "url").error("must not hold ${api_key}; send it in a header");
  return {
    type: "http",
    url,
    headers: http?.headers ?? {},
    requestBody: http?.request_body ?? undefined,
    files: http?.files ?? [],
  };
}

function checkTemplate(template: string, scope: Scope, env: Env, mayReachArguments: boolean): void {
  const lookup = (name: string): string | undefined =>
    BUILT_INS.has(name) || name.startsWith("kwargs.") ? name : env[name] || undefined;
  const secret = mayReachArguments ? secretInTemplate(template, lookup) : undefined;
  try {
    if (secret) scope.error(`holds ${secret}. Pass secrets in env, http.headers or http.request_body`);
    else expandVariables(template, lookup);
  } catch (error) {
    scope.error(`cannot be filled in: ${readErrorMessage(error)}`);
  }
}

function eachText(value: unknown, scope: Scope, visit: (text: string, scope: Scope) => void): void {
  if (typeof value === "string") visit(value, scope);
  if (value === null || typeof value !== "object") return;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    eachText(item, scope.at(key), visit);
  }
}
