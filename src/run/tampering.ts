import { lstatSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { listNames } from "../base/files/folder.js";
import { tryTo } from "../base/files/try-to.js";
import type { Plan } from "../plan/plan.js";
import type { Players } from "../plan/players.js";
import type { Variant } from "../plan/variant.js";
import { voidAssessment } from "../play/transcript/contamination.js";
import type { Outcome } from "../store/results/types.js";
import { listAttachments } from "../suite/attachments.js";
import { listHiddenFolders, listPatches } from "../suite/case-rules.js";
import { PACKAGE_FOLDERS } from "../suite/packages.js";
import { isScript } from "../suite/scripts.js";
import type { Case } from "../suite/types.js";

/** Gives the name of something that has changed since the watch began. */
type Watch = () => string | undefined;
type Guard = (testCase: Case, variant: Variant, outcome: Outcome) => Outcome;

/** A run's later iterations use the same copies, so they are compared with the same stamps. */
const guards = new WeakMap<Players, Guard>();

/**
 * Stamps the frozen inputs, before any agent starts. The function that it returns makes an ERROR of a trial whose inputs
 * have changed since. It reads no file, and looks only at what that trial used.
 */
export function guardFrozenInputs({ players, variants }: Plan): Guard {
  const known = guards.get(players);
  if (known) return known;
  const watches = new Map<string, Watch>();
  const share = (key: string, start: () => Watch): Watch =>
    watches.get(key) ?? (watches.set(key, start()).get(key) as Watch);
  const watchWhole = (path: string): Watch => share(path, () => watchPaths(dirname(path), [path, ...listBelow(path)]));
  const { judgeMirror, playMirror, original } = players.inputs;
  // A sandbox or a container cannot change a copy of the skill root, which may be large.
  const isWritable = original.environment.type === "none";

  const watchCase = (testCase: Case): Watch[] => {
    const { context, expect, judges } = testCase;
    const reaches = players.inputs.findReaches(testCase);
    const scripts = judges.members.flatMap((judge) => (judge.type === "script" ? judge.script : []));
    const named = [
      ...[context.repoFixture, context.git.applyDiff, ...expect.map(({ golden_file }) => golden_file)].flatMap(
        (path) => path ?? [],
      ),
      ...context.copies.map(({ from }) => from),
      ...listAttachments(testCase).map(({ file }) => file),
      ...scripts,
      ...listHiddenFolders(testCase),
      ...listPatches(testCase),
      ...judges.members.flatMap((judge) => (judge.type === "agent_judge" ? judge.skills.map(({ path }) => path) : [])),
    ];
    const watchMirror = (mirror: typeof judgeMirror, counts: (path: string) => boolean): Watch =>
      share(`${mirror.dir} ${counts.name}`, () => {
        const files = listBelow(mirror.dir, [...PACKAGE_FOLDERS, "__pycache__"]).filter(
          (path) => counts(path) && isFile(path),
        );
        return watchPaths(mirror.pathOf(original.root), files);
      });
    const isJudged = reaches.judges.mirrored || judges.members.some(({ type }) => type === "agent_judge");
    return [
      ...named.map(watchWhole),
      ...scripts.map((script) => share(`beside ${dirname(script)}`, () => watchNewScripts(dirname(script)))),
      ...(isWritable && isJudged ? [watchMirror(judgeMirror, isNoLog)] : []),
      // Servers and set-up steps may keep data beside themselves.
      ...(isWritable && (reaches.setUp.mirrored || reaches.agent.mirrored) ? [watchMirror(playMirror, isScript)] : []),
    ];
  };
  const ofCases = new Map(players.suite.cases.map((testCase) => [testCase.id, watchCase(testCase)]));
  const ofVariants = new Map(variants.map((variant) => [variant, variant.skills.map(({ path }) => watchWhole(path))]));

  const guard: Guard = (testCase, variant, outcome) => {
    const used = [...(ofCases.get(testCase.id) ?? []), ...(ofVariants.get(variant) ?? [])];
    const changed = used.reduce<string | undefined>((found, watch) => found ?? watch(), undefined);
    if (changed === undefined) return outcome;
    const error = `an agent or a script changed the run's copy of ${players.redactor.text(changed)}, which this trial depends on. Use --runtime sandbox, which keeps the copy read-only`;
    return { ...outcome, ...voidAssessment(outcome, error) };
  };
  guards.set(players, guard);
  return guard;
}

/** No program can set a file's ctime, so a change that was undone shows too. A folder's shows what was added to it. */
function watchPaths(base: string, paths: string[]): Watch {
  const stamp = (path: string): string | undefined => {
    const stats = tryTo(() => lstatSync(path));
    return stats && `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
  };
  const stamps = paths.map(stamp);
  return () => {
    const changed = paths.findLast((path, index) => stamp(path) !== stamps[index]);
    return changed && relative(base, changed);
  };
}

/** A new script beside a judge can take the place of a module that the judge imports. */
function watchNewScripts(folder: string): Watch {
  const names = new Set(listNames(folder));
  return () => listNames(folder).find((name) => isScript(name) && !names.has(name));
}

/** Links are not followed. */
function listBelow(top: string, skipped: string[] = []): string[] {
  const paths = [top];
  for (const path of paths) {
    if (skipped.includes(basename(path)) || !tryTo(() => lstatSync(path).isDirectory())) continue;
    for (const name of listNames(path)) paths.push(join(path, name));
  }
  return paths.slice(1);
}

function isFile(path: string): boolean {
  return tryTo(() => lstatSync(path).isFile()) === true;
}

function isNoLog(path: string): boolean {
  return !path.endsWith(".log");
}
