import { basename, isAbsolute, join } from "node:path";
import { isWithin } from "../base/files/confine.js";
import { listNames } from "../base/files/folder.js";
import { readTextFile } from "../base/files/text-file.js";
import type { Transcript } from "../store/results/transcript.js";
import { isScript, listPathWords } from "../suite/scripts.js";
import { gotAnswer, namesPath } from "./transcript/contamination.js";
import { type AnsweredCall, answeredCalls, describeCall } from "./transcript/skills-used.js";
import type { Attempt } from "./types.js";
import { listUnhiddenFiles } from "./visibility.js";

/** A program may print its own comments as help, but not all of these lines. */
const OPENING_LINES = 10;
/** A shorter script could stand in any output. */
const MIN_OPENING_LENGTH = 40;

/**
 * Evidence that a baseline got at a file of the skill that had to stay in reach of the suite's programs. Running a
 * program of `environment.path` is no such call, since the suite gives it to every configuration.
 */
export function findCodeRead(attempt: Attempt, transcript: Transcript): string | undefined {
  const { playMirror, original } = attempt.players.inputs;
  const files = runsFromSkill(attempt) ? listUnhiddenFiles(attempt) : [];
  if (files.length === 0) return undefined;
  const folders = original.environment.path.filter((folder) => isAbsolute(folder));
  const programs = folders.flatMap((folder) => listNames(folder).map((name) => join(folder, name)));
  const others = files.filter((file) => !programs.includes(file));
  const openings = files
    .filter((file) => programs.includes(file) || isScript(file))
    .map((file) => readOpening(playMirror.pathOf(file)) ?? readOpening(file));
  const showsCode = ({ input, output }: AnsweredCall): boolean => {
    const names = new Set(listPathWords(input).map(({ word }) => basename(word)));
    const isNamed = (file: string): boolean => names.has(basename(file));
    // The paths of the run's copy end in those of the originals.
    const rest = programs.reduce((text, program) => text.replaceAll(withSlashes(program), ""), input);
    const isInSkill = original.skills.some(({ path }) => namesPath(rest, withSlashes(path)));
    if (isInSkill && others.some(isNamed)) return true;
    // A fixture may hold the same text, so the call must also have had a way to the skill.
    if (!isInSkill && !programs.some(isNamed)) return false;
    return openings.some((lines) => lines?.every((line) => output.includes(line)));
  };
  const read = answeredCalls(transcript).filter(gotAnswer).find(showsCode);
  return read && `this baseline read or ran the skill's code (${describeCall(read)})`;
}

function runsFromSkill({ players: { inputs, suite }, testCase }: Attempt): boolean {
  const transports = [
    ...testCase.mcpServers.flatMap((server) => (server.mode === "real" ? server.transport : [])),
    ...(suite.engine.custom ? [suite.engine.custom.transport] : []),
  ];
  // A folder on a command line is shown where it lies.
  const named = transports.flatMap((each) => ("args" in each ? each.args : [])).map((word) => inputs.filled(word));
  const overlaps = (word: string): boolean =>
    isAbsolute(word) && inputs.original.skills.some(({ path }) => isWithin(path, word) || isWithin(word, path));
  return inputs.findReaches(testCase).agent.mirrored || [...named, ...inputs.original.environment.path].some(overlaps);
}

function readOpening(file: string): string[] | undefined {
  const read = readTextFile(file);
  const lines = ("text" in read ? read.text.split("\n", OPENING_LINES) : []).map((line) => line.trim());
  return lines.join("").length >= MIN_OPENING_LENGTH ? lines : undefined;
}

function withSlashes(path: string): string {
  return path.replaceAll("\\", "/");
}
