import { wilson } from "../../verdict/stats/wilson.js";
import { groupBy } from "./group-by.js";
import type { CaseResult, Rate, RunInfo, RunResult, TrialResult } from "./types.js";

const NEVER_FIRED =
  "The skill fired in no trial. Before you blame its description, check that the engine can load it: try a query that names it.";

/** What one query showed of one skill that lists it. */
interface Answer {
  skill: string;
  wanted: boolean;
  /** Whether most of the query's valid trials did as the skill wanted. */
  right: boolean;
  /** The skills that fired first in the trials that did not. */
  winners: string[];
}

export function summarizeTriggers(queries: CaseResult[], info: RunInfo): Pick<RunResult, "trigger" | "notes"> {
  const answers = queries.flatMap((query) => listAnswers(query, info.skill_name));
  const trials = queries.flatMap((query) => query.trials);
  const fired = queries.some((query) =>
    query.trials.some((trial) => listExpected(query, info.skill_name).some(([skill]) => hasFired(query, trial, skill))),
  );
  const isMissed = !fired && answers.some(({ wanted }) => wanted);
  const bySkill = groupBy(answers, ({ skill }) => skill);
  const skills = bySkill.map(([name, own]) => {
    const lost = own.filter(({ wanted, right }) => wanted && !right);
    return { name, ...measure(own), taken_by: count(lost.flatMap(({ winners }) => [...new Set(winners)])) };
  });
  return {
    trigger: {
      ...measure(answers),
      unknown: trials.filter(({ status }) => status === "ERROR").length,
      neighbours: count(answers.flatMap(({ wanted, winners }) => (wanted ? winners : []))),
      skills: skills.some(({ name }) => name !== info.skill_name) ? skills : undefined,
    },
    notes: isMissed ? [...(info.notes ?? []), NEVER_FIRED] : info.notes,
  };
}

function listExpected({ expected_skills, should_trigger = false }: CaseResult, tested: string): [string, boolean][] {
  return Object.entries(expected_skills ?? { [tested]: should_trigger });
}

/** With one skill, the trial's status says it. */
function hasFired({ expected_skills = {}, should_trigger }: CaseResult, trial: TrialResult, skill: string): boolean {
  if (Object.keys(expected_skills).length < 2) return trial.status === (should_trigger ? "PASS" : "FAIL");
  return trial.skills_used?.some(({ name }) => name === skill) ?? false;
}

function listAnswers(query: CaseResult, tested: string): Answer[] {
  if (query.status !== "PASS" && query.status !== "FAIL") return [];
  const valid = query.trials.filter(({ status }) => status === "PASS" || status === "FAIL");
  return listExpected(query, tested).map(([skill, wanted]) => {
    const wrong = valid.filter((trial) => hasFired(query, trial, skill) !== wanted);
    const winners = wrong.flatMap(({ skills_used: [first] = [] }) => first?.name ?? []);
    return { skill, wanted, right: wrong.length * 2 < valid.length, winners };
  });
}

function measure(answers: Answer[]): { precision: Rate; recall: Rate } {
  const total = (wanted: boolean, right: boolean): number =>
    answers.filter((answer) => answer.wanted === wanted && answer.right === right).length;
  const hits = total(true, true);
  return { precision: rate(hits, hits + total(false, false)), recall: rate(hits, hits + total(true, false)) };
}

function count(names: string[]): Record<string, number> {
  return Object.fromEntries(groupBy(names, String).map(([name, all]) => [name, all.length]));
}

function rate(hits: number, total: number): Rate {
  return total > 0 ? { hits, total, rate: hits / total, interval: wilson(hits, total) } : { hits, total, rate: null };
}
