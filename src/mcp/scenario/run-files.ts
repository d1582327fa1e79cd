import { join } from "node:path";
import { storedPath } from "../../files/stored-path.js";
import { type CaseTrials, deriveResult } from "../../results/derive.js";
import type { RunListener } from "../../results/events.js";
import type { CaseIdentity, RunInfo, StoredRun } from "../../results/types.js";
import { createRedactor } from "../../secrets/redactor.js";
import { claimRunDir } from "../../store/claim.js";
import { caseKey } from "../../store/manifest.js";
import { saveResult, writeTranscript } from "../../store/store.js";
import type { ScenarioFile } from "./file.js";
import { describeAction, transcriptOf, trialOf } from "./record.js";
import { runScenario } from "./run-file.js";
import type { StepSpec } from "./step.js";

interface RunOptions {
  outputDir: string;
  signal: AbortSignal;
  listener: RunListener;
}

const CONFIGURATION = "with_skill";

/** Runs the scenarios one after another and stores them as one run, with a case for each step. */
export async function runScenarios(scenarios: ScenarioFile[], options: RunOptions): Promise<StoredRun> {
  const { iteration, dir } = claimRunDir(options.outputDir);
  const redactor = createRedactor(scenarios.flatMap(({ secrets }) => secrets));
  const info: RunInfo = {
    kind: "scenario",
    skill_name: scenarios.length === 1 ? (scenarios[0]?.name ?? "") : "scenarios",
    schema_version: "v1alpha1",
    engine_name: "mcp",
    model_name: "",
    parallelism: 1,
    iteration,
    start_time: new Date().toISOString(),
  };
  const cases = planCases(scenarios);
  options.listener({ type: "run_started", info, dir, credential: "", pending: cases.size, kept: 0 });
  for (const scenario of scenarios) {
    for await (const report of runScenario(scenario, redactor, options.signal)) {
      const { identity, trials } = cases.get(report.spec) as CaseTrials;
      const trialDir = caseKey({ identity });
      const trial = redactor.value(trialOf(report, trialDir));
      if ("run" in report) {
        const transcript = redactor.value(transcriptOf(report.spec.action, report.run));
        writeTranscript(join(dir, trialDir), transcript);
      }
      trials.push(trial);
      const label = { ...identity, skill_name: info.skill_name, iteration, trial: 1, repeat: 1 };
      options.listener({ type: "trial_finished", trial: label, result: trial });
    }
  }
  const result = deriveResult({
    info,
    end_time: new Date().toISOString(),
    cases: redactor.value([...cases.values()]),
    unfinished: [...cases.values()]
      .filter(({ trials }) => trials.length === 0)
      .map(({ identity }) => ({ case_id: identity.case_id, configuration: CONFIGURATION, trial: 1 })),
    stop_reason: { kind: "interrupted", message: "interrupted" },
  });
  return saveResult({ dir, result });
}

function planCases(scenarios: ScenarioFile[]): Map<StepSpec, CaseTrials> {
  const cases = new Map<StepSpec, CaseTrials>();
  // In lower case, since ids name folders and some file systems ignore case.
  const taken = new Set<string>();
  for (const { name, file, steps } of scenarios) {
    for (const step of steps) {
      const base = `${slug(name)}--${slug(step.name)}`;
      let id = base;
      for (let number = 2; taken.has(id.toLowerCase()); number++) id = `${base}-${number}`;
      taken.add(id.toLowerCase());
      const identity: CaseIdentity = {
        case_id: id,
        title: `${name}: ${step.name}`,
        configuration: CONFIGURATION,
        prompt: describeAction(step.action),
        file: storedPath(process.cwd(), file),
      };
      cases.set(step, { identity, min_pass_rate: 1, trials: [] });
    }
  }
  return cases;
}

function slug(name: string): string {
  const letters = name.replace(/[^\p{L}\p{M}\p{N}_]+/gu, "-").replace(/^-|-$/g, "");
  return [...letters].slice(0, 30).join("") || "step";
}
