import type { Stats } from "node:fs";
import type { Redactor } from "../../base/secrets/redactor.js";
import type {
  Exposure,
  Launch,
  Network,
  Override,
  Paths,
  Programs,
  RuntimeTraits,
  Variables,
} from "../../runtime/types.js";
import type { FileChange } from "../../store/results/types.js";
import type { Environment, SkillSource } from "../../suite/types.js";

export interface WorkspaceOptions {
  environment: Environment;
  /** The runner's environment, which commands inherit. */
  hostEnv: Record<string, string | undefined>;
  /** `SKILL_UP_VARIANT`. */
  variant: string;
  /** Where in the workspace the tested skill is, or would be, installed. */
  skillPath?: string;
  /** `--workspace`: a directory to use in place of a new one. It is never deleted. */
  existing?: string;
  /** `--no-delete`. */
  keep: boolean;
  /** The engine's `searchedNames`. The workspace gets no git root above it while no folder there has one of them. */
  searchedNames?: string[] | undefined;
  /** What a sandbox hides besides the user's home: the suite's `evals/` and the output folder. */
  hidden: string[];
  origins?: string[] | undefined;
  /** What the workspace is to be a copy of. `prepareWorkspace` completes it. */
  prepared?: Prepared | undefined;
  /** Whether it is likely to hold installed packages. */
  isLarge?: boolean;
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
  /** Which of the suite's variables a command did not get as written, and why. */
  warnings: Set<string>;
  /** Lays variables over the host's and the suite's, until the function that it returns is called. */
  addVariables(variables: Variables): () => void;
  /** What `${NAME}` in the suite may stand for: the variables of `env`, and those of the host that it lacks. */
  namedEnv: Variables;
  runtime: RuntimeTraits;
  network: Network;
  /** Where programs see `dir` and `scratch`. */
  paths: Paths;
  programs: Programs;
  /** For whatever is kept of the attempt. */
  redactor: Redactor;
  /** Whether `dir` is the user's own (`--workspace`). */
  existing: boolean;
  prepared: Prepared | undefined;
  /** Set if `dir` is an overlay on the prepared files. What is not in this folder is as it was prepared. */
  upperDir: string | undefined;
  /** Holds `home` and `tmp`, if programs have those to themselves. */
  privateDir: string | undefined;
  /** The runner's own files in `dir`. Those in a directory of the user's are removed when it closes. */
  placed: Placed[];
  /** Puts an empty git root above the workspace, if `searchedNames` left it out. */
  stopUpwardSearch(): void;
  /**
   * Runs a command to its end. When `signal` aborts it ends the command's processes, then throws the signal's
   * reason. A command that cannot start throws Node's error, with its `code`. Any exit code resolves.
   */
  exec(command: Command): Promise<Exit>;
  /** How to start a server that the caller talks to itself: in the sandbox, and alive until `close`. */
  resident(program: Program): Launch;
  /** Ends whatever is still running, and removes the directories. */
  close(): Promise<void>;
}

/** What `environment.prepare` made, in the cache. */
export interface Prepared {
  /** What every trial copies, and what an overlay can show from `sharedDir`. No top-level folder is in both. */
  copied: Entry[];
  shared: Entry[];
  sharedDir: string;
  /** Of both parts, by path. */
  entries: Map<string, Entry>;
  /** The workspace's path as the steps saw it, and the text files and links that have it. */
  seenAt: string;
  mentions: Set<string>;
  /** The outermost folders of installed packages. */
  packages: string[];
  /** Of the project's own files. */
  digest: string;
  /** When the steps ended, as `Date.now()` gives it. */
  madeAt: number;
}

export interface Placed {
  /** Absolute. */
  path: string;
  /** A `parent` folder is removed only when empty. An `engine` file is not reported as the agent's change. */
  kind: "parent" | "skill" | "engine";
}

export interface Program {
  file: string;
  args: string[];
  cwd?: string;
  /** Over the workspace's; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Over `env`, each with the reason that a suite is given if it set the same variable. */
  overrides?: Override[];
  /** Leaves it to the watchdog to end the command if the runner dies. A sandbox would end at once. */
  outlivesRunner?: boolean | undefined;
  /** The caller will start it on the user's terminal. */
  terminal?: boolean | undefined;
  /** What the command needs of the host in a sandbox, read-only or not. */
  expose?: Exposure[];
}

export interface Command extends Program {
  signal: AbortSignal;
  /** What it starts in the background lives until the workspace closes. */
  resident?: boolean;
  /** Written to stdin, which is then closed. */
  input?: string;
  /** Files that the output streams to, with secrets removed. Made only if there is output. */
  stdoutFile?: string;
  stderrFile?: string;
  /** Gets each whole line of stdout, which is then not kept. After `"done"` the command is not waited for. */
  onLine?: (line: string) => "done" | undefined;
  /** A longer line is an error. */
  maxLineBytes?: number;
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

/** A plugin is listed after its skills, and is not `discoverable` itself. */
export interface InstalledSkill {
  source: SkillSource;
  /** Absolute, in the workspace. */
  dir: string;
  /** False if `target` put it where the engine does not look. */
  discoverable: boolean;
  /** For a skill that the engine loads as part of a plugin: the plugin's name. */
  namespace?: string;
  /** What installing it created. */
  placed: Placed[];
}

/** What the agent did to its workspace. */
export interface Changes {
  files: FileChange[];
  /** A folder in which there may be other changes. */
  unlistedFolder?: string | undefined;
  /** What the changed and deleted files held before, within the limits. */
  earlier: Map<string, Uint8Array>;
  /** Unified, as git would print it. */
  diff(): Promise<string>;
}

export interface Entry {
  /** From the root, with `/`. */
  path: string;
  file: string;
  stats: Stats;
}

/** A file or link at one moment. A link's content is its target. Content is absent past the limits. */
export interface Version extends Entry {
  content: Buffer | undefined;
  /** The same file in the cache of prepared workspaces, where its content is read if it is needed. */
  original?: Entry;
}

/** What a workspace holds at one moment, by path. */
export interface Listing<File extends Entry = Entry> {
  /** Links too. */
  files: Map<string, File>;
  folders: Map<string, Entry>;
  /** The folders that could not be read, or lie past the limit, each with a last `/`. */
  unlisted: Set<string>;
  /** Each `.git` and bare repository. */
  repositories: string[];
}

/** The workspace before the agent. It is held in memory: nothing in the workspace shows that it was taken. */
export interface Snapshot extends Listing<Version> {
  gitStamp: string;
  takenAt: number;
}

export interface Difference {
  path: string;
  before: Version | undefined;
  after: Version | undefined;
}
