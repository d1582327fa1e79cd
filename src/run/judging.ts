import { join } from "node:path";
import type { SessionContext } from "../engines/types.js";
import { gradeAttempt, hasChecks } from "../grade/grade.js";
import type { AskJudge, GradeInput } from "../grade/types.js";
import { TrialError } from "../results/trial-error.js";
import type { Verdict } from "../results/types.js";
import { sumKnown } from "../results/usage.js";
import { installSkills, removeSkills } from "../workspace/skills.js";
import type { InstalledSkill, Workspace } from "../workspace/types.js";
import { backoff, deadline, pause } from "./deadline.js";
import type { Attempt } from "./job.js";
import { lastAnswer, Transcriber } from "./transcriber.js";

export const NO_CHECKS = "this case has no checks, so any answer passes";

type Evidence = Pick<GradeInput, "conduct" | "workspace" | "changes">;

/** Grades an attempt. A judge that fails is retried alone, under the suite's policy: the agent is paid for once. */
export async function judge(attempt: Attempt, evidence: Evidence, installed: InstalledSkill[]): Promise<Verdict> {
  const { job, testCase } = attempt;
  const { maxRetries, on } = job.suite.retry;
  const askJudge = job.engine.scripted ? undefined : judgeAsker(attempt, evidence.workspace, installed);
  const tries: Verdict[] = [];
  while (true) {
    const seconds = testCase.timeoutSeconds;
    const clock = deadline(
      job.settings.signal,
      seconds,
      () => new TrialError("judge", `grading took more than ${seconds} s`),
    );
    const input = { ...evidence, testCase, skillRoot: job.suite.root, trialDir: attempt.dir, redactor: job.redactor };
    const verdict = await gradeAttempt({ ...input, signal: clock.signal, askJudge }).finally(clock.clear);
    tries.push(verdict);
    const wanted = on.includes(clock.signal.aborted ? "timeout" : "error");
    if (verdict.error_kind !== "judge" || !wanted || tries.length > maxRetries) return withTotals(verdict, tries);
    await pause(backoff(tries.length), job.settings.signal);
  }
}

export function checkWarnings({ testCase }: Attempt, verdict: Verdict): string[] {
  return verdict.status === "PASS" && !hasChecks(testCase) ? [NO_CHECKS] : [];
}

/** What every session of an attempt has in common, the agent's and its judges'. */
export function sessionBasis({ job, testCase, variant, dir }: Attempt, workspace: Workspace): SessionContext {
  return {
    workspace,
    environment: job.suite.environment,
    outputDir: join(dir, "outputs", "agent", "run"),
    mcp: [],
    expose: [],
    skills: [],
    multiTurn: false,
    caseId: testCase.id,
    configuration: variant.configuration,
    maxTurns: testCase.maxTurns,
    timeoutSeconds: testCase.timeoutSeconds,
    expectsExitCode: false,
    reference: undefined,
  };
}

function judgeAsker(attempt: Attempt, workspace: Workspace, tested: InstalledSkill[]): AskJudge {
  return async ({ judge: spec, prompt, outputDir, signal }) => {
    const engine = attempt.job.judgeEngineFor(spec);
    const log = new Transcriber();
    const about = { engine: engine.name, provider: engine.provider, model: engine.model };
    let skills: InstalledSkill[] = [];
    try {
      await removeSkills(tested.filter(({ discoverable }) => discoverable));
      skills = await installSkills(workspace, spec.skills, engine.skillDir);
      const session = await engine.start({ ...sessionBasis(attempt, workspace), outputDir, skills });
      log.beginTurn([prompt]);
      const reply = await session
        .send({ messages: [prompt], signal, emit: (event) => log.add(event) })
        .finally(() => session.close());
      return { ...about, text: log.endTurn(reply.text), usage: log.usage };
    } catch (error) {
      return { ...about, text: lastAnswer(log.transcript), usage: log.usage, failure: error as Error };
    } finally {
      await removeSkills(skills);
    }
  };
}

function withTotals(last: Verdict, tries: Verdict[]): Verdict {
  const keys = ["judge_duration_ms", "judge_input_tokens", "judge_output_tokens", "judge_cost_usd"] as const;
  return { ...last, ...Object.fromEntries(keys.map((key) => [key, sumKnown(tries.map((verdict) => verdict[key]))])) };
}
