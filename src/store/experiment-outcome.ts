import * as z from "zod";
import { amount, openEnum, optionalText, storedObject } from "./results/schema/fields.js";

const verdict = openEnum(["regressed", "improved", "unchanged", "inconclusive"]);
const rate = z.number().nullable();

const ablation = storedObject({
  scripted: z.boolean(),
  /** No trial of the whole skill passed or scored, so no part was left out. */
  passed_nothing: z.boolean().optional(),
  /** `dir` is the run without the part, or with `passed_nothing` the whole skill's. */
  parts: z.array(
    storedObject({
      name: z.string(),
      tokens: amount,
      verdict: openEnum(["needed", "removable", "unknown"]),
      full_rate: rate,
      rate,
      p_drop: z.number(),
      lower_bound: rate,
      dir: z.string(),
    }),
  ),
  /** The skill without all its removable parts, tested on fresh trials. `patch` is set only if it did no worse. */
  trimmed: storedObject({ verdict, tokens: amount, dir: z.string(), patch: optionalText }).optional(),
});

const improvement = storedObject({
  improved: z.boolean(),
  training: z.array(z.string()),
  holdout: z.array(z.string()),
  /** How many final comparisons have used any of these held-out cases, including this one. */
  holdout_uses: amount,
  /** The results on the training cases. Round 0 is the unedited skill. `failures` are the gate's, for an edit that it stopped. */
  rounds: z.array(
    storedObject({
      round: amount,
      passes: amount,
      valid: amount,
      kept: z.boolean(),
      failures: z.array(z.string()).optional(),
      dir: z.string(),
    }),
  ),
  /** The final comparison. `reason` says why there was none, or why its gain does not count. */
  verdict: verdict.optional(),
  run: optionalText,
  reason: optionalText,
  patch: optionalText,
  written: z.boolean().optional(),
  /** A case's prompt or expected text that the edit put into a file. */
  pasted: z.array(storedObject({ case_id: z.string(), text: z.string(), file: z.string() })),
});

const coverage = storedObject({
  skill_name: z.string(),
  /** The trials that were looked at, and the runs that they are from. */
  trials: amount,
  runs: amount,
  /** Trials whose transcript may be missing some of the agent's actions. */
  incomplete: amount,
  /** True if there was no live run to look at. */
  scripted: z.boolean(),
  /** `read` and `ran` count trials. `tokens` is null for a binary file. */
  files: z.array(storedObject({ path: z.string(), tokens: amount.nullable(), read: amount, ran: amount })),
  never_used: z.array(z.string()),
  /** The sections of SKILL.md. */
  sections: z.array(storedObject({ name: z.string(), tokens: amount })),
});

const ended = {
  end_time: z.string(),
  /** Whether the command exited 0. */
  passed: z.boolean(),
  skill_name: z.string(),
  skill_path: z.string(),
  /** The eval file, or with `of_queries` the file of trigger queries. */
  suite_file: z.string(),
  of_queries: z.boolean().optional(),
};

/** What a finished experiment found. On disk its paths are from the experiment's folder, with `/`. */
export const experimentOutcomeSchema = z.discriminatedUnion("command", [
  storedObject({ command: z.literal("ablate"), ...ended, found: ablation }),
  storedObject({ command: z.literal("improve"), ...ended, found: improvement }),
  storedObject({ command: z.literal("coverage"), ...ended, found: coverage }),
]);

export type Ablation = z.infer<typeof ablation>;
export type Improvement = z.infer<typeof improvement>;
export type Coverage = z.infer<typeof coverage>;
export type ExperimentOutcome = z.infer<typeof experimentOutcomeSchema>;
export type Finding =
  | { command: "ablate"; found: Ablation }
  | { command: "improve"; found: Improvement }
  | { command: "coverage"; found: Coverage };

export function mapPaths(outcome: ExperimentOutcome, map: (path: string) => string): ExperimentOutcome {
  const places = { skill_path: map(outcome.skill_path), suite_file: map(outcome.suite_file) };
  const mapDir = <Item extends { dir: string }>(item: Item): Item => ({ ...item, dir: map(item.dir) });
  switch (outcome.command) {
    case "ablate": {
      const { parts, trimmed } = outcome.found;
      const mapped = trimmed && { ...mapDir(trimmed), patch: trimmed.patch && map(trimmed.patch) };
      return { ...outcome, ...places, found: { ...outcome.found, parts: parts.map(mapDir), trimmed: mapped } };
    }
    case "improve": {
      const { rounds, run, patch } = outcome.found;
      const paths = { rounds: rounds.map(mapDir), run: run && map(run), patch: patch && map(patch) };
      return { ...outcome, ...places, found: { ...outcome.found, ...paths } };
    }
    case "coverage":
      return { ...outcome, ...places };
  }
}
