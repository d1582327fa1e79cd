import { shortPath } from "../base/errors/problems.js";
import { formatList, plural } from "../base/text/printable.js";
import {
  caseId,
  type Manifest,
  type PlannedTrial,
  plannedTrials,
  type RunFolder,
  readRunFolder,
} from "../store/manifest.js";
import type { Suite } from "../suite/types.js";
import type { EarlierRuns } from "./earlier.js";
import { identifySkills } from "./fingerprint.js";
import { readCommit } from "./git.js";
import { buildManifest, planOldCases } from "./manifest.js";
import { listAgentNotes, listPluginNotes } from "./notes.js";
import { findOldCases, type OldCases, type OpenOldSuite } from "./old-cases.js";
import { assignShard, lastDurations } from "./order.js";
import type { Players } from "./players.js";
import { listOwed, requireResumable } from "./resume.js";
import { findOldSide, findReuse, type Reuse } from "./reuse.js";
import { buildVariant, type Variant } from "./variant.js";
import { warnOfWithheldVariables } from "./withheld.js";

const MAX_IGNORED_FILES = 20;

/** All that one run will do. Nothing is written yet. */
export interface Plan extends Reuse {
  players: Players;
  variants: Variant[];
  oldCases: OldCases | undefined;
  manifest: Manifest;
  /** The run that `--resume` continues. */
  resumed: RunFolder | undefined;
  /** Milliseconds by case id, to order the trials. */
  durations: Map<string, number>;
  /** The trials that it will perform. */
  pending: PlannedTrial[];
}

/** `place` is the target's index among the command's targets. It rotates the shards. */
export async function planRun(
  players: Players,
  earlier: EarlierRuns,
  place: number,
  open: OpenOldSuite,
): Promise<Plan> {
  const { suite, inputs, choices, engine, trigger, request } = players;
  const notes = trigger ? [engine.triggerNote ?? [], trigger.notes].flat() : [];
  if (suite.warnings.length > 0) notes.push(warningsNote(suite));
  const variants = [buildVariant(players, "with_skill", suite.skills)];
  if (suite.baseline && choices.replay)
    notes.push("The baseline is left out: only trials with the skill are recorded.");
  else if (suite.baseline) variants.push(buildVariant(players, "without_skill", []));
  const old = choices.against === undefined ? undefined : await freezeOld(players, choices.against);
  if (old?.skills) variants.push(buildVariant(players, "old_skill", old.skills));
  else if (old) notes.push(`The skill did not exist at ${choices.against}, so there is nothing to compare it with.`);
  if (old?.ignored.length) notes.push(`No commit has ${formatList(old.ignored, 3)}, so both skills have today's.`);
  notes.push(...listPluginNotes(players), ...listAgentNotes(players));
  const withheld = await warnOfWithheldVariables(suite, request.host.env);
  for (const message of [...listWarnings(players), ...withheld])
    request.host.listener({ type: "notice", level: "warning", message });

  const manifest = { ...buildManifest(players, variants, notes), old_skill: old?.skills && old.source };
  manifest.info.commit = await readCommit(suite.root);
  const { against } = manifest.info;
  let isEdited = false;
  if (old?.skills) {
    const { skillDiff } = await import("./skill-diff.js");
    manifest.info.skill_diff = await skillDiff(old.skills, suite.skills, players.redactor);
    isEdited = identifySkills(inputs, old.skills).digest !== identifySkills(inputs, suite.skills).digest;
    if (against && old.ignored.length > 0) {
      against.ignored_files = old.ignored.slice(0, MAX_IGNORED_FILES);
      isEdited ||= await (await import("./old-suite.js")).editsBeyondSuite(inputs.original, old.source);
    }
  }
  const oldCases = old && (await findOldCases(players, old.source, open, manifest.info, isEdited));
  if (oldCases) manifest.cases.push(...planOldCases(players, oldCases, variants, against));
  if (choices.shard) manifest.assigned = assignShard(manifest, choices.shard, request.timings, place);
  const resumed: RunFolder | undefined = request.mode === "resume" ? earlier.ofTarget(players).next().value : undefined;
  if (resumed) requireResumable(resumed, manifest, players);
  const outdated: string[] = [];
  const runs =
    request.mode === "changed" && !choices.record ? earlier.of(players) : (players.reuses ?? []).map(readRunFolder);
  const paysOnlyForNew = request.mode === "new" && manifest.info.against?.adaptive !== undefined;
  const reuse = paysOnlyForNew
    ? findOldSide(manifest, earlier.of(players))
    : findReuse(manifest, runs, (dir) => outdated.push(shortPath(dir)));
  if (paysOnlyForNew && reuse.reusable.size > 0) {
    const sources = formatList([...new Set([...reuse.reusable.values()].map(({ runDir }) => shortPath(runDir)))]);
    const message = `The old skill's trials in ${sources} are reused, unless the skill falls against them. --repeat N plays both sides afresh.`;
    request.host.listener({ type: "notice", level: "info", message });
  }
  // A replay is free, and its judges answer from the recording.
  if (choices.replay) reuse.regradable.clear();
  for (const [dir, { planned }] of reuse.regradable)
    if (oldCases?.cases.has(caseId(planned))) reuse.regradable.delete(dir);
  const pending = resumed ? listOwed(resumed) : plannedTrials(manifest).filter(({ dir }) => !reuse.reusable.has(dir));
  if (outdated.length > 0 && pending.length > 0) {
    const message = `Nothing is reused from ${formatList(outdated)}, which another release of skill-up made.`;
    request.host.listener({ type: "notice", level: "info", message });
  }
  // Cases that share a --workspace may build on each other, so they keep their order.
  const durations = request.workspace ? new Map<string, number>() : lastDurations(players);
  return { players, variants, oldCases, manifest, resumed, durations, ...reuse, pending };
}

export function findVariant(variants: Variant[], configuration: string): Variant {
  return variants.find((variant) => variant.configuration === configuration) as Variant;
}

async function freezeOld(
  { inputs }: Players,
  against: string,
): ReturnType<typeof import("./old-skill.js").freezeOldSkills> {
  return (await import("./old-skill.js")).freezeOldSkills(inputs, against);
}

/** Load warnings are noted in the report, because one may mean that a check was ignored. */
function warningsNote({ warnings }: Suite): string {
  return `The suite loaded with ${plural(warnings.length, "warning")}: see skill-up run --dry-run.`;
}

function listWarnings({ engine, judgeWarnings, request, suite, redactor }: Players): string[] {
  const realServers = suite.cases.some(({ mcpServers }) => mcpServers.some(({ mode }) => mode === "real"));
  const ofFlags = [
    request.recordMcp !== undefined &&
      !realServers &&
      "--record-mcp has no effect: no selected case uses a real MCP server.",
  ];
  return [...new Set([...engine.warnings, ...judgeWarnings, ...ofFlags.filter((text) => text !== false)])].map(
    redactor.text,
  );
}
