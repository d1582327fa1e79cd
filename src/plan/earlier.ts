import { resolve } from "node:path";
import { storedPath } from "../files/stored-path.js";
import type { RunListener } from "../results/events.js";
import { type Choices, type RunFolder, readableRuns, readRunFolder } from "../store/manifest.js";
import { listRunHomes } from "../store/runs.js";
import type { Cell } from "./cells.js";

/** What tells whose run a folder holds. Its cases are read again when they are needed, so that they fill no memory. */
interface RunHeader {
  dir: string;
  suite: string;
  roots: string[];
  started: string;
  choices: Choices;
}

/**
 * The stored runs in a command's output folders. A suite's runs are found wherever in its folder they lie, since that
 * changes when a second skill or a matrix is added.
 */
export class EarlierRuns {
  readonly #headers = new Map<string, RunHeader[]>();
  readonly #roots: Set<string>;
  readonly #listener: RunListener;

  constructor(cells: Cell[], listener: RunListener) {
    this.#roots = new Set(cells.map(({ suite }) => suite.root));
    this.#listener = listener;
  }

  /** Those of the cell's suite, on any engine, newest first. */
  *of(cell: Cell, wanted: (choices: Choices) => boolean = () => true): Generator<RunFolder> {
    const { root, skillName, file } = cell.suite;
    const suite = suiteKey(cell.trigger ? "trigger" : "eval", skillName, storedPath(root, file));
    for (const header of this.#in(cell.step === undefined ? cell.topDir : cell.outputDir)) {
      // Two skills of one command may have the same name. Otherwise a run may have come from another place.
      const ofNamesake = !header.roots.includes(root) && header.roots.some((other) => this.#roots.has(other));
      if (header.suite === suite && !ofNamesake && wanted(header.choices)) yield readRunFolder(header.dir);
    }
  }

  /** Those that stand for the cell: under a matrix, the runs on its engine and model. */
  ofCell(cell: Cell): Generator<RunFolder> {
    const { engine, model } = cell.choices;
    return this.of(
      cell,
      (stored) => cell.engineLabel === undefined || (stored.engine === engine && stored.model === model),
    );
  }

  #in(topDir: string): RunHeader[] {
    const headers = this.#headers.get(topDir) ?? this.#read(topDir);
    this.#headers.set(topDir, headers);
    return headers;
  }

  #read(topDir: string): RunHeader[] {
    const warn = (message: string): void => this.#listener({ type: "notice", level: "warning", message });
    const homes = listRunHomes(topDir).map((home) =>
      Array.from(readableRuns(home, warn), ({ dir, manifest: { info, suite, root, choices } }) => ({
        dir,
        suite: suiteKey(info.kind, info.skill_name, suite),
        roots: [resolve(dir, root), info.skill_path ?? ""],
        started: info.start_time,
        choices,
      })),
    );
    // Within a folder the numbers give the order, whatever the clocks of the machines said.
    for (const runs of homes) {
      for (const [index, run] of runs.entries())
        run.started = [run.started, runs[index - 1]?.started ?? "~"].sort()[0] ?? "";
    }
    return homes.flat().sort((a, b) => b.started.localeCompare(a.started));
  }
}

function suiteKey(kind: string, skillName: string, file: string): string {
  return JSON.stringify([kind, skillName, file]);
}
