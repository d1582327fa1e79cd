import type { RunListener } from "../results/events.js";
import type { Environment } from "../suite/types.js";

/** The options that decide which trials a run has and what plays them. They are stored, so that it can go on. */
export interface Choices {
  include?: string[];
  exclude?: string[];
  /** Case ids, from `--only-failed`. */
  only?: string[];
  engine?: string;
  provider?: string;
  model?: string;
  kwargs?: Record<string, string>;
  offline?: boolean;
  runtime?: Environment["type"];
  repeat?: number;
  baseline?: boolean;
  against?: string;
  confirm?: number;
  margin?: number;
  shard?: { index: number; count: number };
}

export interface Limits {
  maxCost?: number;
  maxTotalTokens?: number;
  bail?: boolean;
}

export interface RunSettings extends Limits {
  choices: Choices;
  env: Record<string, string>;
  apiKey?: string;
  strict?: boolean;
  parallelism?: number;
  workspace?: string;
  keep?: boolean;
  cleanupSessions?: boolean;
  /** `new` runs every trial. */
  mode: "new" | "resume" | "only-failed" | "changed";
  /** A result.json whose durations balance the shards. */
  timings?: string;
  recordMcp?: string;
  signal: AbortSignal;
  listener: RunListener;
}

/** What was stored, under what is given now. */
export function overlay(stored: Choices, given: Choices): Choices {
  return { ...stored, ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) };
}
