import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, sep } from "node:path";
import { messageOf, shortPath, UsageError } from "../../errors/problems.js";
import { isWithin } from "../../files/confine.js";
import { tryTo } from "../../files/try-to.js";
import { LABELS_DIR } from "../../store/paths.js";
import { ancestors } from "../../suite/skill.js";
import { skillFiles } from "../../suite/skill-files.js";
import type { SkillSource } from "../../suite/types.js";
import { removeTree } from "../../workspace/place.js";
import { TEMP_PREFIX, watchWorkspace } from "../../workspace/process/watchdog.js";
import { digestValue } from "../digest.js";
import { copyFile, copyInput, type Input, newInput } from "./copy.js";
import { copyTheRest, linkTheRest, stampsIn } from "./surroundings.js";

export interface FrozenSkill extends Input {
  /** Each installed file with the digest of its content. */
  files: [string, string][];
}

/**
 * Keeps a copy of what a command's trials depend on, so that an edit during the run changes nothing in it. Each path
 * is read once, however many suites, engines and trials use it.
 */
export class Freezer {
  readonly #dir: string;
  readonly #unwatch: () => void;
  readonly #fixtures = new Map<string, Input>();
  readonly #mirrored = new Map<string, Input>();
  readonly #skills = new Map<string, FrozenSkill>();
  /** The folders above each script. */
  readonly #scriptFolders = new Set<string>();
  readonly #skillRoots = new Set<string>();
  #stamps = new Map<string, string>();

  constructor() {
    const root = realpathSync.native(tmpdir());
    this.#unwatch = watchWorkspace([root]);
    this.#dir = mkdtempSync(join(root, `${TEMP_PREFIX}inputs-`));
  }

