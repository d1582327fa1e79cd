import type { FileChange } from "../results/types.js";
import type { Redactor } from "../secrets/redactor.js";
import type { Environment, SkillSource } from "../suite/types.js";

export interface WorkspaceOptions {
  environment: Environment;
  /** The runner's environment, which commands inherit. */
  hostEnv: Record<string, string | undefined>;
  /** `SKILL_UP_VARIANT`. */
  variant: string;
  /** `--workspace`: a directory to use in place of a new one. It is never deleted. */
  existing?: string;
  /** `--no-delete`. */
  keep: boolean;
  /** What a sandbox hides besides the user's home: the suite's `evals/` and the output folder. */
  hidden: string[];
  redactor: Redactor;
}

/** One attempt's directory and processes. */
export interface Workspace {
  /** Where the agent works. A real path. */
  dir: string;
  /** Private to the attempt and outside `dir`, for configs, homes and sockets. Short enough for a socket path. */
  scratch: string;
  /** What every command gets: the host's variables, the suite's, `SKILL_UP_VARIANT` and `SKILL_UP_ATTEMPT`. */
  env: Record<string, string>;
  sandboxed: boolean;
  /**
   * Runs a command to its end. When `signal` aborts it ends the command's processes, then throws the signal's
   * reason. A command that cannot start throws Node's error, with its `code`. Any exit code resolves.
   */
  exec(command: Command): Promise<Exit>;
  /** Ends whatever is still running, and removes the directories. */
  close(): Promise<void>;
}

export interface Command {
  file: string;
  args: string[];
  signal: AbortSignal;
  cwd?: string;
  /** Over the workspace's; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Written to stdin, which is then closed. */
  input?: string;
  /** Files that the output streams to, with secrets removed. Made only if there is output. */
  stdoutFile?: string;
  stderrFile?: string;
  /** Gets each whole line of stdout, which is then not kept. After `"done"` the command is not waited for. */
  onLine?: (line: string) => "done" | undefined;
  /** A longer line is an error. */
  maxLineBytes?: number;
  /** What the command needs of the host in a sandbox, read-only or not. */
  expose?: { path: string; writable?: boolean }[];
}

export interface Exit {
  /** 128 + n after signal n; 0 for a command that was ended after `"done"`. */
  exitCode: number;
  /** Up to a limit. Empty with `onLine`. */
  stdout: string;
  stdoutTruncated: boolean;
  /** Its end. */
  stderr: string;
}

export interface InstalledSkill {
  source: SkillSource;
  /** Absolute, in the workspace. */
  dir: string;
  /** False if `target` put it where the engine does not look. */
  discoverable: boolean;
}

/** What the agent did to its workspace. */
export interface Changes {
  files: FileChange[];
  /** Unified, as git would print it. */
  diff(): Promise<string>;
}
