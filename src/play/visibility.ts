import { readdirSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isWithin } from "../base/files/confine.js";
import { listNames } from "../base/files/folder.js";
import { storedPath } from "../base/files/stored-path.js";
import { readPathKind } from "../base/files/text-file.js";
import { tryTo } from "../base/files/try-to.js";
import { listCheckouts } from "../plan/freeze/git-state.js";
import type { Mirror } from "../plan/freeze/mirror.js";
import type { Players } from "../plan/players.js";
import { listNeighbours } from "../runtime/sandbox/neighbours.js";
import type { Site } from "../runtime/types.js";
import { TrialError } from "../store/results/trial-error.js";
import type { ErrorKind } from "../store/results/types.js";
import { addCaseEnv } from "../suite/environment.js";
import { isPlugin } from "../suite/plugin.js";
import { ancestors, isSkill } from "../suite/skill.js";
import type { Case } from "../suite/types.js";
import type { Attempt } from "./types.js";
import { locatePreparedCache } from "./workspace/prepared/location.js";
import type { SuiteView } from "./workspace/suite-view.js";

/** What a skill tells an agent, by the path in the skill. Its code stays, since the suite's programs may load any of it. */
const INSTRUCTIONS = /^references\/|\.mdx?$/i;

/** The case's environment, and the folders that a sandbox hides: the suite's own, and earlier results. */
export function agentView(attempt: Attempt): Pick<Site, "environment" | "hidden" | "origins" | "wiresDir"> {
  const { players, testCase } = attempt;
  const { suite, inputs, topDir } = players;
  const environment = { ...addCaseEnv(suite.environment, testCase), path: pathFolders(attempt) };
  if (environment.type === "none") return { environment, hidden: [] };
  const hidden = [...suiteFolders(players), topDir];
  // The copies lie in the temporary folder, which a sandbox hides. They show as their originals would.
  const { playMirror } = inputs;
  const instructions = listWithheldFiles(attempt, (file) => INSTRUCTIONS.test(file));
  const onPath = inputs.original.environment.path.filter((folder) => hidden.some((dir) => isWithin(dir, folder)));
  const expose = [
    ...onPath.flatMap((folder) => listBeside(players, folder, hidden)).map((path) => playMirror.pathOf(path)),
    ...environment.expose.flatMap((path) => [path, playMirror.pathOf(path)]),
    ...environment.path.filter((folder) => isAbsolute(folder) && folder !== suite.root),
    ...(inputs.findReaches(testCase).agent.mirrored
      ? [...listShownCopies(playMirror, instructions, hidden), ...playMirror.packages]
      : []),
    // A container gets copies of what only set-up and judges see, and installed packages are too large for that.
    ...(environment.type === "docker" ? [...playMirror.packages, ...inputs.judgeMirror.packages] : []),
  ];
  const answers = (suite.privatePaths.answers ?? []).filter(
    (path) => players.suitePaths.includes(path) && !hidden.some((dir) => isWithin(dir, path)),
  );
  const hasWires = environment.type === "docker" && inputs.findReaches(testCase).judges.mirrored;
  const neighbours = environment.type === "sandbox" ? listNeighbours(suite.root, players.host.env) : [];
  return {
    environment: { ...environment, expose },
    hidden: [...hidden, ...instructions, ...listSkillParts(attempt), ...answers, ...neighbours, locatePreparedCache()],
    origins: listRepositories(players),
    wiresDir: hasWires ? inputs.judgeMirror.layTripwires().dir : undefined,
  };
}

/** The repositories that have the answers: those that cases start from, and the suite's, with its history and other suites. */
export function listRepositories({ suite, old: place, choices: { against } }: Players): string[] {
  // Another version of the skill has the suite too.
  const old = against && (isSkill(against) || isPlugin(against)) ? [resolve(against)] : [];
  const own = suite.environment.type === "sandbox" ? [...listCheckouts(place?.today.root ?? suite.root), ...old] : [];
  return [...(suite.privatePaths.origins ?? []), ...own];
}

/** The folders of the skills that a baseline does without. One in which the case declares a file is listed in parts. */
function listSkillParts({ players: { inputs }, variant, testCase }: Attempt): string[] {
  if (variant.configuration !== "without_skill") return [];
  const { files } = testCase.dependsOn;
  const list = (path: string): string[] => {
    if (files.some((declared) => isWithin(declared, path))) return [];
    if (!files.some((declared) => isWithin(path, declared))) return [path];
    // Hiding a link would hide what it leads to, which may be the system's.
    const entries = tryTo(() => readdirSync(path, { withFileTypes: true })) ?? [];
    return entries.filter((entry) => !entry.isSymbolicLink()).flatMap(({ name }) => list(join(path, name)));
  };
  return inputs.original.skills.flatMap(({ path }) => list(path));
}

/** Those of a baseline's withheld files that stay in reach if the suite runs a program from the skill. */
export function listUnhiddenFiles(attempt: Attempt): string[] {
  const hidesNothing = attempt.players.suite.environment.type === "none";
  return listWithheldFiles(attempt, (file) => hidesNothing || !INSTRUCTIONS.test(file));
}

/** The files of the skills that a baseline must not read, where the user keeps them. */
function listWithheldFiles(
  { players: { inputs, suite }, variant, testCase }: Attempt,
  counts: (file: string) => boolean,
): string[] {
  if (variant.configuration !== "without_skill") return [];
  return inputs.original.skills
    .flatMap(({ path }, index) =>
      inputs
        .skillAt(suite.skills[index]?.path ?? path)
        .files.filter(counts)
        .map((file) => join(path, file)),
    )
    .filter((file) => !testCase.dependsOn.files.some((declared) => isWithin(declared, file)));
}

