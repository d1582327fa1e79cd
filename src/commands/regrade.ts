import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { shortPath, UsageError } from "../base/errors/problems.js";
import { formatList } from "../base/text/printable.js";
import type { Engine } from "../engines/types.js";
import { needsModel } from "../grade/grade.js";
import { loadChosen } from "../plan/chosen.js";
import { requireConsent, vetOldSuite } from "../plan/consent/index.js";
import { type Casting, leaveAgentOut, withPlayers } from "../plan/players.js";
import { planRegrade, type RegradePlan } from "../plan/regrade.js";
import { changeHost, overlay, type Request } from "../plan/request.js";
import { placeTarget } from "../plan/targets.js";
import { runBatch } from "../run/batch.js";
import { Pool } from "../run/pool.js";
import { regradedTrials } from "../run/regrade/trial.js";
import { describeFilter } from "../store/find-runs.js";
import { plannedTrials, type RunFolder, readRunFolder, writeManifest } from "../store/manifest.js";
import type { StoredRun } from "../store/results/types.js";
import { createRunFolder, readRunSoFar, readTrial } from "../store/store.js";
import { findSuites } from "../suite/load.js";
import type { Suite } from "../suite/types.js";
import { storeVerdict } from "../verdict/command.js";

interface RegradePlaces {
  runDir: string;
  /** The suite's path, if it has moved since the run. */
  path: string | undefined;
  outputDir: string | undefined;
}

/** Applies today's checks to a stored run, as a new run. It calls judges, and never the agent. */
export async function regrade(places: RegradePlaces, given: Request): Promise<{ run: StoredRun; suite: Suite }> {
  const source = readRunFolder(resolve(places.runDir));
  const { info } = source.manifest;
  if (info.kind !== "eval")
    throw new UsageError(
      `${shortPath(source.dir)} is a ${info.kind} test, which has no checks to change.`,
      'Run the test again, or give a folder that "skill-up run" made.',
    );
  if (info.scripted === "replay")
    throw new UsageError(
      `${shortPath(source.dir)} is a replay, which costs nothing.`,
      'Use "skill-up run --replay" again.',
    );
  const choices = { ...overlay(source.manifest.choices, given.choices), record: undefined };
  const suite = loadChosen(findRunSuite(source, places.path), choices, given);
  const callsModels = !info.scripted && suite.cases.some(needsModel);
  await requireConsent([placeTarget(suite, choices, undefined)], given, { callsModels });
  const pool = new Pool(suite.parallelism, given.budget, given.host);
  return withPlayers(changeHost(given, { signal: pool.signal }), async ({ freeze, open }) => {
    const snapshot = await freeze(placeTarget(suite, choices, places.outputDir ?? dirname(source.dir)));
    const scripted = info.scripted as Engine["scripted"];
    const played = { engine: info.engine_name, skill_dir: source.manifest.skill_dir, scripted };
    const plan = await planRegrade(await open(snapshot, castGraders(suite, played)), source, async (old) => {
      await vetOldSuite(old, given, { callsModels });
      return open(await freeze(old), castGraders(old.suite, played));
    });
    const { include, exclude } = choices;
    const manifest = {
      ...plan.manifest,
      choices: { ...plan.manifest.choices, include, exclude },
      info: { ...plan.manifest.info, filter: describeFilter(choices) },
    };
    return { run: await executeRegrade({ ...plan, manifest }, pool), suite };
  });
}

async function executeRegrade(plan: RegradePlan, pool: Pool): Promise<StoredRun> {
  const { players, source, stale } = plan;
  const { suite, host } = players;
  const { dir, manifest } = createRunFolder(players.outputDir, plan.manifest, suite.root);
  const trials = plannedTrials(manifest).filter(
    (planned) => !stale.has(planned.entry.identity.case_id) && readTrial(source.dir, planned),
  );
  // The header says where the judges run now, which may not be where the agent ran.
  const info = { ...manifest.info, runtime: suite.environment.type };
  host.listener({ type: "run_started", info, dir, credential: "", pending: trials.length, kept: 0 });
  await runBatch(pool, host.listener, { dir, info: manifest.info, trials }, regradedTrials(plan, dir));
  pool.throwIfFailed();
  const reasons = [...stale].map(([id, reason]) => `${id} (${reason})`);
  if (reasons.length > 0)
    manifest.stop_reason = { kind: "needs_run", message: `these cases need a run: ${formatList(reasons)}` };
  manifest.stop_reason = pool.stopReason ?? manifest.stop_reason;
  writeManifest({ dir, manifest });
  const run = storeVerdict(readRunSoFar({ dir, manifest }));
  host.listener({ type: "run_finished", run });
  return run;
}

export function findRunSuite({ dir, manifest }: RunFolder, path: string | undefined): string {
  if (path !== undefined) return findSuites([path], { auto: true })[0] as string;
  const roots = [resolve(dir, manifest.root), manifest.info.skill_path ?? "."];
  const file = roots.map((root) => join(root, manifest.suite)).find((candidate) => existsSync(candidate));
  if (file) return file;
  throw new UsageError(
    `The suite of ${shortPath(dir)} is no longer where it was.`,
    "Give its path after the run folder.",
  );
}

/** For grading what `engine` played. No MCP server starts, and the agent's CLI is opened only if a judge may need it. */
export function castGraders(
  { cases }: Suite,
  { engine, skill_dir, scripted }: { engine: string; skill_dir: string; scripted?: Engine["scripted"] },
): Casting {
  const needsAgent = !scripted && cases.some((testCase) => needsModel({ ...testCase, mcpServers: [] }));
  return { agent: needsAgent ? undefined : leaveAgentOut(engine, scripted, skill_dir), startsServers: () => false };
}
