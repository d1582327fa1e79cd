import { type Manifest, type PlannedTrial, plannedTrials, type RunFolder } from "../store/manifest.js";
import { readTrial } from "../store/store.js";
import type { Suite } from "../suite/types.js";
import { plural } from "../text/printable.js";
import { requireLatestRun } from "./earlier.js";
import { type Job, openJob, type Target, type Variant, variantOf } from "./job.js";
import type { RunSettings } from "./options.js";
import { assignShard, lastDurations } from "./order.js";
import { planRun } from "./plan.js";
import { needsRun, requireResumable } from "./resume.js";
import { reusableTrials, type StoredTrial } from "./reuse.js";

/** A job with its plan. Nothing is written yet. */
export interface Prepared {
  job: Job;
  variants: Variant[];
  plan: Manifest;
  /** The run that `--resume` continues. */
  last: RunFolder | undefined;
  /** Milliseconds by case id, to order the trials. */
  durations: Map<string, number>;
  reusable: Map<string, StoredTrial>;
  /** The trials that a run of it will perform. */
  pending: PlannedTrial[];
}

/** `defer` gets what must be closed when the command ends. */
export async function prepare(
  target: Target,
  settings: RunSettings,
  parallelism: number,
  defer: (close: () => unknown) => void,
): Promise<Prepared> {
  const job = await openJob(target, settings);
  defer(job.close);
  const { suite, choices, engine, trigger } = job;
  const notes = trigger && engine.triggerNote ? [engine.triggerNote] : [];
  if (suite.warnings.length > 0) notes.push(warningsNote(suite));
  const variants = [variantOf("with_skill", suite.skills)];
  if (suite.baseline) variants.push(variantOf("without_skill", [], suite.skills));
  if (choices.against !== undefined) {
    const old = await (await import("./old-skill.js")).oldSkills(suite, choices.against, settings.env);
    defer(old.close);
    if (old.skills) variants.push(variantOf("old_skill", old.skills));
    else notes.push(`The skill did not exist at ${choices.against}, so there is nothing to compare it with.`);
  }
  for (const message of warningsOf(job)) settings.listener({ type: "notice", level: "warning", message });

  const plan = await planRun(job, variants, parallelism, notes);
  if (choices.shard) plan.assigned = assignShard(plan, choices.shard, settings.timings, target.place ?? 0);
  const last = settings.mode === "resume" ? requireLatestRun(job, "resume") : undefined;
  if (last) requireResumable(last, plan);
  const reusable = settings.mode === "changed" ? reusableTrials(job, plan) : new Map<string, StoredTrial>();
  const pending = last
    ? plannedTrials(last.manifest).filter((planned) => needsRun(readTrial(last.dir, planned)))
    : plannedTrials(plan).filter(({ dir }) => !reusable.has(dir));
  // Cases that share a --workspace may build on each other, so they keep their order.
  const durations = settings.workspace ? new Map<string, number>() : lastDurations(job);
  return { job, variants, plan, last, durations, reusable, pending };
}

/** For `--dry-run`: the ids of the cases that a run would pay for. */
export async function pendingCases(target: Target, settings: RunSettings): Promise<Set<string>> {
  const closers: (() => unknown)[] = [];
  try {
    const { pending } = await prepare(target, settings, 1, (close) => closers.push(close));
    return new Set(pending.map(({ entry }) => entry.identity.case_id));
  } finally {
    for (const close of closers) await close();
  }
}

/** A warning may be of a check that never ran, so those who see only a report must hear of it too. */
function warningsNote({ warnings }: Suite): string {
  return `The suite loaded with ${plural(warnings.length, "warning")}: see skill-up validate.`;
}

function warningsOf({ engine, judgeWarnings, settings, suite, redactor }: Job): string[] {
  const realServers = suite.cases.some(({ mcpServers }) => mcpServers.some(({ mode }) => mode === "real"));
  const own = [
    settings.maxCost !== undefined &&
      !engine.reportsCost &&
      `--max-cost cannot be enforced: ${engine.name} reports no cost. Use --max-total-tokens.`,
    settings.recordMcp !== undefined &&
      !realServers &&
      "--record-mcp has no effect: no selected case uses a real MCP server.",
  ];
  return [...new Set([...engine.warnings, ...judgeWarnings, ...own.filter((text) => text !== false)])].map(
    redactor.text,
  );
}
