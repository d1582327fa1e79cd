import type { Values } from "../json/values.js";

const MODEL_KEYS =
  /^["']?(model|model_(?!instructions)\w+|\w+_base_url|oss_provider|service_tier|forced_\w+|cli_auth_credentials_store)["']?\s*[.=\]]/;
/** Strings, comments, brackets and line ends: all that decides where a statement ends. */
const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#.*|[[\]{}\n]/g;

/** Of a config.toml, only what it takes to reach the user's model: no servers, hooks, skills or instructions. */
export function keepModelSettings(toml: string): string {
  let table: "top" | "kept" | "dropped" = "top";
  const kept = statements(toml).filter((statement) => {
    if (statement.startsWith("[")) table = MODEL_KEYS.test(statement.replace(/^\[+\s*/, "")) ? "kept" : "dropped";
    return table === "top" ? MODEL_KEYS.test(statement) : table === "kept";
  });
  return kept.map((statement) => `${statement}\n`).join("");
}

export function toToml(settings: Values): string {
  return entries(settings).join("\n");
}

function statements(toml: string): string[] {
  const found: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of `${toml}\n`.matchAll(TOKEN)) {
    if (token === "[" || token === "{") depth += 1;
    if (token === "]" || token === "}") depth -= 1;
    if (token !== "\n" || depth > 0) continue;
    found.push(toml.slice(start, index).trim());
    start = index;
  }
  return found.filter(Boolean);
}

function entries(table: object): string[] {
  return Object.entries(table).map(([key, value]) => `${inline(key)} = ${inline(value)}`);
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (typeof value === "object" && value !== null) return `{${entries(value).join(", ")}}`;
  // A JSON string is a TOML string, but for this one character.
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}
