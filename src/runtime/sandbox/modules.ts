import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { isWithin } from "../../base/files/confine.js";
import { listNames } from "../../base/files/folder.js";
import { isExecutable } from "../../base/files/programs.js";
import { readPathKind } from "../../base/files/text-file.js";
import { tryTo } from "../../base/files/try-to.js";
import { holdsResults } from "../../store/recognise.js";
import { PACKAGE_FOLDERS } from "../../suite/packages.js";
import { isScript } from "../../suite/scripts.js";
import { ancestors, isSkill } from "../../suite/skill.js";
import type { Variables } from "../types.js";
import type { Mount } from "./mounts.js";
import { isSystemPath } from "./system.js";
import { followProgram, holdsCredentials, listLinks, listPathFolders } from "./tools.js";

const MANIFESTS = ["package.json", "pyproject.toml", "setup.py"];
/** A package's own code, with the data that it loads. */
const CODE_FOLDER = /^(dist|build|lib|src)$/;
/** No program needs these, and they may hold a suite's answers. */
const ANSWERS = /^(evals|tests?|__tests__|fixtures)$/;
const OF_A_USER = /^\/(root|(.*\/)?(home|Users))\/|\/evals\//;
const MAX_ENTRIES = 5000;
/** Each costs every command a mount. */
const MAX_PATHS = 100;
const READABLE_BY_ALL = 0o004;
const STICKY = 0o1000;

const known = new Map<string, string[]>();

/** Whether any user of the machine can read this real path, and it lies in no home, suite or `closed` folder. */
export function isOpenFile(path: string, closed: string[]): boolean {
  const stats = tryTo(() => lstatSync(path));
  return stats?.isFile() === true && (stats.mode & READABLE_BY_ALL) !== 0 && isOpenPlace(path, closed);
}

/** The code that the programs among `paths` load. It uncovers nothing that is `closed`. */
export function showModules(paths: string[], home: string, closed: string[]): Mount[] {
  const files = paths.map(real).filter((path) => !isSystemPath(path) && (isScript(path) || isExecutable(path)));
  return show(files, closed, (file) => {
    if (!isOpenFile(file, [])) return [];
    const installed = followProgram(file, home);
    const prefixes = installed.filter((path) => basename(path) === "pyvenv.cfg").map(dirname);
    const isInstalled = file.includes("/node_modules/") || isEnvironment(dirname(dirname(file)));
    return [
      ...installed.filter((path) => path !== dirname(file)),
      ...prefixes.flatMap(listEditable),
      ...(isInstalled || !isSource(file) ? [] : listProject(dirname(file))),
    ];
  });
}

/** The same for tools on PATH that were installed from their source, as by `npm link` and `pip install -e`. */
export function showModulesOfTools(env: Variables, home: string, closed: string[]): Mount[] {
  const folders = listPathFolders(env);
  const linked = folders.flatMap((folder) =>
    remember(`links ${folder}`, () =>
      listLinks(folder)
        .map(real)
        .filter((file) => !isSystemPath(file) && !file.includes("/node_modules/")),
    ),
  );
  return [
    ...showModules(linked, home, closed),
    ...show(folders.map(dirname).filter(isEnvironment), closed, listEditable),
  ];
}

function show(places: string[], closed: string[], find: (place: string) => string[]): Mount[] {
  const candidates = places.filter((place) => isOpenPlace(place, closed));
  const covers = candidates.length > 0 ? closed.map(real) : [];
  return candidates
    .filter((place) => isOpenPlace(place, covers))
    .flatMap((place) => remember(place, () => find(place)))
    .filter((path) => isOpenPlace(real(path), covers))
    .map((path) => ({ kind: "implied", path }));
}

function remember(key: string, find: () => string[]): string[] {
  const paths = known.get(key) ?? find();
  known.set(key, paths);
  return paths;
}

function isOpenPlace(path: string, closed: string[]): boolean {
  return !OF_A_USER.test(path) && !closed.some((folder) => isWithin(folder, path));
}

