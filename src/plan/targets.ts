import { statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { shortPath, UsageError } from "../base/errors/problems.js";
import { confine } from "../base/files/confine.js";
import { findCli } from "../engines/built-in.js";
import type { Choices } from "../store/manifest.js";
import { defaultOutputDir } from "../store/runs.js";
import { formatMatrixEntry, parseMatrix } from "../suite/matrix.js";
import type { MatrixEntry, Suite } from "../suite/types.js";
import { digestText } from "./digest.js";
import type { Request } from "./request.js";

/** One suite on one engine: it becomes one run. */
export interface Target {
  suite: Suite;
  choices: Choices;
  /** What `choices` name, or else the suite. Change either's engine or model through `retarget`. */
  requested: { engine: string; provider: string | undefined; model: string | undefined };
  /** Where its `iteration-N` goes. */
  outputDir: string;
  /** The output folder that holds `outputDir`, and perhaps other skills' and engines' runs. */
  topDir: string;
  /** Under a matrix, its `engine[:model][@effort]`. */
  engineLabel?: string;
  /** Under `--since`: the changed files for which it was chosen, from the repository's top. */
  touched?: string[] | undefined;
  /** In an experiment: a description of this step. Only runs in its own `outputDir` then count as its earlier runs. */
  step?: string;
  /** In an experiment: the gate of `--against` passes only a gain. */
  needsGain?: boolean | undefined;
  /**
   * In an experiment, the suite's first skill is an edited copy. `path` is the user's skill, and `original` an unedited
   * copy.
   */
  copyOf?: { path: string; original: string };
  /** In an experiment: the runs of earlier steps, whose trials this one takes in place of its own. */
  reuses?: string[] | undefined;
  /** In an experiment: the user's files that the suite's scripts are to do without. */
  removed?: string[] | undefined;
  /** Set if `suite` is the one that `--against` names. */
  old?: OldPlace;
  /** In a trigger test: by case id and skill, whether the query should fire it; and notes for the report. */
  trigger?: { expected: Map<string, Record<string, boolean>>; notes: string[] };
}

/** Where an old suite lies: `dir` is the old version of the folder `top`, which holds `today`. */
export interface OldPlace {
  today: Suite;
  top: string;
  dir: string;
  /** The old skill root, if the edit has moved it. */
  movedRoot?: string | undefined;
}

/** Whether a query should fire any skill. Undefined outside a trigger test. */
export function shouldTrigger(trigger: Target["trigger"], caseId: string): boolean | undefined {
  return trigger && Object.values(trigger.expected.get(caseId) ?? {}).includes(true);
}

/** The target for a suite that has its output folder to itself. */
export function placeTarget(suite: Suite, choices: Choices, outputDir: string | undefined): Target {
  const dir = resolve(outputDir ?? defaultOutputDir(suite.root));
  return { ...resolveEngineChoice(suite, choices), outputDir: dir, topDir: dir };
}

/** The target in the same place with other choices, and perhaps with its suite loaded again. */
export function retarget(target: Target, choices: Choices, suite = target.suite): Target {
  return { ...target, ...resolveEngineChoice(suite, choices) };
}

function resolveEngineChoice(suite: Suite, choices: Choices): Pick<Target, "suite" | "choices" | "requested"> {
  const { engine = suite.engine.name, provider = suite.engine.provider, model = suite.engine.model } = choices;
  return { suite, choices, requested: { engine, provider, model } };
}

/** What messages call a target: its skill, and under a matrix its engine. */
export function nameTarget({ suite, engineLabel }: Target): string {
  return [suite.skillName, engineLabel].filter(Boolean).join(" on ");
}

/** With `several`, each skill gets a folder of its own in `outputDir`. */
export function skillTargets(
  suites: Suite[],
  choices: Choices,
  outputDir: string | undefined,
  several: boolean,
): Target[] {
  const roots = [...new Set(suites.map(({ root }) => root))];
  return suites.map((suite) => {
    const target = placeTarget(suite, choices, outputDir);
    if (outputDir === undefined || !several) return target;
    const name = basename(suite.root);
    const place = roots.filter((other) => basename(other).toLowerCase() === name.toLowerCase()).indexOf(suite.root);
    return { ...target, outputDir: join(target.topDir, place === 0 ? name : `${name}-${place + 1}`) };
  });
}

/**
 * A target for each entry of `--matrix`, or else of the suite's matrix. --engine, --model or --provider turns the
 * suite's off.
 */
export function matrixTargets(target: Target, { host: { apiKey, listener } }: Request): Target[] {
  const { matrix: given, engine, model, provider } = target.choices;
  const setAside = !given && (engine ?? model ?? provider) !== undefined;
  if (setAside && engine === undefined && target.suite.matrix.length > 0) {
    const message = `With --model or --provider, ${target.suite.skillName} runs on ${target.requested.engine} alone, and not on its matrix.`;
    listener({ type: "notice", level: "warning", message });
  }
  const written = given ? parseMatrix(given) : setAside ? [] : target.suite.matrix;
  if (written.length === 0) return [target];
  // With `--effort` filled in, two entries may turn out to be one.
  const matrix = written.map((entry) => formatMatrixEntry({ effort: target.choices.effort, ...entry }));
  const entries = parseMatrix(matrix, "The matrix");
  if (apiKey !== undefined && new Set(entries.map((entry) => findCli(entry.engine) ?? entry.engine)).size > 1) {
    throw new UsageError(
      "--api-key would go to every engine of the matrix.",
      "Set each provider's own variable instead.",
    );
  }
  return entries.map((entry) => ({
    ...retarget(target, {
      ...target.choices,
      engine: entry.engine,
      model: entry.model,
      effort: entry.effort,
      matrix,
    }),
    outputDir: join(target.outputDir, nameMatrixFolder(entry)),
    engineLabel: formatMatrixEntry(entry),
  }));
}

/**
 * The folder name for a matrix entry. If it had to be altered, a digest is added, so that `a/b` and `a:b` stay apart.
 */
export function nameMatrixFolder({ engine, model, effort }: MatrixEntry): string {
  const name = model === undefined ? engine : `${engine}-${model}`;
  const plain = name.replace(/[^\w.-]|\.$/g, "-").slice(0, 80);
  const folder = plain === name ? name : `${plain}-${digestText(name).slice(0, 6)}`;
  return effort ? `${folder}@${effort}` : folder;
}

export function checkWorkspace({ suite, topDir, choices }: Target, { workspace }: Request): void {
  if (workspace === undefined) return;
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UsageError(
      `--workspace must be an existing directory, and ${shortPath(workspace)} is not.`,
      "Make it, or give --workspace another.",
    );
  }
  const conflicts = {
    "the runtime none, sandbox or docker": suite.environment.type === "opensandbox",
    "parallelism 1": suite.parallelism !== 1,
    "a run with no baseline and no --against": suite.baseline || choices.against !== undefined,
    "a run with no matrix": choices.matrix !== undefined,
    "an --output-dir outside it": confine(workspace, topDir) !== undefined,
  };
  const [need] = Object.entries(conflicts).find(([, conflict]) => conflict) ?? [];
  if (need)
    throw new UsageError(
      `--workspace is shared by all cases, so it needs ${need}.`,
      "Change that, or leave out --workspace.",
    );
}
