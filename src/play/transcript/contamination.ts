import { join } from "node:path";
import { isWithin } from "../../base/files/confine.js";
import type { Witness } from "../../store/results/schema/witness.js";
import type { Transcript } from "../../store/results/transcript.js";
import type { Assessment } from "../../store/results/types.js";
import type { Environment } from "../../suite/types.js";
import type { SkillSigns } from "./skill-signs.js";
import { type AnsweredCall, answeredCalls, describeCall, type SkillEvent, skillRead } from "./skills-used.js";

/** How programs and agent CLIs say that a path was hidden or refused. */
const KEPT_OUT = /no such file|not (exist|found|permitted|allowed)|denied|reject|refus|permission|blocked|outside/i;
const CONFINE = "Use --runtime sandbox, which hides the suite and the skill's source";
const STOP_SHOWING =
  "It is in reach through environment.expose, or a program that the suite runs from the skill's folder. " +
  "Move that program out of the skill, or list in depends_on the files that a baseline may use";

interface OffLimits {
  /** The skill root. */
  root: string;
  /** The suite's own files and folders, wherever they lie. */
  suitePaths: string[];
  /** Set if the runtime shows `evals/` empty, so that a look there finds nothing. */
  hidesEvals?: boolean;
  /** Skills that this trial was meant to do without. */
  withheld: SkillSigns[];
}

/** Evidence that the agent saw a withheld skill or the suite's files, if there is any. */
export function contamination(
  transcript: Transcript,
  skillEvents: SkillEvent[],
  { root, suitePaths, hidesEvals, withheld }: OffLimits,
): string | undefined {
  const calls = answeredCalls(transcript);
  const loaded = skillEvents.find(({ name }) => withheld.some(({ names }) => names.includes(name)));
  if (loaded) return `this baseline loaded the skill "${loaded.name}" from outside the workspace`;
  const [read] = withheld.flatMap((skill) => skillRead(calls, skill) ?? []);
  if (read) return `this baseline read the skill (${describeCall(read)})`;
  const evalsRead = !hidesEvals && calls.find((call) => readsEvals(call, root.replaceAll("\\", "/")));
  if (evalsRead) return `the agent read the suite's evals folder (${describeCall(evalsRead)})`;
  const paths = suitePaths
    .filter((path) => !hidesEvals || !isWithin(join(root, "evals"), path))
    .map((path) => path.replaceAll("\\", "/"));
  const suiteRead = calls.find((call) => gotAnswer(call) && paths.some((path) => namesPath(call.input, path)));
  return suiteRead && `the agent read a file of the suite (${describeCall(suiteRead)})`;
}

/** The same from the witness, which also sees a script that finds the file by itself. */
export function findOpenedAnswers(witness: Witness | undefined, files: string[]): string | undefined {
  const opened = (witness?.opened ?? []).flatMap(({ how, paths }) => (how === "vain" ? [] : paths));
  const isMeant = (file: string, path: string): boolean =>
    path.startsWith("~/") ? file.endsWith(path.slice(1)) : file === path;
  const found = opened.find((path) => files.some((file) => isMeant(file, path)));
  return found && `a command of the agent opened a file of the suite (${found})`;
}

/** A contaminated trial says nothing about the skill, whether it passed or failed. What its judges cost is kept. */
export function voidIfContaminated(
  assessment: Assessment,
  evidence: string | undefined,
  { type }: Pick<Environment, "type">,
): Assessment {
  if (evidence === undefined) return assessment;
  return voidAssessment(assessment, `${evidence}. ${type === "none" ? CONFINE : STOP_SHOWING}`);
}

export function voidAssessment(assessment: Assessment, error: string): Assessment {
  if (assessment.error_kind === "cancelled") return assessment;
  return {
    ...assessment,
    status: "ERROR",
    error_kind: "contaminated",
    error,
    undecided: true,
    grading: null,
    score: undefined,
    vetoed: undefined,
    skip_reason: undefined,
    gates: undefined,
    judge_results: undefined,
  };
}

/** A script such as `cat answers; false` fails after it has printed the file, so a failure alone clears no call. */
export function gotAnswer({ succeeded, output }: AnsweredCall): boolean {
  return succeeded || (output.replace(/^Exit code \d+/, "").trim() !== "" && !KEPT_OUT.test(output));
}

function readsEvals(call: AnsweredCall, root: string): boolean {
  const { input } = call;
  if (!gotAnswer(call) || !input.includes(root)) return false;
  return input.includes(`${root}/evals`) || /(^|[\s"'])(\.\/)?evals\b/.test(input);
}

/** Whether `input` has the path or one below it. A sibling with a longer name does not count. */
export function namesPath(input: string, path: string): boolean {
  return input.split(path).some((rest, index) => index > 0 && !/^[\w.-]/.test(rest));
}
