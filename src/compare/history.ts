import { basename } from "node:path";
import { sampleTrials } from "../results/derive.js";
import { primaryResults } from "../results/primary.js";
import { ranToEnd, wallTime } from "../results/times.js";
import type { CaseResult, RunResult, RunSummary, Status, StoredRun } from "../results/types.js";
import { median, sum } from "../stats/describe.js";
import { tally } from "./pairs.js";

export interface HistoryRun
  extends RunSummary,
    Pick<RunResult, "kind" | "start_time" | "scripted" | "partial" | "shard"> {
  /** The folder's name: `iteration-3`. */
  name: string;
  path: string;
  skill_name: string;
  engine_name: string;
  model_name: string;
  /** Wall time. */
  duration_ms: number;
  /** The sum of the cases' medians. Timeouts are counted beside it. */
  agent_ms: number;
  timeouts: number;
  total_tokens: number | null;
  cost_usd: number | null;
  /** Whether the skill's files differ from those of the run before. Null if either run does not say. */
  skill_changed: boolean | null;
}

export interface HistoryCase {
  case_id: string;
  /** It both passed and failed while the skill, the case, the engine and the model stayed the same. */
  flaky: boolean;
  /** Of the valid trials of all runs. A reused trial counts only in the run that made it. */
  passes: number;
  valid: number;
  /** One for each run; null where it lacks the case. */
  statuses: (Status | null)[];
}

/** `skill-up history --format json`. Runs are oldest first. */
export interface History {
  skill_name: string;
  runs: HistoryRun[];
  cases: HistoryCase[];
}

interface Track {
  entry: HistoryCase;
  /** Whether it passed, each time it ran under the given conditions. */
  outcomes: Map<string, boolean[]>;
}

export function buildHistory(stored: Iterable<StoredRun>): History {
  const history: History = { skill_name: "", runs: [], cases: [] };
  const tracks = new Map<string, Track>();
  let skills = new Map<string, string | undefined>();
  for (const run of stored) {
    const cases = primaryResults(run.result.case_results);
    for (const result of cases) {
      const track = tracks.get(result.case_id) ?? newTrack(result.case_id);
      tracks.set(result.case_id, track);
      track.entry.statuses[history.runs.length] = result.status;
      record(track, result, run.result);
    }
    history.skill_name = run.result.skill_name;
    history.runs.push({ ...describeRun(run, cases), skill_changed: skillChanged(skills, cases) });
    skills = new Map(cases.map((result) => [result.case_id, result.fingerprint?.skill]));
  }
  history.cases = [...tracks.values()].map(({ entry }) => ({
    ...entry,
    statuses: history.runs.map((_, index) => entry.statuses[index] ?? null),
  }));
  return history;
}

function newTrack(case_id: string): Track {
  return { entry: { case_id, flaky: false, passes: 0, valid: 0, statuses: [] }, outcomes: new Map() };
}

function record({ entry, outcomes }: Track, result: CaseResult, run: RunResult): void {
  const { passes, valid } = tally(sampleTrials(result).filter((trial) => trial.reused_from === undefined));
  if (valid === 0) return;
  entry.passes += passes;
  entry.valid += valid;
  const conditions = JSON.stringify([
    result.fingerprint,
    run.engine_name,
    run.engine_version,
    run.model_name,
    run.scripted,
  ]);
  const seen = [...(outcomes.get(conditions) ?? []), passes > 0];
  outcomes.set(conditions, seen);
  const flips = seen.filter((passed, index) => index > 0 && passed !== seen[index - 1]).length;
  // The Go skill-up stores no fingerprint, so there one flip may be an edit's doing.
  entry.flaky ||= (passes > 0 && passes < valid) || flips >= (result.fingerprint ? 1 : 2);
}

function skillChanged(before: Map<string, string | undefined>, cases: CaseResult[]): boolean | null {
  const known = cases.filter((result) => result.fingerprint && before.get(result.case_id));
  return known.length === 0 ? null : known.some((result) => result.fingerprint?.skill !== before.get(result.case_id));
}

function describeRun({ dir, result }: StoredRun, cases: CaseResult[]): Omit<HistoryRun, "skill_changed"> {
  const { kind, skill_name, start_time, engine_name, model_name, scripted, partial, shard, summary } = result;
  const samples = cases.map(sampleTrials);
  return {
    name: basename(dir),
    path: dir,
    kind,
    start_time,
    skill_name,
    engine_name,
    model_name,
    scripted,
    partial,
    shard,
    ...summary,
    duration_ms: wallTime(result),
    agent_ms: sum(samples.map((trials) => median(trials.filter(ranToEnd).map((trial) => trial.duration_ms)))),
    timeouts: samples.flat().filter((trial) => trial.error_kind === "timeout").length,
    total_tokens: result.unknown_tokens?.includes("total_tokens") ? null : result.total_tokens,
    cost_usd: result.cost_usd ?? null,
  };
}
