import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { documentStart } from "../../base/documents/preview.js";
import { isDocument } from "../../base/documents/text.js";
import { UsageError } from "../../base/errors/problems.js";
import { isWithin } from "../../base/files/confine.js";
import { mapStrings } from "../../base/json/values.js";
import { REDACTED, type Redactor } from "../../base/secrets/redactor.js";
import { quoted } from "../../model/recording/places.js";
import type { ChangedFile, LabelEvidence } from "../../store/labels.js";
import { readMockCalls, writeMockCalls } from "../../store/mock-calls.js";
import { findOutput } from "../../store/outputs.js";
import { trialPath } from "../../store/paths.js";
import { readTranscript } from "../../store/read.js";
import { joinDigests } from "../../store/results/identity.js";
import type { CaseResult, FileChange, StoredRun, TrialResult } from "../../store/results/types.js";
import { NOT_PLAYED } from "../../store/results/usage.js";
import { writeOutputs } from "../../store/store.js";
import { readWitness, writeWitness } from "../../store/witness.js";
import { type Outside, readOutside, readPathList, writeOutside, writePathList } from "../../store/workspace-state.js";
import { writeContent } from "../../store/write.js";

/** For all of a trial's files, since labels are committed. */
const MOST_FILE_BYTES = 2 * 2 ** 20;
const MOST_LEFTOVERS = 500;
/** Takes the place of an attempt's temporary folder. The file checks read what follows as any attempt's workspace. */
const NOWHERE = "/skill-up-label";
const TEMPORARY =
  /(?:\b[A-Z]:)?(?:[\\/]+[^\s"'`\\/=:]{1,100}){0,12}[\\/]+(?:su-[\da-f]{10}-[\w-]+|skill-up-\w{6}(?=[\\/]+workspace))/g;
/** Claude Code names its folders after the workspace. */
const TEMPORARY_NAME = /(?:-[A-Za-z0-9]{1,100}){0,12}-su-[\da-f]{10}-\w{6}/g;

export interface LabelledTrial {
  run: StoredRun;
  entry: CaseResult;
  trial: TrialResult;
}

/** Takes this machine's paths out of a text. `root` is the skill's. */
export function pathHider(root: string, run?: StoredRun): (text: string) => string {
  const places: [string | undefined, string][] = [
    [run && dirname(run.dir), `${NOWHERE}/results`],
    [root, `${NOWHERE}/skill`],
    [run?.result.skill_path, `${NOWHERE}/skill`],
    [homedir(), "~"],
    // The run may come from another machine.
    [/^\/(home|Users)\/[^/]+/.exec(run?.result.skill_path ?? "")?.[0], "~"],
  ];
  const known = places
    .filter((place): place is [string, string] => (place[0]?.length ?? 0) > 1)
    .sort(([a], [b]) => b.length - a.length)
    .map(([path, name]) => ({ pattern: new RegExp(`(?<=^|[^\\w.]|/mirror)${quoted(path)}(?![\\w-])`, "g"), name }));
  return (text) => {
    const placeless = /su-[\da-f]{10}-|skill-up-/.test(text)
      ? text.replace(TEMPORARY, NOWHERE).replace(TEMPORARY_NAME, "-skill-up-label")
      : text;
    return known.reduce((rest, { pattern, name }) => rest.replace(pattern, name), placeless);
  };
}

/** What a stored trial's judges were shown, with no secret and no path of this machine. */
export async function buildEvidence(
  { run, entry, trial }: LabelledTrial,
  { root, skillDir, redactor }: { root: string; skillDir: string; redactor: Redactor },
): Promise<LabelEvidence> {
  const hidePaths = pathHider(root, run);
  const transcript = readTranscript(run, trial);
  if (!transcript)
    throw new UsageError(
      "The transcript of this trial is missing or damaged.",
      'Label another trial in "skill-up view --label".',
    );
  const dir = join(run.dir, trial.dir ?? "");
  const links = readPathList(dir, "changedLinks");
  const files: ChangedFile[] = [];
  let room = MOST_FILE_BYTES;
  for (const { path, change, bytes, stored } of trial.changed_files ?? []) {
    const copy = stored && change !== "deleted" ? findOutput(run, trial, "changes", path) : undefined;
    const content = copy && copy.bytes <= room ? await readContent(copy.file, redactor, hidePaths) : undefined;
    if (copy && content) room -= copy.bytes;
    const executable = copy && statSync(copy.file).mode & 0o100 ? "executable" : undefined;
    files.push({ path, change, bytes, kind: links.includes(path) ? "link" : executable, ...content });
  }
  const { response, exit_code, turn_results, duration_ms, input_tokens, output_tokens, skills_used, observed_model } =
    trial;
  const emptyFolders = readPathList(dir, "emptyFolders");
  // Stand-ins saw only what the checks of that day asked about.
  const witness = trial.witness === "tracer" ? readWitness(dir) : undefined;
  const evidence: LabelEvidence = {
    prompt: entry.prompt ?? "",
    inputs: entry.fingerprint && joinDigests(entry.fingerprint, "case"),
    engine: run.result.engine_name,
    skill_dir: skillDir,
    with_skill: entry.configuration !== "without_skill",
    outcome: {
      response,
      exit_code,
      turn_results,
      duration_ms,
      input_tokens,
      output_tokens,
      skills_used,
      observed_model,
    },
    files: [],
    empty_folders: emptyFolders.length > 0 ? emptyFolders : undefined,
    mock_calls: findOutput(run, trial, "mockCalls") && readMockCalls(run, trial),
    git_changed: trial.git_changed,
    outside: describeOutside(dir, [root, run.dir]),
    witness: JSON.stringify(witness ?? {}).length <= MOST_FILE_BYTES ? witness : undefined,
    transcript,
  };
  return { ...redactor.value(mapStrings(evidence, hidePaths) as LabelEvidence), files };
}

/** Without the folders that the sandbox made on the way to the user's own `places`. */
function describeOutside(trialDir: string, places: string[]): Outside | undefined {
  const outside = readOutside(trialDir);
  if (!outside) return undefined;
  const left = outside.left.filter(({ path, kind }) => {
    const seenAt = path.replace(/^(home|tmp)/, (folder) => (folder === "home" ? homedir() : "/tmp"));
    return kind !== "folder" || !places.some((place) => isWithin(seenAt, place) || isWithin(place, seenAt));
  });
  return left.length <= MOST_LEFTOVERS ? { ...outside, left } : { whole: false, left: [] };
}

/** Nothing for a binary file with a secret or a path in it, which could not be taken out without breaking the file. */
async function readContent(
  file: string,
  redactor: Redactor,
  hidePaths: (text: string) => string,
): Promise<Pick<ChangedFile, "text" | "base64"> | undefined> {
  const bytes = readFileSync(file);
  const clean = (text: string): string => redactor.text(hidePaths(text));
  if (isUtf8(bytes) && !bytes.includes(0)) return { text: clean(bytes.toString()) };
  const texts = [bytes.toString("latin1")];
  if (isDocument(file)) {
    const wanted = { file, characters: Number.MAX_SAFE_INTEGER, secrets: redactor.secrets };
    const read = await documentStart(wanted, { what: "reading it" }).catch(() => undefined);
    if (!read || "problem" in read) return undefined;
    texts.push(read.text);
  }
  const isClean = texts.every((text) => clean(text) === text && !text.includes(REDACTED));
  return isClean ? { base64: bytes.toString("base64") } : undefined;
}

/** Lays the evidence out in `dir` as a run stores a trial, so that it is graded as a regrade would. */
export function restoreEvidence(evidence: LabelEvidence, dir: string): TrialResult {
  writeOutputs(dir, evidence.transcript, evidence.outcome.response ?? "");
  writeMockCalls(dir, evidence.mock_calls ?? []);
  if (evidence.witness) writeWitness(dir, evidence.witness);
  if (evidence.outside) writeOutside(dir, evidence.outside);
  writePathList(dir, "emptyFolders", evidence.empty_folders ?? []);
  writePathList(
    dir,
    "changedLinks",
    evidence.files.flatMap(({ path, kind }) => (kind === "link" ? path : [])),
  );
  const changed_files = evidence.files.map(({ path, change, bytes, text, base64, kind }): FileChange => {
    const content = base64 === undefined ? text : Buffer.from(base64, "base64");
    if (content !== undefined)
      writeContent(trialPath(dir, "changes", path), content, kind === "executable" ? 0o777 : 0o666);
    return { path, change, bytes, stored: content !== undefined || change === "deleted" };
  });
  return { ...NOT_PLAYED, ...evidence.outcome, changed_files, git_changed: evidence.git_changed, trial: 1 };
}
