import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import pLimit from "p-limit";
import { referenceEngine } from "../engines/reference.js";
import { shortPath, UsageError } from "../errors/problems.js";
import { needsModel } from "../grade/grade.js";
import { fingerprinter } from "../plan/fingerprint.js";
import { type Job, openJob, type Target } from "../plan/job.js";
import { overlay, type RunSettings } from "../plan/options.js";
import { identityOf, repeatOf } from "../plan/plan.js";
import { asReused, carryOver, storedTrials } from "../plan/reuse.js";
import { loadChosen, withoutOutput } from "../plan/targets.js";
import type { Fingerprint, StoredRun } from "../results/types.js";
import {
  caseKey,
  type Manifest,
  type PlannedCase,
  plannedTrials,
  type RunFolder,
  readRunFolder,
  writeManifest,
} from "../store/manifest.js";
import { createRunFolder, writeResult } from "../store/store.js";
import { readsWorkspace } from "../suite/case-rules.js";
import { findSuites } from "../suite/load.js";
import type { Case, Suite } from "../suite/types.js";
import { listOf } from "../text/printable.js";
import { checksMeetRedaction } from "./regrade-redacted.js";
import { hasAnswer, regradeTrial } from "./regrade-trial.js";

interface RegradePlaces {
  runDir: string;
  /** The suite, where it is no longer where the run found it. */
  path: string | undefined;
  outputDir: string | undefined;
}

/** Applies today's checks to a stored run, as a new run. It calls judges, and never the agent. */
export async function regrade(places: RegradePlaces, settings: RunSettings): Promise<{ run: StoredRun; suite: Suite }> {
  const source = readRunFolder(resolve(places.runDir));
  const { info } = source.manifest;
  if (info.kind !== "eval")
    throw new UsageError(`${shortPath(source.dir)} is a ${info.kind} test, which has no checks to change.`);
  const choices = overlay(source.manifest.choices, settings.choices);
  const suite = loadChosen(suiteFile(source, places.path), choices, settings);
  const target = withoutOutput({ suite, choices, outputDir: resolve(places.outputDir ?? dirname(source.dir)) });
  const job = await openGradingJob(target, source.manifest, settings);
  try {
    const { cases, stale, settled, sameChecks } = await replan(source.manifest, suite, job);
    const note = `Regraded from ${shortPath(source.dir)}: the agent did not run again.`;
    const notes = [...(info.notes ?? []).filter((text) => !text.startsWith("Regraded from")), note];
    const plan = { ...source.manifest, cases, info: { ...info, notes, start_time: new Date().toISOString() } };
    const folder = createRunFolder(target.outputDir, plan, suite.root);
    const byId = new Map(job.suite.cases.map((testCase) => [testCase.id, testCase]));
    const trials = plannedTrials(plan).filter(({ entry }) => !stale.has(entry.identity.case_id));
    await pLimit(settings.parallelism ?? suite.parallelism).map(trials, async (planned) => {
      const id = planned.entry.identity.case_id;
      const [stored] = settings.signal.aborted ? [] : storedTrials(source.dir, [planned]);
      if (!stored) return;
      const testCase = byId.get(id) as Case;
      const redacted = hasAnswer(stored.result) && checksMeetRedaction(testCase, stored);
      const stands = settled.has(id) || (redacted && sameChecks.has(id));
      if (stands && stored.result.status !== "ERROR") carryOver(stored, folder.dir, planned, asReused(stored));
      else if (redacted) stale.set(id, "its checks read text that was stored with a secret redacted");
      else if (!(await regradeTrial(job, testCase, stored, folder.dir))) {
        stale.set(id, "its checks need files that were too large to store");
      }
    });
    writeManifest(withStop(folder, stale, settings.signal));
    return { run: writeResult(folder), suite };
  } finally {
    await job.close();
  }
}

function suiteFile({ dir, manifest }: RunFolder, path: string | undefined): string {
  if (path !== undefined) return findSuites([path], { auto: true })[0] as string;
  const roots = [resolve(dir, manifest.root), manifest.info.skill_path ?? "."];
  const file = roots.map((root) => join(root, manifest.suite)).find((candidate) => existsSync(candidate));
  if (file) return file;
  throw new UsageError(`The suite of ${shortPath(dir)} is no longer where it was. Give its path after the run folder.`);
}

/** The agent's CLI and its MCP servers are needed only if a judge runs on it. */
function openGradingJob(target: Target, manifest: Manifest, settings: RunSettings): Promise<Job> {
  const suite = { ...target.suite, cases: target.suite.cases.map((testCase) => ({ ...testCase, mcpServers: [] })) };
  const judged = !manifest.info.scripted && suite.cases.some(needsModel);
  const standIn = judged ? undefined : { ...referenceEngine(), skillDir: manifest.skill_dir };
  return openJob({ ...target, suite }, settings, standIn);
}

/**
 * Today's cases, and by id why a case's stored trials cannot stand for it. A `settled` case has the same file rules
 * as then: they saw the real workspace, and a rebuilt one lacks such things as empty folders.
 */
async function replan(
  stored: Manifest,
  suite: Suite,
  job: Job,
): Promise<{ cases: PlannedCase[]; stale: Map<string, string>; settled: Set<string>; sameChecks: Set<string> }> {
  const fingerprints = fingerprinter(suite, Boolean(stored.info.scripted));
  const sides = new Map(stored.cases.map((entry) => [entry.identity.configuration, entry]));
  const entries = new Map(stored.cases.map((entry) => [caseKey(entry), entry]));
  const stale = new Map<string, string>();
  const settled = new Set<string>();
  const sameChecks = new Set<string>();
  const cases: PlannedCase[] = [];
  for (const testCase of suite.cases) {
    const today = await fingerprints.ofCase(testCase);
    for (const [configuration, peer] of sides) {
      const was = entries.get(`${testCase.id}/${configuration}`);
      if (was?.identity.fingerprint?.inputs !== today.inputs)
        stale.set(testCase.id, was ? "its prompt or context changed" : "it is new");
      const onlyRules = testCase.judges.members.every(({ type }) => type === "rule_based");
      if (was?.identity.fingerprint?.checks === today.checks) sameChecks.add(testCase.id);
      if (sameChecks.has(testCase.id) && onlyRules && readsWorkspace(testCase)) settled.add(testCase.id);
      // The trials are still those of the skill as it was.
      const fingerprint = { ...(peer.identity.fingerprint as Fingerprint), ...today };
      const identity = identityOf(job, testCase, configuration, fingerprint);
      cases.push({
        repeat: repeatOf(testCase, stored.choices, stored.info.against !== undefined),
        ...was,
        identity,
        min_pass_rate: testCase.minPassRate,
      });
    }
  }
  return { cases, stale, settled, sameChecks };
}

function withStop(folder: RunFolder, stale: Map<string, string>, signal: AbortSignal): RunFolder {
  const reasons = [...stale].map(([id, reason]) => `${id} (${reason})`);
  if (reasons.length > 0)
    folder.manifest.stop_reason = { kind: "needs_run", message: `these cases need a run: ${listOf(reasons)}` };
  if (signal.aborted) folder.manifest.stop_reason = { kind: "interrupted", message: "the regrade was interrupted" };
  return folder;
}