  /**
   * The folder of frozen copies. `/a/b` is copied to `<mirror>/a/b`, so that relative paths between copies still work.
   */
  get mirror(): string {
    return join(this.#dir, "mirror");
  }

  inMirror(path: string): string {
    return join(this.mirror, path.replace(/^([a-z]):/i, "$1"));
  }

  /** Copies a file or folder that will be put into workspaces. */
  fixture(source: string): Input {
    const to = join(this.#dir, "fixtures", String(this.#fixtures.size), basename(source));
    return remember(this.#fixtures, source, () => copyInput(source, to));
  }

  /** Copies a file or folder that the suite's scripts or judges read, to its place in the mirror. */
  file(source: string): Input {
    return remember(this.#mirrored, source, () => {
      const to = this.inMirror(source);
      // The path is already in the mirror if a parent folder, or a file inside it, was copied earlier.
      if (!existsSync(to)) return copyInput(source, to);
      const input = this.fixture(source);
      if (statSync(to).isDirectory()) for (const name of readdirSync(source)) this.file(join(source, name));
      return { ...input, path: to };
    });
  }

  /**
   * Copies a script. A symlink stays a link to its target's copy, because interpreters look for imports beside the real
   * file.
   */
  script(source: string): Input {
    const real = lstatSync(source).isSymbolicLink() ? realpathSync.native(source) : source;
    for (const file of [source, real]) this.surround(dirname(file));
    const [input, path] = [this.file(real), this.inMirror(source)];
    if (!existsSync(path)) symlinkSync(input.path, path);
    return { ...input, path, sources: [source, ...input.sources] };
  }

  /** Creates this folder in the mirror, and marks it and its parents for `linkSurroundings` to fill. */
  surround(folder: string): void {
    mkdirSync(this.inMirror(folder), { recursive: true });
    for (const parent of ancestors(folder)) this.#scriptFolders.add(parent);
  }

  /** Registers a skill root. If a script lies in it, `linkSurroundings` copies the whole folder. */
  addSkillRoot(root: string): void {
    if (!isWithin(root, this.#dir)) this.#skillRoots.add(root);
  }

  /** Copies only those files of a skill that get installed. */
  async skill(source: SkillSource): Promise<FrozenSkill> {
    const key = JSON.stringify(source);
    const known = this.#skills.get(key);
    if (known) return known;
    const paths = await skillFiles(source);
    const to = join(this.#dir, "skills", String(this.#skills.size), basename(source.path));
    return remember(this.#skills, key, () => copySkill(source.path, paths, to), source.path);
  }

  /**
   * Fills the folders around each copied script, so that it still finds its packages and any file whose path it
   * computes. The skill's files are copied, and others become links to the originals. Call it after all other copying.
   */
  linkSurroundings(): void {
    if (this.#scriptFolders.size === 0) return;
    for (const root of this.#skillRoots) if (this.#scriptFolders.has(root)) copyTheRest(root, this.inMirror(root));
    // Fill the parents of every copied file too, or they would hold that one file and hide its siblings.
    const holders = [...this.#mirrored.keys()].flatMap((path) => ancestors(dirname(path)));
    for (const folder of new Set([...this.#scriptFolders, ...holders]))
      linkTheRest(folder, this.inMirror(folder), this.#dir);
    for (const root of this.#skillRoots) this.#withholdLabels(root);
    this.#stamps = stampsIn(this.mirror);
  }

  /** Removes the judge labels from the mirror. A judge that could read them would score too well in `calibrate`. */
  #withholdLabels(root: string): void {
    const labels = join(root, LABELS_DIR);
    const copy = this.inMirror(labels);
    const named = [...this.#mirrored.keys()].some((path) => isWithin(labels, path));
    // If a parent folder is a link, this path leads to the original labels, which must not be deleted.
    const inCopy = tryTo(() => realpathSync.native(dirname(copy))) === dirname(copy);
    if (inCopy && !named) rmSync(copy, { recursive: true, force: true });
  }

  /**
   * Copies each new .log file that a script wrote in the mirror to the original folder. Other written files are not
   * copied back, because they would become inputs of the next run. Returns the original paths of those not copied.
   */
  keepLogs(): string[] {
    const written = this.#stamps.size > 0 ? [...stampsIn(this.mirror)] : [];
    return written.flatMap(([path, stamp]) => {
      if (this.#stamps.get(path) === stamp) return [];
      this.#stamps.set(path, stamp);
      const original = sep === "/" ? `/${path}` : path.replace(/^[a-z]/i, "$&:");
      const keep = (): boolean => {
        copyFileSync(join(this.mirror, path), original, constants.COPYFILE_EXCL);
        return true;
      };
      return path.endsWith(".log") && tryTo(keep) ? [] : [original];
    });
  }

  async close(): Promise<void> {
    this.keepLogs();
    await removeTree(this.#dir);
    this.#unwatch();
  }
}

export async function withFreezer<T>(use: (freezer: Freezer) => Promise<T>): Promise<T> {
  const freezer = new Freezer();
  return use(freezer).finally(() => freezer.close());
}

function copySkill(from: string, paths: string[], to: string): FrozenSkill {
  const input = newInput(from, to);
  const root = realpathSync.native(from);
  for (const folder of new Set([".", ...paths.map((path) => dirname(path))]))
    mkdirSync(join(to, folder), { recursive: true });
  const copies = paths.map((path) => {
    const real = realpathSync.native(join(from, path));
    if (!isWithin(root, real)) input.sources.push(real);
    return { path, ...copyFile(real, join(to, path), statSync(real), input) };
  });
  return {
    ...input,
    sources: [...input.sources, root],
    digest: digestValue(copies.map(({ path, digest }) => [path, digest])),
    files: copies.map(({ path, contentDigest }) => [path, contentDigest]),
  };
}

function remember<T>(known: Map<string, T>, key: string, copy: () => T, source = key): T {
  try {
    const value = known.get(key) ?? copy();
    known.set(key, value);
    return value;
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(`Cannot copy ${shortPath(source)} for the run: ${messageOf(error)}`);
  }
}
