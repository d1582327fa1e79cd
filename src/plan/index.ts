import { shortPath } from "../base/errors/problems.js";
import { formatList } from "../base/text/printable.js";
import { resolveSuite } from "./chosen.js";
import { EarlierRuns } from "./earlier.js";
import { type FrozenTarget, freezeTarget } from "./freeze/target.js";
import type { OpenOldSuite } from "./old-cases.js";
import { failedTargets } from "./only-failed.js";
import { type Plan, planRun } from "./plan.js";
import { withPlayers } from "./players.js";
import { findRecordings } from "./recordings.js";
import type { Request } from "./request.js";
import { resumedTargets } from "./resume.js";
import type { Changes } from "./since.js";
import { checkWorkspace, matrixTargets, nameTarget, type Target } from "./targets.js";

/** What a command will run. */
interface CommandPlan {
  plans: Plan[];
  /** The targets that `--since` left out. */
  unchanged: Target[];
}

/** Takes one target for each skill, and gives the targets that `--matrix`, `--resume` or `--only-failed` ask for. */
export function chooseTargets(skills: Target[], request: Request): Target[] {
  const earlier = new EarlierRuns(skills, request.host.listener);
  const all =
    request.mode === "resume"
      ? resumedTargets(skills, earlier, request)
      : skills.flatMap((target) => matrixTargets(target, request));
  const targets = request.mode === "only-failed" ? failedTargets(all, earlier, request) : all;
  for (const target of targets) checkWorkspace(target, request);
  return targets;
}

/**
 * Freezes the targets' inputs, opens their engines and plans their runs, so that set-up errors surface before any agent
 * starts. The copies and engines are cleaned up when `use` ends. `vetOldSuite` throws if the suite that `--against`
 * names lacks consent.
 */
export function withPlans<T>(
  targets: Target[],
  request: Request,
  use: (planned: CommandPlan) => Promise<T>,
  vetOldSuite: (old: Target, request: Request) => Promise<void>,
): Promise<T> {
  return withPlayers(request, async ({ freezer, freeze, open }) => {
    const earlier = new EarlierRuns(targets, request.host.listener);
    const changes = await openChanges(targets);
    const planned: CommandPlan = { plans: [], unchanged: [] };
    const openOldSuite: OpenOldSuite = async (old) => {
      await vetOldSuite(old, request);
      return open(await freeze(old));
    };
    for (const target of targets) {
      const whole = await freeze(target);
      const frozen =
        request.mode === "changed" && target.choices.record ? await onlyStale(target, whole, request) : whole;
      if (!frozen) continue;
      const touched = target.touched ?? (await changes?.listInputs(frozen, request.host.configFiles));
      if (touched?.length === 0) {
        planned.unchanged.push(target);
        continue;
      }
      if (touched) {
        const message = `${nameTarget(target)} runs because of a change to ${formatList(touched, 3)}.`;
        request.host.listener({ type: "notice", level: "info", message });
      }
      planned.plans.push(
        await planRun(await open({ ...frozen, touched }), earlier, planned.plans.length, openOldSuite),
      );
    }
    const used = await use(planned);
    warnOfLostFiles(freezer.keepLogs(), request);
    return used;
  });
}

/** The targets that `--since` leaves in. It opens no engine, so it needs no CLI and no key. */
export function listDueTargets(targets: Target[], request: Request): Promise<Target[]> {
  return withPlayers(request, async ({ freeze }) => {
    const changes = await openChanges(targets);
    const due: Target[] = [];
    for (const target of targets) {
      const touched = target.touched ?? (await changes?.listInputs(await freeze(target), request.host.configFiles));
      if (touched?.length !== 0) due.push(target);
    }
    return due;
  });
}

async function openChanges([first]: Target[]): Promise<Changes | undefined> {
  const since = first?.choices.since;
  return since === undefined ? undefined : new (await import("./since.js")).Changes(since);
}

function warnOfLostFiles(paths: string[], { host: { listener } }: Request): void {
  if (paths.length === 0) return;
  const message = `What was written to ${formatList(paths.map((path) => shortPath(path)))} went to the run's copy, which is deleted. To keep a file, write it by a full path outside the skill.`;
  listener({ type: "notice", level: "warning", message });
}

/** The target with only the cases whose recordings are stale or missing, if it has any. */
async function onlyStale(target: Target, frozen: FrozenTarget, request: Request): Promise<FrozenTarget | undefined> {
  const recordings = findRecordings(frozen);
  const only = target.suite.cases
    .filter(({ id, skip }) => skip === undefined && "stale" in (recordings.get(id)?.stored ?? {}))
    .map(({ id }) => id);
  if (only.length === target.suite.cases.length) return frozen;
  if (only.length === 0) {
    request.host.listener({ type: "notice", level: "info", message: `${nameTarget(target)} has no stale recording.` });
    return undefined;
  }
  const choices = { ...target.choices, only };
  const suite = resolveSuite(target.suite, choices, request);
  return freezeTarget({ ...target, choices, suite }, frozen.inputs.freezer, request);
}
