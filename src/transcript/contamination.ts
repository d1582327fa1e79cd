import type { Transcript } from "../results/transcript.js";
import type { SkillSigns } from "./skill-signs.js";
import { type AnsweredCall, answeredCalls, describeCall, type SkillEvent, skillRead } from "./skills-used.js";

interface OffLimits {
  /** The skill root. */
  root: string;
  /** Skills that this trial was meant to do without. */
  withheld: SkillSigns[];
}

/** Why a trial may have known what it should not, if it may. */
export function contamination(
  transcript: Transcript,
  skillEvents: SkillEvent[],
  { root, withheld }: OffLimits,
): string | undefined {
  const calls = answeredCalls(transcript);
  const loaded = skillEvents.find(({ name }) => withheld.some(({ names }) => names.includes(name)));
  if (loaded) return `this baseline loaded the skill "${loaded.name}" from outside the workspace`;
  const [read] = withheld.flatMap((skill) => skillRead(calls, skill) ?? []);
  if (read) return `this baseline read the skill (${describeCall(read)})`;
  const evalsRead = calls.find((call) => readsEvals(call, root.replaceAll("\\", "/")));
  return evalsRead && `the agent read the suite's evals folder (${describeCall(evalsRead)})`;
}

function readsEvals({ input, succeeded }: AnsweredCall, root: string): boolean {
  if (!succeeded || !input.includes(root)) return false;
  return input.includes(`${root}/evals`) || /(^|[\s"'])(\.\/)?evals\b/.test(input);
}
