import { readdirSync } from "node:fs";
import { parseEnv } from "node:util";
import type * as Jsonc from "jsonc-parser";
import { readOrdinaryFile } from "../files/text-file.js";
import { isValues, type Values } from "../json/values.js";
import { loadLibrary } from "../libraries/on-demand.js";

const LOGIN_SECRET = /(token|key|secret|^access|^refresh)$/i;

/** A file that is missing or unreadable holds no settings, for the CLI itself as for us. */
export function readUserText(file: string): string {
  try {
    return new TextDecoder().decode(readOrdinaryFile(file));
  } catch {
    return "";
  }
}

/** JSON, with the comments and trailing commas that CLIs allow in their settings. Few files need the library for those. */
export function readUserJson(file: string): Values {
  const text = readUserText(file);
  const strict = parseObject(text);
  if (!text || Object.keys(strict).length > 0) return strict;
  const errors: Jsonc.ParseError[] = [];
  const value: unknown = loadLibrary<typeof Jsonc>("jsonc-parser").parse(text, errors, { allowTrailingComma: true });
  return errors.length > 0 ? {} : asObject(value);
}

/** Empty if the text is not a JSON object. */
export function parseObject(text: string): Values {
  try {
    return asObject(JSON.parse(text));
  } catch {
    return {};
  }
}

export function asObject(value: unknown): Values {
  return isValues(value) ? value : {};
}

export function stringsOf(value: unknown): Record<string, string> {
  return Object.fromEntries(Object.entries(asObject(value)).map(([key, item]) => [key, String(item)]));
}

export function pick(object: Values, keys: RegExp): Values {
  return Object.fromEntries(Object.entries(object).filter(([key]) => keys.test(key)));
}

export function listFolder(dir: string): string[] {
  try {
    return readdirSync(dir);
  } catch {
    return [];
  }
}

export function readUserDotenv(file: string): Record<string, string> {
  return stringsOf(parseEnv(readUserText(file)));
}

/** The tokens and keys in a CLI's login or settings, at any depth. */
export function secretsWithin(object: Values): string[] {
  return Object.entries(object).flatMap(([key, value]) =>
    typeof value === "string" && LOGIN_SECRET.test(key) ? value : secretsWithin(asObject(value)),
  );
}
