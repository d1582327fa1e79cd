import { mkdirSync, mkdtempSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { readErrorMessage, shortPath, UsageError } from "../../base/errors/problems.js";
import { isWithin } from "../../base/files/confine.js";
import { removeTree } from "../../play/workspace/place.js";
import { TEMP_PREFIX, watchWorkspace } from "../../play/workspace/process/watchdog.js";
import { skillFiles } from "../../suite/skill-files.js";
import type { SkillSource } from "../../suite/types.js";
import { digestValue } from "../digest.js";
import { copyFile, copyInput, type Frozen } from "./copy.js";
import { Mirror, type MirrorPlan } from "./mirror.js";

export interface FrozenSkill extends Frozen {
  /** The installed files. */
  files: string[];
}

/**
 * Keeps a copy of what a command's trials depend on, so that an edit during the run changes nothing in it. Each path
 * is read once, however many suites, engines and trials use it.
 */
export class Freezer {
  readonly #dir: string;
  readonly #unwatch: () => void;
  readonly #fixtures = new Map<string, Frozen>();
  readonly #skills = new Map<string, FrozenSkill>();
  readonly #mirrors = new Map<string, Mirror>();

  constructor() {
    const root = realpathSync.native(tmpdir());
    this.#unwatch = watchWorkspace([root]);
    this.#dir = mkdtempSync(join(root, `${TEMP_PREFIX}inputs-`));
  }

  get dir(): string {
    return this.#dir;
  }

  /** Nothing is copied until the mirror is opened. */
  mirror(plan: MirrorPlan): Mirror {
    const dir = join(this.#dir, String(this.#mirrors.size), "mirror");
    // The skill may hold the temporary folder, and with it these copies.
    const withheld = [...plan.withheld, this.#dir];
    return remember(this.#mirrors, digestValue(plan), () => new Mirror(dir, { ...plan, withheld }), plan.root);
  }

  open(mirror: Mirror, root: string): void {
    copying(root, () => mirror.open());
  }

  /** Copies a file or folder that the suite names. */
  fixture(source: string): Frozen {
    const to = join(this.#dir, "fixtures", String(this.#fixtures.size), basename(source));
    return remember(this.#fixtures, source, () => copyInput(source, to));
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

  /** Returns the original paths of the files that scripts wrote in the mirrors, and that are lost. */
  keepLogs(): string[] {
    return [...this.#mirrors.values()].flatMap((mirror) => mirror.keepLogs());
  }

  async close(): Promise<void> {
    this.keepLogs();
    for (const mirror of this.#mirrors.values()) mirror.close();
    await removeTree(this.#dir);
    this.#unwatch();
  }
}

export async function withFreezer<T>(use: (freezer: Freezer) => Promise<T>): Promise<T> {
  const freezer = new Freezer();
  return use(freezer).finally(() => freezer.close());
}

function copySkill(from: string, files: string[], to: string): FrozenSkill {
  const root = realpathSync.native(from);
  const sources = [from, root];
  for (const folder of new Set([".", ...files.map((file) => dirname(file))]))
    mkdirSync(join(to, folder), { recursive: true });
  const digests = files.map((file) => {
    const real = realpathSync.native(join(from, file));
    if (!isWithin(root, real)) sources.push(real);
    return [file, copyFile(real, join(to, file), statSync(real))];
  });
  return { path: to, sources, digest: digestValue(digests), files };
}

function remember<T>(known: Map<string, T>, key: string, copy: () => T, source = key): T {
  const value = known.get(key) ?? copying(source, copy);
  known.set(key, value);
  return value;
}

function copying<T>(source: string, copy: () => T): T {
  try {
    return copy();
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `Cannot copy ${shortPath(source)} for the run: ${readErrorMessage(error)}`,
      "Make it readable or move it out, then run the command again.",
    );
  }
}
