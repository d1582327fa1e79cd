import { setTimeout } from "node:timers/promises";
import { shortPath } from "../../base/errors/problems.js";
import type { Upstream } from "../../model/access.js";
import { askModel } from "../../model/direct.js";
import type { NoiseRules } from "../../model/recording/noise.js";
import { keepOutput } from "../../model/recording/outputs.js";
import { type Recorder, record } from "../../model/recording/record.js";
import { callFor, callJson, type Surroundings } from "../../model/recording/requests.js";
import type { Players } from "../../plan/players.js";
import type { CaseRecording } from "../../plan/recordings.js";
import type { RecordedOutput, RecordedSession, RecordedTrial } from "../../store/recording.js";
import { isValidTrial } from "../../store/results/derive.js";
import type { Outcome } from "../../store/results/types.js";
import { addCaseEnv } from "../../suite/environment.js";
import type { Case } from "../../suite/types.js";
import { startThroughGateway } from "../session.js";
import type { Workspace } from "../workspace/types.js";
import { advanceGitDate, chooseGitPins, pinGit, settleGitPins } from "./git.js";
import { readInstructions, readServer } from "./instructions.js";
import { replayingTape } from "./replaying.js";
import { openShelf } from "./shelf.js";
import { describeMachine, describeSurroundings, judgedTexts } from "./surroundings.js";
import type { Tape } from "./types.js";

/** For the text of all the files that a judge saw. */
const FILES_BYTES = 8000;

const OLD_COMMITS =
  "this trial works with git's dates, and under --record the commits that exist after environment.prepare are dated 2020. Commit in setup_steps instead";

const announced = new WeakSet<CaseRecording>();