/** The copy of the skill root that the agent's programs run from, in parts if it must lack some `files`. */
function listShownCopies(playMirror: Mirror, files: string[], hidden: string[]): string[] {
  if (files.length === 0) return [playMirror.dir];
  const instructions = files.flatMap((file) => tryTo(() => realpathSync.native(playMirror.pathOf(file))) ?? []);
  const withheld = [...instructions, ...hidden];
  const list = (path: string): string[] => {
    const real = tryTo(() => realpathSync.native(path));
    if (!real || withheld.some((other) => isWithin(other, real) && isWithin(playMirror.dir, other))) return [];
    if (!isWithin(playMirror.dir, real))
      return playMirror.packages.some((dir) => realpathSync.native(dir) === real) ? [path] : [];
    if (!withheld.some((other) => isWithin(real, other))) return [path];
    const isLoop = isWithin(real, realpathSync.native(dirname(path)));
    return isLoop ? [] : listNames(path).flatMap((name) => list(join(path, name)));
  };
  return list(playMirror.dir);
}

/** What a program in a hidden folder finds around it: all there that neither is nor holds a file which the suite names. */
function listBeside({ suitePaths }: Players, folder: string, hidden: string[]): string[] {
  return ancestors(dirname(folder))
    .filter((parent) => hidden.some((dir) => isWithin(dir, parent)))
    .flatMap((parent) => listNames(parent).map((name) => join(parent, name)))
    .filter((path) => !suitePaths.some((named) => isWithin(path, named)));
}

/** Where a path of the user's skill lies in the trial's version of it, and in the suite's own. Nothing if the two are one. */
export function locateInVersion(
  { players: { suite, inputs, copyOf, old }, variant }: Attempt,
  path: string,
): { version: string; today: string } | undefined {
  // An old suite lies in the old skill.
  const isSuitesOwn = (variant.configuration === "old_skill") === (old !== undefined);
  if (isSuitesOwn && !copyOf) return undefined;
  const places = inputs.original.skills.map((skill, index) =>
    index === 0 && copyOf ? copyOf : { path: skill.path, original: suite.skills[index]?.path ?? skill.path },
  );
  const place = places.findIndex((skill) => isAbsolute(path) && isWithin(skill.path, path));
  const [today, version] = [places[place], variant.skills[place]];
  if (!today || !version) return undefined;
  const inSkill = relative(today.path, path);
  return { version: join(version.path, inSkill), today: join(today.original, inSkill) };
}

/** A folder that is part of a skill is that of the trial's version, or `--against` and `ablate` would miss a change there. */
function pathFolders(attempt: Attempt): string[] {
  const { suite, inputs } = attempt.players;
  return suite.environment.path.flatMap((frozen, index) => {
    const found = locateInVersion(attempt, inputs.original.environment.path[index] ?? "");
    if (!found) return frozen;
    if (readPathKind(found.version) === "folder") return found.version;
    // The suite's own folders are in no version. One that is the skill's, and that this version lacks, is left off.
    return readPathKind(found.today) === "folder" ? [] : frozen;
  });
}

/** A set-up step that does not ask for the skill root gets a folder that does not exist, so nothing there is an input. */
export function setUpView(players: Players, testCase: Case): SuiteView {
  const { inputs } = players;
  if (inputs.findReaches(testCase).setUp.mirrored) return buildView(players, inputs.playMirror, "setup");
  return { skillRoot: join(inputs.freezer.dir, "name-the-files-in-depends_on"), expose: [] };
}

export function judgeView(players: Players, { judges }: Case): SuiteView {
  const folders = judges.members.flatMap((judge) =>
    judge.type === "script" ? dirname(resolve(players.suite.root, judge.name)) : [],
  );
  return buildView(players, players.inputs.judgeMirror, "judge", folders);
}

function buildView(players: Players, mirror: Mirror, kind: ErrorKind, scriptFolders: string[] = []): SuiteView {
  const { root, environment } = players.suite;
  const originals = environment.type === "sandbox" ? [root, ...mirror.packages, ...suiteFolders(players)] : [];
  return {
    skillRoot: mirror.pathOf(root),
    expose: environment.type !== "none" ? [mirror.dir, ...originals] : [],
    watchReach() {
      const wires = kind === "judge" ? mirror.layTripwires() : undefined;
      const findTripped = wires?.watch();
      return {
        expose: wires ? [{ path: wires.dir, writable: true }] : [],
        check(output) {
          const tripped = findTripped?.();
          const path = mirror.findUnreachable(output, scriptFolders) ?? tripped;
          if (path !== undefined) throw new TrialError(kind, describeUnreachable(path, root));
        },
      };
    },
  };
}

/** Adds the remedy to the error of a server or an engine that looked for a file which its copy lacks. */
export function explainUnreachable({ inputs, suite }: Players, error: string): string {
  const path = inputs.playMirror.findUnreachable(error);
  return path === undefined ? error : `${describeUnreachable(path, suite.root)}\n${error}`;
}

function describeUnreachable(path: string, root: string): string {
  return `add ${storedPath(root, path)} to depends_on: a script looked for it, and it is not in the run's copy of the skill`;
}

/** The outermost of the suite's own folders, and their copies. */
function suiteFolders({ suite: { root }, suitePaths, inputs }: Players): string[] {
  const named = suitePaths.filter((path) => isWithin(root, path) && readPathKind(path) === "folder");
  const folders = [...new Set([join(root, "evals"), ...named])];
  return folders
    .filter((folder) => !folders.some((other) => other !== folder && isWithin(other, folder)))
    .flatMap((folder) => [folder, inputs.playMirror.pathOf(folder)]);
}
