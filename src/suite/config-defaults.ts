import * as z from "zod";
import type { Location, Problem } from "../errors/problems.js";
import { isValues } from "../json/values.js";
import { loadPartly } from "../yaml/load.js";
import { sameEngineName } from "./matrix.js";
import { evalSchema, type WrittenEval } from "./schema/eval.js";

/** The other keys of a config file are checked where it is loaded. */
const defaultsSchema = z.looseObject(evalSchema.pick({ engine: true, cases: true, matrix: true }).shape);

/** What one file says. */
export interface Layer {
  value: WrittenEval;
  locate(path: PropertyKey[]): Location;
}

/** The `engine`, `cases` and `matrix` of a config file. Of a file with errors, the part that is valid. */
export function readDefaults(file: string, problems: Problem[]): Layer | undefined {
  const loaded = loadPartly(file, defaultsSchema, problems, { keepTemplates: true });
  if (!loaded) return undefined;
  const { engine, cases, matrix } = loaded.value;
  return { value: { engine, cases, matrix }, locate: loaded.locate };
}

/** A suite over the config files, of which the last counts most. A key is located in the file that set it. */
export function withDefaults(suite: Layer, configFiles: string[], problems: Problem[]): Layer {
  const layers = configFiles.flatMap((file) => readDefaults(file, problems) ?? []);
  return [...layers, suite].reduce((lower, upper) => {
    const kept = stillApplying(lower.value, upper.value);
    return {
      value: merged(kept, upper.value) as WrittenEval,
      locate: (path) => (depthOf(kept, path) > depthOf(upper.value, path) ? lower : upper).locate(path),
    };
  });
}

/** One engine's model and settings mean nothing to another, and one provider's URL must not get another's key. */
function stillApplying(lower: WrittenEval, upper: WrittenEval): WrittenEval {
  const kept = structuredClone(lower);
  const { name, model } = upper.engine ?? {};
  if (name && kept.engine?.name && !sameEngineName(name, kept.engine.name)) delete kept.engine;
  if (model?.provider && model.provider !== kept.engine?.model?.provider) delete kept.engine?.model;
  // A custom engine is one program, and its schema has filled in the keys that were left out.
  if (upper.engine?.custom) delete kept.engine?.custom;
  // These can be set at two levels, and the inner one would otherwise win.
  for (const key of ["repeat", "min_pass_rate", "threshold"] as const) {
    if (upper.cases?.[key] !== undefined) delete kept.cases?.defaults?.[key];
  }
  return kept;
}

/** Maps merge by key. Anything else, a list too, is replaced. */
function merged(lower: unknown, upper: unknown): unknown {
  if (!isValues(lower) || !isValues(upper)) return upper ?? lower;
  return Object.fromEntries(Object.keys({ ...lower, ...upper }).map((key) => [key, merged(lower[key], upper[key])]));
}

/** How many steps of the path the value has. */
function depthOf(value: unknown, [step, ...rest]: PropertyKey[]): number {
  const inner = step !== undefined && value && typeof value === "object" ? Reflect.get(value, step) : undefined;
  return inner === undefined ? 0 : 1 + depthOf(inner, rest);
}
