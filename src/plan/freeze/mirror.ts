import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { shortPath, UsageError } from "../../base/errors/problems.js";
import { isToolCache } from "../../base/files/caches.js";
import { isWithin } from "../../base/files/confine.js";
import { listNames } from "../../base/files/folder.js";
import { storedPath } from "../../base/files/stored-path.js";
import { readPathKind } from "../../base/files/text-file.js";
import { tryTo } from "../../base/files/try-to.js";
import { isDotEnv } from "../../base/secrets/dotenv.js";
import { LIMITS } from "../../play/workspace/limits.js";
import { holdsResults, isResultEntry } from "../../store/recognise.js";
import { PACKAGE_FOLDERS } from "../../suite/packages.js";
import { belongsToSkill } from "../../suite/private-paths.js";
import { isScript } from "../../suite/scripts.js";
import { ancestors } from "../../suite/skill.js";
import { digestPortably, digestValue } from "../digest.js";
import { listScriptsBeside } from "./beside.js";
import { copyFile } from "./copy.js";
import { copyGitState } from "./git-state.js";
import { listAround, pickSettings } from "./neighbours.js";
import { listSought } from "./sought.js";
import { Tripwires } from "./tripwires.js";

export interface MirrorPlan {
  root: string;
  /** The installed skills' files. */
  installed: string[];
  /** What the suite names, such as fixtures. */
  named: string[];
  /** Left out of any folder that is copied. */
  withheld: string[];
  /** Left out unless they lie in a declared folder. */
  unshared: string[];
  /** Copied wherever they lie, even if withheld. */
  declared: string[];
  /** Like `declared`, and one outside `root` comes with the scripts beside it. */
  scripts: string[];
  /** Set if the agent can read the copy. It then has only the `.env` files that are declared or named. */
  hidesDotEnv?: boolean;
  /** Set if it is to have tripwires. It then has the settings around the skill that tools read unasked. */
  forJudges?: boolean;
  /** Unset if scripts run in a sandbox or a container, from which nothing is to be written to the user's folders. */
  isWritable: boolean;
  /** Left out, whatever names them. */
  removed: string[];
  /** For an old suite: today's checkout, to whose installed packages it has links. */
  lender?: string | undefined;
}

interface Digests {
  skill: string;
  suite: string;
}

const NEVER_COPIED = [".git", "__pycache__"];

/**
 * All that a suite's scripts can reach by a relative path: a copy of the skill root and of the declared files. `/a/b`
 * is copied to `<dir>/a/b`. Whatever is here is digested, so nothing needs to know which files a script reads.
 */
export class Mirror {
  readonly dir: string;
  /** The originals outside the skill root. */
  readonly sources: string[] = [];
  /** The folders whose scripts came with a script. */
  readonly scriptFolders = new Set<string>();
  /** The installed packages that are linked. */
  readonly packages: string[] = [];
  readonly #plan: MirrorPlan;
  readonly #realRoot: string;
  readonly #installed: Set<string>;
  readonly #named: Set<string>;
  readonly #withheld: Set<string>;
  readonly #unshared: Set<string>;
  /** By original path. */
  readonly #entries = new Map<string, string>();
  readonly #settings = new Set<string>();
  #stamps = new Map<string, string>();
  #digests: Digests | undefined;
  #portable: string[] | undefined;
  #tripwires: Tripwires | undefined;

