import { runPassed } from "../results/primary.js";
import type { RunResult } from "../results/types.js";
import { weighDrops } from "../stats/alarms.js";
import { listOf, plural } from "../text/printable.js";
import { againstTrials, againstVerdict, failingCases } from "./against.js";

export interface CommandVerdict {
  /** Whether the command exits 0. */
  passed: boolean;
  /** In the order given. Store and report each `result`: it holds the run's verdict under this gate. */
  runs: { passed: boolean; result: RunResult }[];
  /** Such as `Failed against main: 1 of 20 runs failed: pdf (regressed). 1 case did not pass: pdf/merge.` */
  line: string;
}

/** One gate for all the runs of a command: with `--against`, they share its 5% of false alarms. */
export function commandVerdict(given: RunResult[]): CommandVerdict {
  const gated = given.filter(isGated);
  const evidence = gated.length > 1 ? weighDrops(gated.map(againstTrials)) : [];
  const runs = given.map((result) => {
    if (!isGated(result)) return { passed: runPassed(result), result };
    const against = { ...result.against, among: evidence[gated.indexOf(result)] };
    const { verdict, passed } = againstVerdict({ ...result, against });
    return { passed, result: { ...result, against: { ...against, verdict } } };
  });
  return { passed: runs.every(({ passed }) => passed), runs, line: verdictLine(runs) };
}

/** With `--against` the question is whether the edit made things worse, not whether every case passes. */
export function resultPassed(result: RunResult): boolean {
  return isGated(result) ? againstVerdict(result).passed : runPassed(result);
}

/** A shard holds only part of the evidence, so the gate waits for `merge`. */
function isGated(result: RunResult): result is RunResult & Required<Pick<RunResult, "against">> {
  return result.against !== undefined && !result.shard;
}

/** Names a run by its skill, and by its engine and model if the runs differ in those. */
function runNamer(results: RunResult[]): (result: RunResult) => string {
  const agentOf = ({ engine_name, model_name }: RunResult): string =>
    [engine_name, model_name].filter(Boolean).join(":");

  const matrix = new Set(results.map(agentOf)).size > 1;
  return (result) => (matrix ? `${result.skill_name} on ${agentOf(result)}` : result.skill_name);
}

function verdictLine(runs: CommandVerdict["runs"]): string {
  if (runs.length === 0) return "Passed: there was nothing to run.";
  const results = runs.map(({ result }) => result);
  const nameOf = runNamer(results);
  const ref = results.find(isGated)?.against.ref;
  const failed = runs
    .filter(({ passed }) => !passed)
    .map(({ result }) => {
      const why = result.partial ? "incomplete" : result.against?.verdict === "regressed" && "regressed";
      return why ? `${nameOf(result)} (${why})` : nameOf(result);
    });
  const word = `${failed.length > 0 ? "Failed" : "Passed"}${ref === undefined ? "" : ` against ${ref}`}`;
  const count = `${failed.length || runs.length} of ${plural(runs.length, "run")}`;
  const outcome = failed.length > 0 ? `${count} failed: ${listOf([...new Set(failed)])}` : `${count} passed`;
  // The gate ignores a case that fails with the old skill too, such as a new one, so the line lists the failing cases.
  const failing = new Set(results.flatMap((result) => failingCases(result).map((id) => `${result.skill_name}/${id}`)));
  const cases = failing.size > 0 ? ` ${plural(failing.size, "case")} did not pass: ${listOf([...failing])}.` : "";
  return `${word}: ${outcome}.${cases}`;
}
