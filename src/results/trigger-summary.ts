import { wilson } from "../stats/wilson.js";
import { ranToEnd } from "./times.js";
import type { CaseResult, Rate, RunInfo, RunResult, Status } from "./types.js";

const NEVER_FIRED =
  "The skill fired in no trial. Before you blame its description, check that the engine can load it: try a query that names it.";

export function summarizeTriggers(queries: CaseResult[], info: RunInfo): Pick<RunResult, "trigger" | "notes"> {
  const count = (wanted: boolean, status: Status): number =>
    queries.filter((query) => query.should_trigger === wanted && query.status === status).length;
  const hits = count(true, "PASS");
  const trials = queries.flatMap((query) => query.trials.map((trial) => ({ ...trial, wanted: query.should_trigger })));
  const fired = trials.some(({ status, wanted }) => status === (wanted ? "PASS" : "FAIL"));
  const observed = trials.some(ranToEnd);
  const winners = new Map<string, number>();
  for (const { status, wanted, skills_used: [winner] = [] } of trials) {
    if (wanted && status === "FAIL" && winner) winners.set(winner.name, (winners.get(winner.name) ?? 0) + 1);
  }
  return {
    trigger: {
      precision: rate(hits, hits + count(false, "FAIL")),
      recall: rate(hits, hits + count(true, "FAIL")),
      unknown: trials.filter(({ status }) => status === "ERROR").length,
      neighbours: Object.fromEntries(winners),
    },
    notes: observed && !fired ? [...(info.notes ?? []), NEVER_FIRED] : info.notes,
  };
}

function rate(hits: number, total: number): Rate {
  return total > 0 ? { hits, total, rate: hits / total, interval: wilson(hits, total) } : { hits, total, rate: null };
}