export function recordingTape(
  players: Players,
  testCase: Case,
  target: CaseRecording,
  number: number,
  resumedFrom: string | undefined,
): Tape {
  // A second play in the user's own folder would start from what the first one left there.
  const measured = players.request.workspace === undefined ? describeMachine(players, testCase) : undefined;
  const now = new Date();
  const made: Pick<RecordedTrial, "recorded_at" | "prepared_at" | "measured" | "git"> = {
    recorded_at: now.toISOString(),
    measured,
    git: measured && chooseGitPins(players, testCase, now),
  };
  const shelf = openShelf(target, resumedFrom);
  const { env } = addCaseEnv(players.suite.environment, testCase);
  const opened: (Omit<RecordedSession, "exchanges"> & { recorder: Recorder; answered: boolean })[] = [];
  const answers: NonNullable<RecordedTrial["answers"]> = [];
  const servers: RecordedOutput[] = [];
  let files: RecordedTrial["files"];
  let instructions: RecordedTrial["instructions"];
  let workspace: Workspace | undefined;
  let around: Surroundings;
  return {
    prepare(fresh) {
      workspace = fresh;
      made.prepared_at = fresh.prepared && new Date(fresh.prepared.madeAt).toISOString();
      if (made.git) pinGit(workspace, env, made.git);
    },
    async start(role, engine, context) {
      if (made.git) advanceGitDate(context.workspace, env, made.git);
      around ??= describeSurroundings(players, testCase, context.workspace, made);
      if (role === "agent" && measured) instructions = readInstructions(context.workspace, around.places);
      for (const server of context.mcp) {
        if (!workspace || !testCase.mcpServers.some(({ name, mode }) => name === server.name && mode === "real"))
          continue;
        // If the CLI cannot reach it either, the CLI says so.
        const described = await readServer(workspace, server, around.places, players.host.signal).catch(() => {});
        if (described) servers.push(described);
      }
      const upstream = engine.upstream?.("--record") as Upstream;
      const recorder = record(upstream, around);
      const { provider, model, effort } = engine;
      const entry = { role, provider, model, effort, recorder, answered: false };
      opened.push(entry);
      const session = await startThroughGateway(engine, context, recorder);
      return {
        close: session.close,
        async send(request) {
          const emit: typeof request.emit = (event) => {
            // The CLI's own name for its default may be no model's, as Gemini CLI's `auto` is not.
            if (event.type === "ready") entry.model ??= event.model;
            request.emit(event);
          };
          const reply = await session.send({ ...request, emit });
          entry.answered = true;
          return reply;
        },
      };
    },
    asker:
      (role) =>
      async (...question) => {
        const reply = await askModel(...question);
        answers.push(around.places.marked({ role, model: reply.model, text: reply.text }));
        return reply;
      },
    async showFiles(workspace, changes) {
      files = await judgedTexts(players, testCase, { workspace, changes, places: around.places });
    },
    finish() {
      if (made.git && workspace) made.git = settleGitPins(workspace, made.git);
      const lacksPlugins = players.engine.name === "codex" && players.suite.environment.agentHome === "inherited";
      const warnings = lacksPlugins ? ["under --record, codex lacks your plugins and apps"] : [];
      if (workspace?.prepared?.entries.has(".git/HEAD") && made.git?.date === undefined) warnings.push(OLD_COMMITS);
      return { warnings };
    },
    async keep(live, playAgain) {
      if (live.error_kind === "cancelled") return undefined;
      const sessions: RecordedSession[] = [];
      let problem: string | undefined;
      // A judge that failed was asked again, and a replay goes straight to that session.
      for (const { role, provider, model, effort, recorder } of opened.filter(
        (one) => one.answered || one.role === "agent",
      )) {
        const finished = recorder.finish();
        if ("problem" in finished) problem ??= finished.problem;
        else sessions.push({ role, provider, effort, ...finished, model: model ?? finished.model });
      }
      const head = { trial: number, failed: live.status !== "PASS" || undefined, ...made };
      const trial: RecordedTrial = {
        ...head,
        cli_version: players.engine.version,
        sessions,
        answers: answers.length > 0 ? answers : undefined,
        files,
        instructions: instructions?.length ? instructions : undefined,
        servers: servers.length > 0 ? servers : undefined,
      };
      const store = async (): Promise<boolean> => shelf.add(await cutOutputs(trial, around.noise));
      const replied = sessions.some(({ exchanges }) => exchanges.some(({ reply }) => reply.length > 0));
      const keepError = ({ error_kind: kind = "engine", error: message = "" }: Outcome): string => {
        const error = { kind, message: around?.places.marked(message) ?? message };
        return shelf.add({ ...head, error, sessions: [] }, replied && isValidTrial(live))
          ? "this trial cannot be played again, so its recording holds only its error"
          : "this trial was not recorded, since its error says nothing about the skill";
      };
      // A replay would otherwise play a passing trial in place of this one.
      const leaveOut = (reason: string): string => {
        const message = `trial ${number} was a ${live.status}, and could not be recorded`;
        if (head.failed) shelf.add({ ...head, error: { kind: "stale_recording", message }, sessions: [] }, false);
        return `this trial was not recorded${reason}`;
      };
      // A timeout would take its whole time in every replay, or not happen at all.
      const isHopeless = problem !== undefined || live.error_kind === "timeout" || !(replied || isValidTrial(live));
      if (live.status === "ERROR" && (isHopeless || sessions.length === 0 || !measured)) return keepError(live);
      if (problem) return leaveOut(`: ${problem}`);
      if (!measured) {
        await store();
        return "this trial's recording was stored untried, since --workspace has no second folder to replay it in";
      }
      await waitForNextSecond(
        files?.length ? Date.now() : Math.max(...opened.map((one) => one.recorder.lastNumberAt())),
      );
      const second = replayingTape(players, testCase, trial, true);
      const again = await playAgain(second);
      if (players.host.signal.aborted) return undefined;
      const isSame = again.status === live.status && again.error_kind === live.error_kind && !second.hasDeparted();
      if (!isSame && live.status === "ERROR") return keepError(live);
      if (!isSame && !(trial.failed && again.status === live.status))
        return leaveOut(`, since it does not replay: ${explainOutcome(again)}`);
      await store();
      if (!isSame) return `this trial does not replay: ${explainOutcome(again)}`;
      if (!announced.has(target))
        players.host.listener({ type: "notice", level: "info", message: `Recorded ${shortPath(target.file)}` });
      announced.add(target);
      return undefined;
    },
  };
}

/** So that what the live play took from the clock at `time` differs in the second play. */
function waitForNextSecond(time: number): Promise<void> {
  return setTimeout(Math.max(0, time - (time % 1000) + 1000 - Date.now()));
}

function explainOutcome(again: Outcome): string {
  const failed = again.grading?.assertion_results.find(({ passed }) => !passed);
  return again.error ?? (failed ? failed.evidence || failed.text : `its replay is a ${again.status}`);
}

/** Long outputs are cut only now, since their digests leave the measured noise out. */
async function cutOutputs(trial: RecordedTrial, noise: NoiseRules): Promise<RecordedTrial> {
  const { sessions, files = [], instructions = [], servers = [] } = trial;
  for (const { exchanges } of sessions) {
    for (const { results = [] } of exchanges) {
      for (const [index, result] of results.entries())
        results[index] = await keepOutput({ ...result, call: callJson(callFor(result.of, exchanges)) }, noise);
    }
  }
  for (const [index, file] of files.entries())
    files[index] = await keepOutput({ ...file, call: "" }, noise, FILES_BYTES / files.length);
  for (const [index, file] of instructions.entries())
    instructions[index] = await keepOutput({ ...file, call: "" }, noise, 0);
  for (const [index, server] of servers.entries()) servers[index] = await keepOutput({ ...server, call: "" }, noise);
  return trial;
}
