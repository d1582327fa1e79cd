import { join } from "node:path";
import { readErrorMessage } from "../../base/errors/problems.js";
import { within } from "../../base/time/deadline.js";
import { trialPath } from "../../store/paths.js";
import { findGap } from "../../store/results/transcript.js";
import { TrialError } from "../../store/results/trial-error.js";
import { addUsage } from "../../store/results/usage.js";
import { writeContent } from "../../store/write.js";
import type { LlmJudge } from "../../suite/types.js";
import { correctionPrompt } from "../agent/prompt.js";
import { readVerdict } from "../agent/verdict.js";
import { freshFolder } from "../fresh-folder.js";
import { criteriaJudgement, type Judgement, malfunction } from "../grading.js";
import type { AskLlm, GradeInput, LlmReply } from "../types.js";
import { type Exhibit, gatherEvidence } from "./evidence.js";
import { questionOf } from "./question.js";
import { type Ballot, countVotes, isSettled } from "./votes.js";

/** Has a model with no tools vote on the criteria, until more votes could change nothing. */
export async function judgeByLlm(judge: LlmJudge, input: GradeInput, askLlm: AskLlm): Promise<Judgement> {
  const { redactor, testCase } = input;
  const exhibits = await gatherEvidence(judge, input);
  if ("missing" in exhibits) {
    const failed = judge.criteria.map((text) => ({ text, passed: false, evidence: exhibits.missing }));
    return criteriaJudgement(judge, failed);
  }
  const question = questionOf(redactor.value(judge.criteria), exhibits);
  const outputs = freshFolder(trialPath(input.trialDir, "judges", testCase.judges.list ? judge.id : ""));
  const asked = `${question.system}\n\n${question.user}\n`;
  writeContent(join(outputs, "question.txt"), asked);
  const quoted = exhibits.flatMap((exhibit) => ("text" in exhibit ? exhibit.text : [])).join("\n");

  const replies: LlmReply[] = [];
  const ask = async (user: string, signal: AbortSignal): Promise<ReturnType<typeof readVerdict>> => {
    const name = `reply-${replies.length + 1}`;
    const reply = await askLlm({ judge, question: { ...question, user }, outputDir: join(outputs, name), signal });
    replies.push(reply);
    if (reply.failure) throw reply.failure;
    writeContent(join(outputs, `${name}.txt`), redactor.text(reply.text));
    return readVerdict(redactor.text(reply.text), judge.criteria, quoted);
  };
  const vote = async (signal: AbortSignal): Promise<Ballot> => {
    const first = await ask(question.user, signal);
    const reading = "problem" in first ? await ask(correctionPrompt(question.user, first.problem), signal) : first;
    if ("problem" in reading) throw new TrialError("judge", `its verdict ${reading.problem}, even after a correction`);
    return reading.assertions;
  };
  const reason = new TrialError("timeout", `it timed out after ${judge.timeoutSeconds} s`);
  const judgement = await within({ signal: input.signal, seconds: judge.timeoutSeconds, reason }, async (signal) => {
    const ballots: Ballot[] = [];
    while (!isSettled(ballots, judge.votes)) ballots.push(await vote(signal));
    return criteriaJudgement(judge, countVotes(judge.criteria, ballots, judge.votes));
  }).catch((error: unknown) => malfunction(`the judge failed: ${readErrorMessage(error)}`, error));

  const usage = addUsage(replies.map((reply) => reply.usage));
  const { via, provider, model } = replies.at(-1) ?? {};
  return {
    ...judgement,
    unseen: explainUnseen(judge, exhibits, input),
    extras: {
      judge_input_tokens: usage.input_tokens,
      judge_output_tokens: usage.output_tokens,
      judge_cost_usd: usage.cost_usd,
    },
    context: { engine: via, provider, model, prompt_bytes: Buffer.byteLength(asked), requests: replies.length },
  };
}

function explainUnseen({ evidence, maxBytes }: LlmJudge, exhibits: Exhibit[], input: GradeInput): string | undefined {
  const [cut] = exhibits
    .flatMap((exhibit) => ("text" in exhibit && exhibit.cutBytes > 0 ? exhibit : []))
    .sort((a, b) => b.cutBytes - a.cutBytes);
  if (cut) {
    const start = input.isNative ? "Raise" : "Convert the suite with skill-up import, and raise";
    const remedy = `${start} max_bytes to ${maxBytes + cut.cutBytes} or more, or use an agent_judge`;
    return `it saw only the start and end of "${cut.title}", which was cut to max_bytes (${maxBytes}). ${remedy}`;
  }
  const unshown = evidence.includes("diff") && input.changes.files.find(({ stored }) => !stored);
  if (unshown) return `${unshown.path} is too large for its diff. Name the files to judge, or use an agent_judge`;
  const gap = evidence.some((item) => item === "trace" || item === "mcp_calls") && findGap(input.conduct.transcript);
  return gap ? `calls may be missing from its evidence: ${gap}` : undefined;
}
