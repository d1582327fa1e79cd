import { existsSync } from "node:fs";
import { join } from "node:path";
import { shortPath, UsageError } from "../../base/errors/problems.js";
import { storedPath } from "../../base/files/stored-path.js";
import { createRedactor, listSecrets } from "../../base/secrets/redactor.js";
import { withoutOutputs } from "../../plan/freeze/target.js";
import { storableChoices } from "../../plan/manifest.js";
import { changeHost, type Request } from "../../plan/request.js";
import type { Target } from "../../plan/targets.js";
import { exactPatch } from "../../play/workspace/diff.js";
import { Pool } from "../../run/pool.js";
import {
  createExperiment,
  type ExperimentFolder,
  type ExperimentRecord,
  listExperiments,
} from "../../store/experiment.js";
import type { Choices } from "../../store/manifest.js";
import type { StoredRun } from "../../store/results/types.js";
import { writeContent } from "../../store/write.js";
import { isSkill, testedSkill } from "../../suite/skill.js";
import { skillFiles } from "../../suite/skill-files.js";
import type { Case, SkillSource } from "../../suite/types.js";
import { runTargets } from "../run.js";
import { copySkill, differences, listFiles } from "./skill-copy.js";

/** Some of the cases, on one copy of the skill. */
export interface ExperimentStep {
  /** Its folder's name. */
  name: string;
  /** Shown in the progress output. */
  label: string;
  skill: string;
  cases: Case[];
  choices: Choices;
  /** Earlier steps whose trials stand for this one's, so that a gate pays only for its fresh trials. */
  reuses?: StoredRun[];
  /** Its gate passes only a gain. */
  needsGain?: boolean;
  /** The user's files that the suite's scripts are to do without. */
  removed?: string[];
}

/** The experiment has not finished, and `--resume` goes on with it. */
export class Stopped extends Error {}

export function nameSubject({ suite }: Target): string {
  return `${suite.skillName} ${storedPath(suite.root, suite.file)}`;
}

/** The experiment that `--resume` continues. */
export function latestExperiment(command: string, target: Target): ExperimentFolder {
  const [latest] = listExperiments(target.topDir, command, nameSubject(target));
  if (latest) return latest;
  throw new UsageError(
    `--resume: ${shortPath(target.topDir)} holds no ${command} of ${target.suite.skillName} yet.`,
    "Leave out --resume to start one.",
  );
}

export function skillUnderTest({ suite, topDir }: Target): SkillSource {
  const tested = testedSkill(suite);
  if (tested && isSkill(tested.path)) return withoutOutputs(tested, [topDir]);
  throw new UsageError(
    `${shortPath(suite.file)} tests no single skill: it installs a plugin, or no folder with a SKILL.md.`,
    "Give the folder of one skill that has its own evals/.",
  );
}

/** Runs on edited copies of a skill, all under one budget. The user's own files are read once, at the start. */
export class Experiment {
  readonly target: Target;
  readonly request: Request;
  readonly folder: ExperimentFolder;
  readonly pool: Pool;
  /** The copy of the skill as the user has it. */
  readonly original: string;

  private constructor(target: Target, request: Request, folder: ExperimentFolder) {
    this.target = target;
    this.folder = folder;
    this.pool = new Pool(target.suite.parallelism, request.budget, request.host);
    // Each step goes on with its own run if it has one, and else starts one.
    this.request = { ...changeHost(request, { signal: this.pool.signal }), mode: "resume" };
    this.original = this.copyPath("original");
  }

  static async open(
    command: string,
    target: Target,
    request: Request,
    options: ExperimentRecord["options"],
  ): Promise<Experiment> {
    const skill = skillUnderTest(target);
    const record = { subject: nameSubject(target), choices: storableChoices(target.choices), options };
    const folder =
      request.mode === "resume" ? latestExperiment(command, target) : createExperiment(target.topDir, command, record);
    const experiment = new Experiment(target, request, folder);
    const { original } = experiment;
    if (!existsSync(original)) await copySkill(skill, original);
    else if (differences(original, skill.path, [...listFiles(original), ...(await skillFiles(skill))]).length > 0)
      throw new UsageError(
        `Cannot resume ${shortPath(folder.dir)}: the skill's files changed.`,
        "Leave out --resume to start afresh.",
      );
    return experiment;
  }

  copyPath(name: string): string {
    return join(this.folder.dir, "skills", name);
  }

  tell(level: "info" | "warning", message: string): void {
    this.request.host.listener({ type: "notice", level, message });
  }

  /**
   * Runs the steps together, so that provider trouble affects them equally. Rejects with `Stopped` if any is partial.
   */
  async run(steps: ExperimentStep[]): Promise<StoredRun[]> {
    const targets = steps.map((step) => this.#makeTarget(step));
    const { runs } = await runTargets(targets, this.request, { pool: this.pool });
    if (runs.some(({ run }) => run.result.partial)) throw this.stopped();
    return runs.map(({ run }) => run);
  }

  async runOne(step: ExperimentStep): Promise<StoredRun> {
    return (await this.run([step]))[0] as StoredRun;
  }

  stopped(): Stopped {
    return new Stopped(`Stopped: ${this.pool.stopReason?.message ?? "a run is incomplete"}. --resume goes on.`);
  }

  /** Writes the patch from the user's skill to `copy`, and returns the patch's path. */
  writePatch(name: string, copy: string): string {
    const file = join(this.folder.dir, name);
    writeContent(
      file,
      exactPatch(
        differences(this.original, copy),
        createRedactor(listSecrets(this.request.host.env), { shapes: false }),
      ),
      0o644,
    );
    return file;
  }

  #makeTarget({ name, label, skill, cases, choices, reuses, needsGain, removed }: ExperimentStep): Target {
    const { suite } = this.target;
    const tested = testedSkill(suite) as SkillSource;
    const copy = { ...tested, path: skill, include: [], exclude: [], withheld: [] };
    return {
      ...this.target,
      suite: { ...suite, cases, baseline: false, skills: [copy, ...suite.skills.filter((other) => other !== tested)] },
      choices: { ...this.target.choices, ...choices },
      outputDir: join(this.folder.dir, name),
      step: label,
      needsGain,
      removed,
      reuses: reuses?.map(({ dir }) => dir),
      copyOf: { path: tested.path, original: this.original },
    };
  }
}
