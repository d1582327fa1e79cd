import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "../base/files/confine.js";
import { readTextFile } from "../base/files/text-file.js";
import { explainNoLogin } from "../engines/access.js";
import { findCli, isCli } from "../engines/built-in.js";
import { isSystemPath, listPrivateFolders } from "../runtime/sandbox/system.js";
import { trialPath } from "../store/paths.js";
import { type Transcript, toolCalls } from "../store/results/transcript.js";
import type { Assessment } from "../store/results/types.js";
import type { Conversation } from "./conversation.js";
import type { Attempt } from "./types.js";
import { listRepositories } from "./visibility.js";
import type { Workspace } from "./workspace/types.js";

const READ_ONLY = /read-only file system|EROFS/i;
/** Node, and so npm, gives this error for a recursive mkdir in a read-only folder. */
const NO_MKDIR = /ENOENT.*, mkdir /;
const MISSING = /no such file|not found|not exist|non-?exist|ENOENT|cannot find|can't cd|can't open|cannot open/i;
const NO_MODULE = /No module named|Cannot find (module|package)/;
const MODULE_HINT =
  "the sandbox may hide the module that was not found. If this machine has it, add its folder to environment.expose";
const PATH = /(?<![\w./~-])~?\/[^\s'"`‘’:,;()<>\\]+/g;
const QUOTED_PATH = /(?<=['"‘`])~?\/[^'"’`\n]+/g;
const ALWAYS_THERE = ["/", "/home", "/var", "/var/lib", "/var/tmp"];
const MAX_NAMED = 3;

/** What a sandbox kept from an attempt. */
interface Confinement {
  home: string | undefined;
  /** The folders that it hid, even among the system's. */
  emptied: string[];
  /** Paths that were shown, or that are hidden on purpose: no remedy is given for these. */
  settled: string[];
}

/** Warnings for an attempt that did not pass, on a missing login, or the reads and writes that its sandbox refused. */
export function findRefusals(
  { players, dir }: Attempt,
  assessment: Assessment,
  conversation: Conversation,
  workspace: Workspace | undefined,
): string[] {
  const cli = isCli(players.engine) && findCli(players.engine.name);
  if (cli && assessment.error_kind === "auth" && players.engine.credential.kind === "login")
    return [explainNoLogin(cli, players.suite.environment, players.host.env)];
  if (assessment.status === "PASS" || players.suite.environment.type !== "sandbox" || !workspace) return [];
  const stderr = readTextFile(join(trialPath(dir, "agentLogs"), "stderr.log"));
  const output = [
    ...listToolOutput(conversation.log.transcript),
    conversation.output,
    "text" in stderr ? stderr.text : "",
    assessment.error ?? "",
    ...(assessment.grading?.assertion_results.map(({ evidence }) => evidence) ?? []),
  ];
  const refusals = explainSandbox(players, output, workspace);
  // Only an error of the trial itself counts, since an agent's own commands often lack a module.
  return refusals.length === 0 && NO_MODULE.test(assessment.error ?? "") ? [MODULE_HINT] : refusals;
}

/** What the sandbox had to do with the errors in some programs' output, and the remedy. */
export function explainSandbox(players: Attempt["players"], output: string[], workspace: Workspace): string[] {
  const { suite, host, suitePaths, topDir, inputs } = players;
  const own = [workspace.dir, workspace.scratch, inputs.freezer.dir];
  return explainRefusals(output, {
    home: host.env.HOME,
    emptied: [...listPrivateFolders(host.env), ...listRepositories(players)],
    settled: [...own, ...suite.environment.expose, ...suitePaths, topDir],
  });
}

/** A tool's error may leave out the path, so its call comes on the same line. */
function listToolOutput(transcript: Transcript): string[] {
  const calls = new Map(toolCalls(transcript).map(({ tool_call: call }) => [call.id, call.arguments]));
  return transcript.flatMap((entry) => {
    if (entry.role !== "tool_result") return [];
    const { call_id: id, content } = entry.tool_result;
    const text = typeof content === "string" ? content : JSON.stringify(content ?? "").replaceAll("\\n", "\n");
    const paths = Object.values(calls.get(id) ?? {}).filter(
      (value) => typeof value === "string" && /^~?\//.test(value),
    );
    return [text, ...paths.map((path) => `"${path}" ${text.split("\n", 1)[0]}`)];
  });
}

/** A missing path counts only if the host has it, or the folder that would hold it. */
function explainRefusals(output: string[], { home = homedir(), emptied, settled }: Confinement): string[] {
  const lines = output.flatMap((text) => text.split("\n"));
  const findPaths = (fault: RegExp): string[] =>
    lines
      .filter((line) => fault.test(line))
      // A line often starts with the program that speaks.
      .map((line) => line.replace(/^\/\S+: (?=.*\/)/, ""))
      .flatMap((line) => line.match(QUOTED_PATH) ?? line.match(PATH) ?? [])
      .map((path) => resolve(path.replace(/^~/, () => home).replace(/\.$/, "")));
  const isHidden = (path: string): boolean =>
    (!isSystemPath(path) || emptied.some((folder) => isWithin(folder, path))) &&
    ![...emptied, ...ALWAYS_THERE].includes(path) &&
    !settled.some((folder) => isWithin(folder, path)) &&
    existsSync(path);
  const unmade = findPaths(NO_MKDIR).filter(
    (path) => existsSync(dirname(path)) && !settled.some((folder) => isWithin(folder, path)),
  );
  const missing = findPaths(MISSING)
    .filter((path) => !unmade.includes(path))
    .flatMap((path) => [path, dirname(path)].find(isHidden) ?? []);
  const name = (paths: string[]): string[] => [...new Set(paths)].slice(0, MAX_NAMED);
  return [
    ...name([...findPaths(READ_ONLY), ...unmade]).map(
      (path) => `the sandbox refused a write to ${path}. Write in the workspace, or run unconfined with --runtime none`,
    ),
    ...name(missing).map(
      (path) =>
        `the sandbox hides ${path}. To read it, add it to environment.expose, or run unconfined with --runtime none`,
    ),
  ];
}