function isEnvironment(prefix: string): boolean {
  return readPathKind(join(prefix, "pyvenv.cfg")) === "file";
}

/** A compiled program imports no scripts. */
function isSource(file: string): boolean {
  return isScript(file) || (lstatSync(file).size < 2 ** 20 && readText(file).startsWith("#!"));
}

/** The sources that a virtual environment's `.pth` files and setuptools' finders lead to. */
function listEditable(prefix: string): string[] {
  return listNames(join(prefix, "lib"))
    .map((python) => join(prefix, "lib", python, "site-packages"))
    .flatMap((site) =>
      listNames(site)
        .filter((name) => /\.pth$|^__editable__.*\.py$/.test(name))
        .flatMap((name) => readText(join(site, name)).match(/^\/.*|(?<=': ')\/[^']+/gm) ?? []),
    )
    .filter((folder) => isAbsolute(folder) && !isSystemPath(folder))
    .flatMap((folder) => listCode(real(folder)));
}

/** The code of the package that holds `folder`, and the packages that it can import. */
function listProject(folder: string, seen = new Set<string>()): string[] {
  const above = ancestors(folder).filter((dir) => !isShared(dir));
  const top = above.find((dir) => MANIFESTS.some((name) => readPathKind(join(dir, name)))) ?? folder;
  if (seen.has(top)) return [];
  seen.add(top);
  const installs = ancestors(folder)
    .map((dir) => join(dir, "node_modules"))
    .filter((path) => tryTo(() => lstatSync(path).isDirectory()));
  const needed = tryTo(() => Object.keys(JSON.parse(readText(join(top, "package.json"))).dependencies)) ?? [];
  // The packages of a workspace are links out of node_modules.
  const linked = installs
    .flatMap((install) => needed.filter((name) => !name.includes("..")).map((name) => real(join(install, name))))
    .filter((path) => !path.includes("/node_modules/"));
  const near = top === folder ? [] : listCode(folder);
  const whole = listCode(top);
  return [...installs, ...(whole.length > 0 ? whole : near), ...linked.flatMap((path) => listProject(path, seen))];
}

/** Such as `/srv` or `/var/tmp`, whose folders have nothing to do with each other. */
function isShared(folder: string): boolean {
  return dirname(dirname(folder)) === dirname(folder) || ((tryTo(() => lstatSync(folder).mode) ?? 0) & STICKY) !== 0;
}

/** The scripts at and below `top`, and its folders of code that hold nothing private. Nothing if they are too many. */
function listCode(top: string): string[] {
  let budget = MAX_ENTRIES;
  const walk = (folder: string, inCode: boolean): { paths: string[]; isClean: boolean } => {
    const names = listNames(folder);
    const isForeign = folder !== top && (ANSWERS.test(basename(folder)) || isShared(top) || isSkill(folder));
    budget -= names.length;
    if (budget < 0 || isForeign || holdsResults(folder, names)) return { paths: [], isClean: false };
    const isCode = inCode || names.includes("__init__.py") || (folder !== top && CODE_FOLDER.test(basename(folder)));
    const parts = names.map((name) => {
      const path = join(folder, name);
      const isOwn = !name.startsWith(".") && !PACKAGE_FOLDERS.includes(name);
      if (isOwn && tryTo(() => lstatSync(path).isDirectory())) return walk(path, isCode);
      const isWanted = isScript(name) || name === "package.json" || (isCode && !holdsCredentials(name));
      const isShown = isOwn && isWanted && isOpenFile(path, []);
      return { paths: isShown ? [path] : [], isClean: isShown };
    });
    const isClean = parts.every((part) => part.isClean);
    return { paths: isClean && names.length > 0 ? [folder] : parts.flatMap(({ paths }) => paths), isClean };
  };
  const { paths } = walk(top, false);
  return paths.length <= MAX_PATHS ? paths : [];
}

function readText(file: string): string {
  return tryTo(() => readFileSync(file, "utf8")) ?? "";
}

function real(path: string): string {
  return tryTo(() => realpathSync.native(path)) ?? path;
}
