import { delimiter } from "node:path";
import { watchAccess } from "../../base/files/access-times.js";
import { leadingWords } from "../../base/patterns/leading-words.js";
import { pathsOfGlob } from "../../grade/checks/read-paths.js";
import { asksForInternals, startsWithRedirection } from "../../grade/checks/shell-internals.js";
import { nameBinFolder, type StandIn } from "../../mocks/intercept.js";
import type { Action } from "../../store/results/actions.js";
import type { Witness } from "../../store/results/schema/witness.js";
import type { Interest } from "../../suite/witness-interest.js";
import type { Workspace } from "../workspace/types.js";
import { buildRecord, type Scene, type WitnessRecord } from "./record.js";
import { openReview } from "./shell-texts.js";
import { noSightings } from "./sightings.js";
import { openStandInLog } from "./stand-ins.js";
import { listTracedTexts } from "./traced-texts.js";
import { openTracer, REPORT_MISSING, type TracerStatus } from "./tracer.js";
import { listUnvouched } from "./unvouched.js";

/** The stand-ins themselves, and the CLIs, are started by these. */
const NEVER_STOOD_IN = ["sh", "bash", "zsh", "env"];

interface OpenWitness {
  /** Runs the agent's program under watch. */
  exec: Workspace["exec"];
  env: Record<string, string>;
  /** Those of the mocks, and its own. */
  standIns: StandIn[];
  shellLines: string[];
  /** Takes in what a program that still runs has done so far. */
  catchUp?(): Promise<unknown>;
  read(scene: Omit<Scene, "source">): WitnessRecord;
  /** Once the agent has ended: what the files that it ran add to the record. */
  review(record: WitnessRecord, actions: Action[]): Promise<Pick<Witness, "shell_texts" | "unvouched">>;
}

interface Site {
  workspace: Workspace;
  folder: string;
  mocks: StandIn[];
  skills: { names: string[]; dir: string }[];
  signal: AbortSignal;
}

export function openWitness(tracer: TracerStatus, interest: Interest, site: Site): OpenWitness {
  if (!tracer.works) return openStandIns(interest, site);
  const sightings = noSightings();
  const pathFolders = site.workspace.env.PATH?.split(delimiter) ?? [];
  return {
    ...openTracer(site.workspace, tracer.file, site.folder, sightings),
    // The leak check of a sanitized program would end it, since it cannot trace a process that is traced already.
    env: { LSAN_OPTIONS: site.workspace.env.LSAN_OPTIONS ?? "detect_leaks=0" },
    standIns: site.mocks,
    shellLines: missingCommandHandlers(REPORT_MISSING),
    read(scene) {
      const record = buildRecord(sightings, { ...scene, source: "tracer" });
      const { programs, env } = site.workspace;
      const absent = programsNamed(interest.commands).filter((name) => !programs.find(name, env));
      return { ...record, witness: { ...record.witness, absent } };
    },
    async review({ starts }) {
      const { workspace, signal } = site;
      const review = openReview(workspace, interest.commands.filter(asksForInternals), signal);
      const dir = workspace.paths.inside(workspace.dir);
      return { shell_texts: await listTracedTexts(starts, sightings, { dir, pathFolders }, review) };
    },
  };
}

function openStandIns(interest: Interest, { workspace, folder, mocks, skills, signal }: Site): OpenWitness {
  const log = openStandInLog(folder, workspace.paths.inside(nameBinFolder(folder)));
  const mocked = mocks.map(({ name }) => name);
  // cmd and PowerShell can run none of these scripts, so there only a mock's log is evidence.
  const isWindows = process.platform === "win32";
  const names = isWindows ? [] : programsNamed(interest.commands).filter((name) => !mocked.includes(name));
  const isOutside = (path: string): boolean => /^(\/|~|\.\.)/.test(path);
  const inside = skills.some(({ dir }) => isOutside(dir)) ? [] : interest.files.filter((glob) => !isOutside(glob));
  const files = inside.flatMap((glob) => pathsOfGlob(glob, { dir: workspace.dir, skills }));
  const touched = inside.length > 0 ? watchAccess(workspace.dir, [...new Set(files)]) : undefined;
  // A file's time has fractions of a millisecond.
  const since = Date.now() + 1;
  return {
    exec: workspace.exec,
    env: log.env,
    standIns: [...mocks.map(log.logging), ...names.map(log.standIn)],
    shellLines: [log.startUp, ...missingCommandHandlers(log.reportMissing)],
    read(scene) {
      const sightings = noSightings();
      log.read(sightings);
      const { witness, ...rest } = buildRecord(sightings, { ...scene, source: "stand-ins" });
      const installed = names.filter((name) => workspace.programs.find(name, workspace.env));
      return {
        ...rest,
        witness: {
          ...witness,
          ...(isWindows && { unwatched: [], unstarted: [] }),
          programs: [...mocked, ...installed],
          files: touched && inside,
          opened: touched ? [{ how: "unclear", paths: touched() }] : [],
        },
      };
    },
    async review(_, actions) {
      if (interest.commands.length === 0 || isWindows) return {};
      const review = openReview(workspace, interest.commands.filter(asksForInternals), signal);
      return listUnvouched(actions, { workspace, since, mocked, watched: programsNamed(interest.commands) }, review);
    },
  };
}

/** The programs with which the regexes begin, and those that a ban takes for them. */
function programsNamed(regexes: string[]): string[] {
  const words = regexes
    .filter((source) => !startsWithRedirection(source))
    .flatMap(leadingWords)
    .flatMap(({ word }) => (/^\w/.test(word) ? word : []));
  const others = words.flatMap((word) => (/^(pip|python)$/.test(word) ? `${word}3` : []));
  const python = words.length > 0 ? ["python", "python3"] : [];
  return [...new Set([...words, ...others, ...python])].filter((name) => !NEVER_STOOD_IN.includes(name));
}

/** bash and zsh call these for a command that they cannot find. Each prints what its shell would have. */
function missingCommandHandlers(report: string): string[] {
  const bash = `printf '%s: line %s: %s: command not found\\n' "\${BASH_SOURCE[1]-$0}" "\${BASH_LINENO[0]}" "$1"`;
  const zsh = `printf '%s: command not found: %s\\n' "\${functrace[1]}" "$1"`;
  return [
    `command_not_found_handle() { { ${report} || :; } 2>&-; { ${bash} >&3; } 3>&2 2>&-; return 127; }`,
    `command_not_found_handler() { ${report} || :; ${zsh} >&2; return 127; }`,
  ];
}