  constructor(dir: string, plan: MirrorPlan) {
    this.dir = dir;
    this.#plan = plan;
    this.#realRoot = tryTo(() => realpathSync.native(plan.root)) ?? plan.root;
    this.#installed = new Set(plan.installed);
    this.#named = new Set(plan.named);
    const bothWays = (path: string): string[] => [path, this.#resolve(path) ?? path];
    this.#withheld = new Set(plan.withheld.flatMap(bothWays));
    this.#unshared = new Set(plan.unshared.flatMap(bothWays));
  }

  pathOf(original: string): string {
    return join(this.dir, original.replace(/^([a-z]):/i, "$1"));
  }

  /** Makes the copy on first use. The skill's files have their own digest, so that an edit there is told as such. */
  open(): Digests {
    this.#digests ??= this.#fill();
    return this.#digests;
  }

  /** The files that the suite does not name, such as a judge's library, digested for any checkout. */
  digestUnnamedPortably(): string[] {
    this.open();
    this.#portable ??= [...this.#entries.keys()]
      .filter((path) => !this.#settings.has(path))
      .filter(
        (path) => !this.#installed.has(path) && !this.#isNamed(path) && readPathKind(this.pathOf(path)) === "file",
      )
      .sort()
      .map((path) => digestPortably(this.pathOf(path)));
    return this.#portable;
  }

  /** Lays them on first use. Only for a copy that no agent sees. */
  layTripwires(): Tripwires {
    this.open();
    const { root, removed } = this.#plan;
    this.#tripwires ??= new Tripwires(
      `${this.dir}-wires`,
      { neighbours: listAround(root, this.sources), removed },
      (path) => this.pathOf(path),
    );
    return this.#tripwires;
  }

  close(): void {
    this.#tripwires?.close();
  }

  /** A file that a script's output shows it to have looked for here, and that only the user's folders have. */
  findUnreachable(output: string, folders: string[] = []): string | undefined {
    if (!this.#digests) return undefined;
    const tries = listSought(output, this.#plan.root, folders, (path) => this.pathOf(path));
    return tries.find((path) => !isToolCache(`${basename(path)}/`) && !existsSync(this.pathOf(path)));
  }

  /**
   * Adds each new .log file that a script wrote here to the original folder. Other written files are not copied back,
   * because they would become inputs of the next run. Returns the original paths of those.
   */
  keepLogs(): string[] {
    for (const { written, original } of (this.#plan.isWritable && this.#tripwires?.listLogs()) || [])
      tryTo(() => {
        appendFileSync(original, readFileSync(written));
        truncateSync(written);
      });
    const before = this.#stamps;
    this.#stamps = this.#digests ? readStamps(this.dir) : before;
    return [...this.#stamps].flatMap(([path, stamp]) => {
      if (before.get(path) === stamp) return [];
      const original = sep === "/" ? `/${path}` : path.replace(/^[a-z]/i, "$&:");
      const keep = (): boolean => {
        appendFileSync(original, readFileSync(join(this.dir, path)));
        return true;
      };
      return path.endsWith(".log") && !before.has(path) && tryTo(keep) ? [] : [original];
    });
  }

  #fill(): Digests {
    const { root, declared, scripts } = this.#plan;
    this.#copy(root);
    for (const path of [...declared, ...scripts]) this.#add(path);
    for (const script of scripts) this.#addScriptsBeside(script);
    if (this.#plan.forJudges) this.#addSettings();
    const above = new Set([root, ...this.sources].flatMap((path) => ancestors(dirname(path))));
    for (const folder of above) for (const name of PACKAGE_FOLDERS) this.#linkPackages(join(folder, name));
    this.#stamps = readStamps(this.dir);
    const digestAll = (ofSkill: boolean): string =>
      digestValue(
        [...this.#entries]
          .filter(([path, digest]) => digest !== "" && this.#installed.has(path) === ofSkill)
          .map(([path, digest]) => `${storedPath(root, path)}\0${digest}`)
          .sort(),
      );
    return { skill: digestAll(true), suite: digestAll(false) };
  }

  #add(path: string): void {
    const { root } = this.#plan;
    const inRoot = isWithin(root, path);
    if (!inRoot) this.sources.push(path);
    // A linked folder of the skill has been copied to its target's place.
    const folder = inRoot && path !== root ? this.#resolve(dirname(path)) : undefined;
    this.#copy(folder ? join(folder, basename(path)) : path, true);
  }

  #addSettings(): void {
    const neighbours = listAround(this.#plan.root, this.sources).filter((path) => !this.#entries.has(path));
    const { ofCode, ofSearches } = pickSettings(neighbours, [...this.#entries.keys()]);
    // An edit to .gitignore is no reason for --since to run a suite.
    this.sources.push(...ofCode);
    for (const path of [...ofCode, ...ofSearches]) {
      this.#settings.add(path);
      this.#copy(path);
    }
  }

  #addScriptsBeside(script: string): void {
    const { root } = this.#plan;
    if (!isScript(script) || readPathKind(script) !== "file") return;
    for (const place of new Set([script, this.#resolve(script) ?? script])) {
      if (isWithin(root, place)) continue;
      this.scriptFolders.add(dirname(place));
      for (const path of listScriptsBeside(place, root)) this.#add(path);
    }
  }

  #copy(path: string, declared = false): void {
    const stats = tryTo(() => lstatSync(path));
    const to = this.pathOf(path);
    if (!stats || this.#plan.removed.includes(path) || (existsSync(to) && !stats.isDirectory())) return;
    if (this.#entries.size > LIMITS.walkedEntries) {
      const limit = `more than the limit of ${LIMITS.walkedEntries} files`;
      throw new UsageError(
        `${shortPath(this.#plan.root)}, which the suite's scripts can read, holds ${limit}.`,
        "Move out what the scripts do not need, then run the command again.",
      );
    }
    mkdirSync(stats.isDirectory() ? to : dirname(to), { recursive: true });
    if (stats.isDirectory()) this.#copyFolder(path, declared);
    else if (stats.isSymbolicLink()) this.#copyLink(path);
    else if (stats.isFile()) this.#entries.set(path, copyFile(path, to, stats));
  }

  #copyFolder(folder: string, declared: boolean): void {
    const { root } = this.#plan;
    // A packages folder that is linked leads to the user's own files, which must not be written to.
    if (realpathSync.native(this.pathOf(folder)) !== this.pathOf(folder)) return;
    const names = readdirSync(folder);
    const results = holdsResults(folder, names);
    if (!this.#entries.has(folder)) {
      const isFixtureRepository = names.includes(".git") && !isWithin(folder, root) && this.#isNamed(folder);
      const git = isFixtureRepository ? copyGitState(folder, this.pathOf(folder)) : undefined;
      this.#entries.set(folder, git ?? (names.length === 0 ? "empty" : ""));
    }
    if (results && !declared && !belongsToSkill(folder, root)) return;
    for (const name of names) {
      const path = join(folder, name);
      if (PACKAGE_FOLDERS.includes(name)) this.#linkPackages(path);
      else if (NEVER_COPIED.includes(name) || (results && isResultEntry(name))) continue;
      else if (this.#installed.has(path) || !this.#isLeftOut(path, declared)) this.#copy(path, declared);
    }
  }

  /** A log that the suite does not name is a script's output, and would change the digest with every run. */
  #isLeftOut(path: string, declared: boolean): boolean {
    const isOptional = path.endsWith(".log") || (this.#plan.hidesDotEnv === true && isDotEnv(basename(path)));
    const needsDeclaring = this.#unshared.has(path) || (isOptional && !this.#isNamed(path));
    return this.#withheld.has(path) || (needsDeclaring && !declared);
  }

  /** A link leads to its target's copy, because interpreters look for imports beside the real file. */
  #copyLink(link: string): void {
    const { root } = this.#plan;
    const target = this.#resolve(link);
    if (target === undefined || this.#entries.has(link)) return;
    this.#entries.set(link, `link to ${storedPath(root, target)}`);
    symlinkSync(this.pathOf(target), this.pathOf(link), readPathKind(target) === "folder" ? "junction" : "file");
    if (isWithin(root, target) || isWithin(target, root) || this.#withheld.has(target)) return;
    this.sources.push(target);
    this.#copy(target);
    this.#addScriptsBeside(target);
  }

  #linkPackages(folder: string): void {
    if (!existsSync(folder) || this.#plan.removed.includes(folder)) return;
    const { lender } = this.#plan;
    const real = realpathSync.native(folder);
    const source = lender && isWithin(lender, real) && basename(real) === basename(folder) ? real : folder;
    // Any other link could lead anywhere, so a sandbox is not asked to show it.
    if (lstatSync(source).isDirectory()) this.packages.push(source);
    // A junction needs no rights on Windows.
    tryTo(() => symlinkSync(source, this.pathOf(folder), "junction"));
  }

  #isNamed(path: string): boolean {
    return ancestors(path).some((place) => this.#named.has(place));
  }

  /** The real path, but by way of `root` as it was given if it lies there. */
  #resolve(path: string): string | undefined {
    const real = tryTo(() => realpathSync.native(path));
    return real && isWithin(this.#realRoot, real) ? join(this.#plan.root, relative(this.#realRoot, real)) : real;
  }
}

/** Each file in a folder with its size and time, by its path from there. */
function readStamps(top: string): Map<string, string> {
  const stamps = new Map<string, string>();
  const folders = [""];
  for (const folder of folders) {
    for (const name of listNames(join(top, folder))) {
      const path = join(folder, name);
      const stats = tryTo(() => lstatSync(join(top, path)));
      if (stats?.isFile()) stamps.set(path, `${stats.size}:${stats.mtimeMs}`);
      else if (stats?.isDirectory() && ![...NEVER_COPIED, ...PACKAGE_FOLDERS].includes(name)) folders.push(path);
    }
  }
  return stamps;
}
