import { plural } from "../../base/text/printable.js";
import type { Difference } from "../../model/recording/outputs.js";
import { holdAgainst, type Playback, type Player, replay, swapIn } from "../../model/recording/replay.js";
import type { Surroundings } from "../../model/recording/requests.js";
import type { Players } from "../../plan/players.js";
import type { RecordedOutput, RecordedTrial } from "../../store/recording.js";
import { TrialError } from "../../store/results/trial-error.js";
import { addUsage } from "../../store/results/usage.js";
import { addCaseEnv } from "../../suite/environment.js";
import type { Case } from "../../suite/types.js";
import { startThroughGateway } from "../session.js";
import type { Workspace } from "../workspace/types.js";
import { advanceGitDate, pinGit } from "./git.js";
import { readInstructions, readServer } from "./instructions.js";
import { describeSurroundings, judgedTexts } from "./surroundings.js";
import type { Tape } from "./types.js";

/** With `measures`, the noise that it finds is added to `trial`. */
export function replayingTape(
  players: Players,
  testCase: Case,
  trial: RecordedTrial,
  measures = false,
): Tape & { hasDeparted(): boolean } {
  const [sessions, answers] = [[...trial.sessions], [...(trial.answers ?? [])]];
  const playback: Playback = { swaps: new Map(), measures };
  const replayers: Player[] = [];
  const warnings: string[] = [];
  let workspace: Workspace;
  let around: Surroundings;
  /** What it throws only unwinds the attempt: the departure itself becomes the verdict. */
  const stopIfDeparted = (): void => {
    if (playback.departure) throw new TrialError("stale_recording", "the replay has left its recording");
  };
  const next = <T extends { role: string }>(left: T[], role: string): T => {
    const index = left.findIndex((one) => one.role === role);
    if (index < 0) playback.departure ??= { misfit: `has no reply left for the ${role}` };
    stopIfDeparted();
    return left.splice(index, 1)[0] as T;
  };
  const { env } = addCaseEnv(players.suite.environment, testCase);
  return {
    measures,
    prepare(fresh) {
      workspace = fresh;
      if (trial.git) pinGit(workspace, env, trial.git);
    },
    async start(role, engine, context) {
      if (trial.git) advanceGitDate(context.workspace, env, trial.git);
      around ??= describeSurroundings(players, testCase, context.workspace, trial);
      if (role === "agent" && trial.measured) {
        const now = readInstructions(context.workspace, around.places);
        const changed = await compareFiles(trial.instructions ?? [], now, around, playback);
        if (changed) playback.departure ??= { misfit: `was made with another ${changed.path} in the workspace` };
      }
      for (const recorded of role === "agent" ? (trial.servers ?? []) : []) {
        const server = context.mcp.find(({ name }) => name === recorded.of);
        const now = server && (await readServer(workspace, server, around.places, players.host.signal));
        const changed = await holdAgainst(recorded, { text: now?.text ?? "", call: "" }, around, playback);
        if (changed)
          playback.departure ??= {
            misfit: `was made when the MCP server "${recorded.of}" said ${changed.expected} of itself or its tools, and it now says ${changed.actual}`,
          };
      }
      const { provider, model, effort, exchanges, lookups } = next(sessions, role);
      if (engine.model && engine.model !== model)
        warnings.push(`the ${role}'s replies were recorded from ${model}, not from ${engine.model}`);
      if (engine.effort && engine.effort !== effort)
        warnings.push(
          `the ${role}'s replies were recorded at ${effort ?? "the default"} effort, not at ${engine.effort}`,
        );
      const player = replay(exchanges, around, playback, lookups);
      replayers.push(player);
      // A CLI offers some tools only to some models.
      return startThroughGateway(engine, { ...context, recordedModel: { provider, model } }, player);
    },
    asker: (role) => async () => {
      const { text, model } = next(answers, role);
      return { text: around.places.filled(swapIn(text, playback)), model, usage: addUsage([]) };
    },
    hasDeparted: () => playback.departure !== undefined,
    wasAsked: (role) => trial.answers?.some((answer) => answer.role === role) === true,
    async showFiles(workspace, changes) {
      const texts = await judgedTexts(players, testCase, { workspace, changes, places: around.places });
      const changed = await compareFiles(trial.files ?? [], texts, around, playback);
      if (changed)
        playback.departure ??= { subject: `the file ${changed.path}, which a model judged,`, ...changed.difference };
      stopIfDeparted();
    },
    finish(passed) {
      const unplayed = passed ? replayers.reduce((count, player) => count + player.unplayed(), 0) : 0;
      if (unplayed > 0) playback.departure ??= { misfit: `goes on for ${plural(unplayed, "more request")}` };
      const { departure } = playback;
      const { version } = players.engine;
      if (departure && trial.cli_version !== version)
        warnings.push(`it was recorded on ${players.engine.name} ${trial.cli_version}, and this is ${version}`);
      const regressed = !passed && !trial.failed;
      return { departure, regressed, warnings: [...warnings, ...(around?.places.warnings ?? [])] };
    },
  };
}

interface ChangedFile {
  path: string;
  difference: Difference;
}

async function compareFiles(
  recorded: RecordedOutput[],
  actual: RecordedOutput[],
  around: Surroundings,
  playback: Playback,
): Promise<ChangedFile | undefined> {
  const now = new Map(actual.map(({ of, text }) => [of, text]));
  const unlike = (path: string, expected: string, actual: string): ChangedFile => ({
    path,
    difference: { where: "in being there", expected, actual },
  });
  for (const file of recorded) {
    const path = now.has(file.of) ? file.of : swapIn(file.of, playback);
    const text = now.get(path);
    if (text === undefined) return unlike(path, "a changed file", "no change");
    now.delete(path);
    const difference = await holdAgainst(file, { text, call: "" }, around, playback);
    if (difference) return { path, difference };
  }
  const [added] = now.keys();
  return added === undefined ? undefined : unlike(added, "no change", "a changed file");
}
