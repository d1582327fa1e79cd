import { existsSync, lstatSync, lutimesSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { tryTo } from "../../base/files/try-to.js";
import { TEMP_PREFIX, watchPath } from "../../play/workspace/process/watchdog.js";

const NOWHERE = "not/in/the/copy";
/** Where the wires go if the temporary folder keeps no access times. */
const IN_MEMORY = "/dev/shm";

interface Wire {
  wire: string;
  original: string;
  /** For a log: where a script's writing to it lands. */
  written: string | undefined;
}

/** The files that a copy lacks. */
interface Missing {
  neighbours: string[];
  /** Those that an experiment took out of the skill. */
  removed: string[];
}

/**
 * Tells when a script reaches for a file that its copy lacks, even if it says nothing, as a loop over a missing folder
 * does. A link stands in each such file's place. It leads through a second link, the wire, to nothing, and Linux
 * stamps a link's time of access when it is followed. The wires lie apart because a sandbox shows the copy read-only.
 * Where nothing is stamped, a neighbour's wire leads to the original, so that the script finds what it would in place.
 */
export class Tripwires {
  readonly dir: string;
  readonly #unwatch: () => void;
  readonly #wires: Wire[] = [];
  readonly #tripped: string[] = [];
  readonly #turns = new Set<Promise<unknown>>();
  #lastAlone: Promise<unknown> | undefined;

  constructor(dir: string, { neighbours, removed }: Missing, pathOf: (original: string) => string) {
    mkdirSync(dir);
    const stamping = stampsLinks(dir) ? dir : findFolderInMemory();
    this.dir = stamping ?? dir;
    this.#unwatch = watchPath(this.dir);
    for (const [index, original] of [...neighbours, ...removed].entries()) {
      const wire = join(this.dir, String(index));
      const isNeighbour = index < neighbours.length;
      const written = isNeighbour && original.endsWith(".log") ? `${wire}.log` : undefined;
      // This fails where the copy has the file.
      tryTo(() => {
        symlinkSync(wire, pathOf(original));
        symlinkSync(isNeighbour && !stamping ? original : (written ?? NOWHERE), wire);
        lutimesSync(wire, 0, 0);
        if (stamping) this.#wires.push({ wire, original, written });
      });
    }
  }

  /** Returns a function that names a file which was reached for since, by any script. */
  watch(): () => string | undefined {
    const start = this.#collect().length;
    return () => this.#collect()[start];
  }

  /** Scripts run side by side. One that is to be `alone` waits for those before it, and those after it wait for it. */
  takeTurn<T>(run: () => Promise<T>, alone: boolean): Promise<T> {
    const turn = Promise.allSettled(alone ? [...this.#turns] : [this.#lastAlone]).then(run);
    const ended: Promise<unknown> = Promise.allSettled([turn]).then(() => this.#turns.delete(ended));
    this.#turns.add(ended);
    if (alone) this.#lastAlone = ended;
    return turn;
  }

  /** The files that hold what scripts wrote to logs beside the skill. */
  listLogs(): { written: string; original: string }[] {
    return this.#wires.flatMap(({ written, original }) =>
      written && existsSync(written) ? { written, original } : [],
    );
  }

  close(): void {
    tryTo(() => rmSync(this.dir, { recursive: true, force: true }));
    this.#unwatch();
  }

  #collect(): string[] {
    for (const { wire, original, written } of this.#wires) {
      if (!lstatSync(wire, { throwIfNoEntry: false })?.atimeMs) continue;
      if (!written || !existsSync(written)) this.#tripped.push(original);
      lutimesSync(wire, 0, 0);
    }
    return this.#tripped;
  }
}

function findFolderInMemory(): string | undefined {
  const folder = tryTo(() => mkdtempSync(join(IN_MEMORY, TEMP_PREFIX)));
  if (folder === undefined || stampsLinks(folder)) return folder;
  rmSync(folder, { recursive: true });
  return undefined;
}

function stampsLinks(folder: string): boolean {
  const probe = join(folder, "probe");
  const stamp = tryTo(() => {
    symlinkSync(NOWHERE, probe);
    lutimesSync(probe, 0, 0);
    existsSync(probe);
    return lstatSync(probe).atimeMs;
  });
  return Boolean(stamp);
}
