import { isUtf8 } from "node:buffer";
import { realpathSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { dirname } from "node:path";
import { confine } from "../../base/files/confine.js";
import { tryTo } from "../../base/files/try-to.js";
import { fileEvidence } from "../../grade/llm/evidence.js";
import { imageMark, shortDigest } from "../../model/recording/outputs.js";
import { createPlaces, type Places } from "../../model/recording/places.js";
import type { Surroundings } from "../../model/recording/requests.js";
import { readsSuite } from "../../plan/freeze/suite.js";
import type { Players } from "../../plan/players.js";
import type { RecordedTrial } from "../../store/recording.js";
import type { FileChange } from "../../store/results/types.js";
import type { Case } from "../../suite/types.js";
import type { Workspace } from "../workspace/types.js";
import { readRegularFile } from "../workspace/walk.js";

const MAX_COMPARED_FILE_BYTES = 2 ** 20;

/** What two plays on one machine cannot show. */
export function describeMachine({ suite, host }: Players, testCase: Case): NonNullable<RecordedTrial["measured"]> {
  const { TZ } = { ...host.env, ...suite.environment.env, ...testCase.env };
  const user = tryTo(() => userInfo().username) ?? "";
  return { time_zone: TZ ?? Intl.DateTimeFormat().resolvedOptions().timeZone, user: shortDigest(user) };
}

export function describeSurroundings(
  players: Players,
  testCase: Case,
  workspace: Workspace,
  { recorded_at, prepared_at, measured: then }: Pick<RecordedTrial, "recorded_at" | "prepared_at" | "measured">,
): Surroundings {
  const { suite, inputs, redactor, host } = players;
  const temporary = realpathSync.native(tmpdir());
  // A suite's made-up tokens are secrets too, and a replayed command needs them back.
  const secrets = Object.entries({ ...suite.environment.env, ...testCase.env }).filter(([, value]) =>
    redactor.secrets.includes(value),
  );
  const judgeReads = testCase.judges.members.some(readsSuite);
  const spell = (path: string): string[] => [workspace.paths.inside(path), path];
  const named = {
    workspace: spell(workspace.dir),
    // Claude Code names its folders after the workspace in this way.
    workspace_name: spell(workspace.dir).map((path) => path.replace(/[^A-Za-z0-9]/g, "-")),
    workspace_parent: workspace.existing ? undefined : spell(dirname(workspace.dir)),
    scratch: spell(workspace.scratch),
    suite_copy: (judgeReads ? inputs.judgeMirror : inputs.playMirror).pathOf(suite.root),
    setup_copy: judgeReads ? inputs.playMirror.pathOf(suite.root) : undefined,
    suite: suite.root,
    home: host.env.HOME ?? host.env.USERPROFILE,
    // On macOS the folder is behind a link, and programs print either path.
    tmp: [workspace.env.TMPDIR ?? temporary, temporary, tmpdir()].filter((path) => path !== "/tmp"),
    ...Object.fromEntries(secrets.map(([name, value]) => [`env.${name}`, value])),
  };
  const patterns = (testCase.replayIgnore ?? []).map(({ source }) => source);
  const { input, context, mcpServers, mocks, expect, judges } = testCase;
  const given = JSON.stringify([input, context.files, mcpServers, mocks, expect, judges]).toLowerCase();
  const here = describeMachine(players, testCase);
  const measured = then && {
    zones: [then.time_zone, here.time_zone],
    areUsers: (was: string, now: string) => shortDigest(was) === then.user && shortDigest(now) === here.user,
  };
  const clocks = [Date.parse(recorded_at), Date.now()];
  const preparedClocks =
    prepared_at && workspace.prepared ? [Date.parse(prepared_at), workspace.prepared.madeAt] : undefined;
  return { places: createPlaces(named, redactor), noise: { patterns, clocks, preparedClocks, given, measured } };
}

/**
 * The files that a case's model judges are shown, sorted by path: those that an llm judge names, as it reads them, and
 * every changed one, by its name alone if it is not text.
 */
export async function judgedTexts(
  { host: { signal } }: Players,
  { judges }: Case,
  { workspace, changes, places }: { workspace: Workspace; changes: FileChange[]; places: Places },
): Promise<{ of: string; text: string }[]> {
  const textOf = ({ path, change }: FileChange): string => {
    if (change === "deleted") return "(deleted)";
    const file = confine(workspace.dir, path);
    const bytes = file ? readRegularFile(file, MAX_COMPARED_FILE_BYTES) : undefined;
    return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : "(not shown as text)";
  };
  // Python leaves these or not, and names them, by its version.
  const changed = changes.filter(({ path }) => !path.includes("__pycache__/"));
  const texts = new Map(changed.map((file) => [file.path, textOf(file)]));
  const evidence = judges.members.flatMap((judge) => (judge.type === "llm" ? judge.evidence : []));
  for (const { file } of evidence.filter((item) => typeof item !== "string")) {
    // The judge itself reports a file that it cannot be shown.
    const shown = await fileEvidence(file, { workspace, signal }).catch(() => "(not shown as text)");
    texts.set(file, typeof shown === "string" ? shown : "missing" in shown ? "(missing)" : imageMark(shown.bytes));
  }
  return [...texts]
    .map(([of, text]) => places.marked({ of, text: text.trimEnd() }))
    .sort((a, b) => (a.of < b.of ? -1 : 1));
}
