import { cpSync, existsSync, lstatSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../base/errors/problems.js";
import { isWithin } from "../base/files/confine.js";
import { listNames } from "../base/files/folder.js";
import { storedPath } from "../base/files/stored-path.js";
import { readPathKind } from "../base/files/text-file.js";
import { tryTo } from "../base/files/try-to.js";
import type { Redactor } from "../base/secrets/redactor.js";
import { writeContent } from "../store/write.js";
import { listProjectPlaces, PROJECT_CONFIG, settingsFiles } from "../suite/config/user-config.js";
import { findSuites, NoCaseSelected } from "../suite/load.js";
import { PACKAGE_FOLDERS } from "../suite/packages.js";
import { ancestors, findCheckout, findSkillRoot, readSkill, testedSkill } from "../suite/skill.js";
import type { SkillSource, Suite } from "../suite/types.js";
import { loadChosen } from "./chosen.js";
import type { Freezer } from "./freeze/freezer.js";
import { checkOutTree, findCommit, git } from "./git.js";
import { isImportable } from "./importable.js";
import { matchMode } from "./old-ignored.js";
import { findOldPrefix } from "./old-place.js";
import { movedTo } from "./old-skill.js";
import type { Players } from "./players.js";
import { changeHost } from "./request.js";
import { Changes } from "./since.js";
import { skillDiff } from "./skill-diff.js";
import { type OldPlace, retarget, type Target } from "./targets.js";

/** By repository and commit, since the skills of a command share them. */
const checkouts = new WeakMap<Freezer, Map<string, string>>();

/**
 * The suite as `source`, a commit or a folder, has it. Nothing if that has no suite, none of the selected cases, or
 * plainly the same ones. `hidesEdit` is whether its skills have changed, and so has its list of them.
 */
export async function loadOldSuite(
  players: Players,
  source: string,
): Promise<{ target: Target; hidesEdit: boolean } | undefined> {
  const today = players.inputs.original;
  const place = isAbsolute(source) ? placeFolder(today, source) : await placeCommit(players, source);
  if (!place) return undefined;
  const file = findOldFile(today, place);
  if (!file) return undefined;
  const { host, choices } = players;
  const { user, chosen } = host.configFiles ?? {};
  const configFiles = host.configFiles && {
    user,
    project: [...listProjectPlaces(file), ...host.configFiles.project],
    chosen: chosen && (findOldPath(chosen, place) ?? chosen),
  };
  const request = { ...changeHost(players.request, { configFiles }), strict: false };
  // A filter may name a case by the path of today's file.
  const [include, exclude] = [choices.include, choices.exclude].map((patterns) =>
    patterns?.map((text) =>
      isWithin(today.root, resolve(text)) && existsSync(text) ? storedPath(today.root, resolve(text)) : text,
    ),
  );
  let old: Suite;
  try {
    old = loadChosen(file, { ...choices, include, exclude }, request, { keepsBrokenCases: true });
  } catch (error) {
    if (error instanceof NoCaseSelected) return undefined;
    throw error;
  }
  const suite = {
    ...old,
    // A run has one engine and one list of skills. A custom engine's program lies in its own suite, though.
    engine: today.engine.custom ? old.engine : today.engine,
    skills: today.skills.map((skill) => {
      const path = findOldPath(skill.path, place);
      return path ? movedTo(skill, path, today) : skill;
    }),
  };
  const target = { ...retarget(players, { ...choices, record: undefined }, suite), old: place };
  return { target, hidesEdit: await hidesEdit(old, place, players.redactor) };
}

/** For skills that seem unchanged, or new: whether that is only because `skills` was edited too. */
export async function editsSkillList(players: Players, source: string): Promise<boolean> {
  const { file } = players.inputs.original;
  const before = isAbsolute(source)
    ? undefined
    : await git(dirname(file), ["rev-parse", `${source}:./${basename(file)}`]);
  if (before !== undefined && before === (await git(dirname(file), ["hash-object", "--", file]))) return false;
  const loaded = await loadOldSuite(players, source).catch((error: unknown) => {
    // An edit to the suite alone may be what mends it.
    if (!(error instanceof UsageError)) throw error;
  });
  return loaded?.hidesEdit === true;
}

/** Whether anything but the suite differs from the commit, so that an ignored file may have been built anew. */
export async function editsBeyondSuite({ root, privatePaths }: Suite, commit: string): Promise<boolean> {
  const own = [join(root, "evals"), ...privatePaths.definitions, ...privatePaths.named].map(resolveFolder);
  const changed = await new Changes(commit).listBelow(root, [findCheckout(realpathSync.native(root)) ?? root]);
  return changed.some(({ path }) => !own.some((place) => isWithin(place, path)));
}

/** Both sides install today's `skills`, so an edit to that list could leave out what the edit broke. */
async function hidesEdit(old: Suite, { today, top, dir }: OldPlace, redactor: Redactor): Promise<boolean> {
  const findToday = (path: string): string => {
    if (isWithin(old.root, path)) return join(today.root, relative(old.root, path));
    return isWithin(dir, path) ? join(top, relative(dir, path)) : path;
  };
  const isKept = ({ path, target, include, exclude }: SkillSource, index: number): boolean => {
    const now = today.skills[index];
    const places = [findToday(path), resolve(today.root, relative(old.root, path))].map(resolveFolder);
    const isSame = now && isDeepStrictEqual([target, include, exclude], [now.target, now.include, now.exclude]);
    return isSame === true && places.includes(resolveFolder(now.path));
  };
  if (old.skills.length === today.skills.length && old.skills.every(isKept)) return false;
  const edited = old.skills
    .filter(({ path }) => existsSync(findToday(path)))
    .map((skill) => movedTo(skill, findToday(skill.path), old));
  return (await skillDiff(old.skills, edited, redactor)) !== "";
}

function placeFolder(today: Suite, folder: string): OldPlace | undefined {
  return testedSkill(today)?.path === today.root ? { today, top: today.root, dir: folder } : undefined;
}

/** The whole repository is checked out, since a suite may name any of its files. */
async function placeCommit(players: Players, commit: string): Promise<OldPlace | undefined> {
  const { original: today, freezer } = players.inputs;
  const top = findCheckout(realpathSync.native(today.root));
  if (top === undefined || !(await findCommit(top, commit))) return undefined;
  const changes = new Changes(commit);
  const changed = (await changes.listBelow(top)).map(({ path }) => path);
  const inputs = (await changes.listInputs(players, players.host.configFiles)).map((path) => resolve(top, path));
  // Today's inputs cannot list a deleted case file that lay outside the skill.
  const mayLackCase = changed.some((path) => /\.ya?ml$/.test(path) && !existsSync(path));
  const mayChangeJudge =
    players.suite.cases.some((each) => players.inputs.findReaches(each).judges.mirrored) && inputs.some(isImportable);
  if (!mayLackCase && !mayChangeJudge && inputs.every(matchSkillFiles(players))) return undefined;

  const known = checkouts.get(freezer) ?? new Map<string, string>();
  checkouts.set(freezer, known);
  const dir = known.get(top + commit) ?? (await checkOut(top, commit, freezer));
  known.set(top + commit, dir);
  const root = realpathSync.native(today.root);
  const prefix = await findOldPrefix(today.skills.find(({ path }) => path === today.root) ?? readSkill(root), commit);
  const movedRoot = prefix === undefined || resolve(top, prefix) === root ? undefined : resolve(dir, prefix);
  const place = { today, top, dir, movedRoot };
  const { named, declared = [] } = today.privatePaths;
  const wanted = [today.root, ...named, ...declared, ...players.inputs.sources()].map(resolveFolder);
  const secret = today.environment.networkPolicy ? settingsFiles() : [];
  const outputs = [players.topDir, freezer.dir, ...players.request.outputs, ...secret].map(resolveFolder);
  const skipped = new Set([...changed, ...outputs, join(top, ".git")]);
  lendUntracked(top, dir, wanted, skipped);
  if (movedRoot) lendUntracked(root, movedRoot, wanted, skipped);
  // With no config above it, the old suite would get today's, as that of the working directory.
  const config = join(place.dir, PROJECT_CONFIG);
  const hasConfig = listProjectPlaces(today.file).some((path) => existsSync(path));
  if (hasConfig && !lstatSync(config, { throwIfNoEntry: false })) writeContent(config, "{}\n", 0o644);
  return place;
}

async function checkOut(top: string, commit: string, freezer: Freezer): Promise<string> {
  const scratch = mkdtempSync(join(freezer.dir, "old-"));
  const dir = join(scratch, "tree", basename(top));
  mkdirSync(dir, { recursive: true });
  const fault = await checkOutTree(top, commit, dir, join(scratch, "index"));
  if (fault !== undefined) throw new UsageError(`Cannot check out ${commit}: ${fault}`, "Give --against a folder.");
  // It bounds the suite's reach, and the search for config files, as in today's checkout.
  mkdirSync(join(dir, ".git"));
  return dir;
}

/** Whether a path is an installed file of the skills, and one that the suite does not name. */
function matchSkillFiles({ inputs, suite }: Players): (path: string) => boolean {
  const { skills, privatePaths } = inputs.original;
  const files = skills.flatMap(({ path }, index) =>
    inputs.skillAt(suite.skills[index]?.path ?? path).files.map((file) => join(realpathSync.native(path), file)),
  );
  const own = new Set(files);
  const named = new Set([...privatePaths.definitions, ...privatePaths.named].map(resolveFolder));
  return (path) => own.has(path) && basename(path) !== PROJECT_CONFIG && !ancestors(path).some((at) => named.has(at));
}

/**
 * What no commit has, such as an ignored fixture or a submodule's files, is the same on both sides. Nothing is written
 * through a link, which the commit could point anywhere.
 */
function lendUntracked(folder: string, copy: string, wanted: string[], skipped: Set<string>): void {
  for (const name of listNames(folder)) {
    const [from, to] = [join(folder, name), join(copy, name)];
    const isPackages = PACKAGE_FOLDERS.includes(name);
    const related = wanted.filter((path) => isWithin(path, from) || isWithin(from, path));
    if (skipped.has(from) || (related.length === 0 && !isPackages)) continue;
    const [now, old] = [from, to].map((path) => tryTo(() => lstatSync(path)));
    if (now?.isDirectory() && (old ? old.isDirectory() : !isPackages && listNames(from).length > 0)) {
      lendUntracked(from, to, related, skipped);
    } else if (!old && (now?.isDirectory() || now?.isSymbolicLink() || (now?.isFile() && name !== ".git"))) {
      mkdirSync(copy, { recursive: true });
      if (isPackages) symlinkSync(from, to, "junction");
      else cpSync(from, to, { recursive: true, verbatimSymlinks: true });
    } else if (now && old) matchMode(from, to);
  }
}

/** A skill's usual suite stands for its usual one then, whatever that was called. */
function findOldFile({ root, file }: Suite, place: OldPlace): string | undefined {
  const findUsual = (dir: string | undefined, auto: boolean): string | undefined =>
    dir && tryTo(() => findSuites([dir], { auto }))?.find((found) => findSkillRoot(found) === dir);
  const auto = [false, true].find((flag) => findUsual(root, flag) === file);
  return (auto === undefined ? undefined : findUsual(findOldPath(root, place), auto)) ?? findOldPath(file, place);
}

function findOldPath(path: string, { today, top, dir, movedRoot }: OldPlace): string | undefined {
  if (movedRoot && isWithin(today.root, path)) return findOldPath(path, { today, top: today.root, dir: movedRoot });
  const inside = [path, tryTo(() => realpathSync.native(path)) ?? path].find((each) => isWithin(top, each));
  const old = inside && join(dir, relative(top, inside));
  return old && readPathKind(old) ? old : undefined;
}

/** The path as git names it. */
function resolveFolder(path: string): string {
  return join(tryTo(() => realpathSync.native(dirname(path))) ?? dirname(path), basename(path));
}
