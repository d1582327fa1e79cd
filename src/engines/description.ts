import type { Values } from "../base/json/values.js";
import type { Dialect } from "../model/dictation.js";
import type { WireName } from "../model/wires/index.js";
import type { Exit } from "../play/workspace/types.js";
import type { Override } from "../play/workspace/variables.js";
import type { TrialError } from "../store/results/trial-error.js";
import type { Usage } from "../store/results/types.js";
import type { Attachment } from "../suite/attachments.js";
import type { Credential } from "../suite/config/credentials.js";
import type { Effort } from "../suite/effort.js";
import type { Environment } from "../suite/types.js";
import type { Attached } from "./attachments.js";
import type { EngineSettings, ModelAccess, Variables } from "./settings.js";
import type { ToolKinds } from "./tool-kinds.js";
import type { AgentEvent, SessionContext } from "./types.js";

/** All that is particular to one agent CLI. `cli-engine.ts` makes an engine of it. */
export interface CliDescription extends ModelAccess {
  name: string;
  aliases: string[];
  /** The names of its program, the usual one first. */
  commands: [string, ...string[]];
  npmPackage: string;
  skillDir: string;
  /** All that the CLI looks for in the folders above a workspace. Without this, a git root always ends its search. */
  searchedNames?: string[];
  loadsPlugins?: boolean;
  takesAgentOptions?: boolean;
  /** What it has been seen to send on to its model, if a prompt has it attached. */
  attaches: Attachment["kind"][];
  tools: ToolKinds;
  /** The paths in a workspace that the CLI loads on its own, as instructions or as settings. */
  projectFiles: RegExp[];
  /** The prefixes of the variables that choose the CLI's model, such as `QWEN` for `QWEN_MODEL`. */
  variablePrefixes: string[];
  reportsCost: boolean;
  /** The efforts that its `plan` can pass on. */
  efforts: readonly Effort[];
  /** The values that each kwarg takes. */
  kwargs: Record<string, Kwarg>;
  /** The CLI's folder in the user's home, and the variable that moves it. */
  home: { dir: string; variable: string };
  /**
   * For a CLI that has not yet told of a step's tokens when it prints the tool's result: whether a `usage` event
   * follows, or it logs them only if it is let to shut down. An early stop waits for that.
   */
  lateUsage?: "event" | "exit";
  /** Variables with which the CLI signs in by itself. */
  loginVariables: string[];
  /** Whether it may keep its login in a keyring on Linux. */
  usesKeyring?: boolean;
  /** Matches the secret variables that it needs to reach its model. `userSettings` is that method's result, as JSON. */
  secretVariables(settings: EngineSettings, userSettings: string): RegExp;
  /** What the CLI itself sets for its model's commands, whatever it was given. */
  shellVariables?: Record<string, string>;
  /** Other variables that its model's commands never get as they were given. */
  withheldVariables?: RegExp;
  /** For a CLI that gives its key to commands: the variable that names a file which their shell runs first. */
  preludeVariable?: string;
  /** Variables that the CLI sets for its model's commands, and for none that it runs by itself. */
  shellMarks?: string[];
  /** What `--offline` needs: the dialect, and the names of the variables that lead to a real model. */
  offline?: { dialect: Dialect; hide: RegExp };
  /** Set if its `plan` honours a session's `question`. */
  judging?: {
    images: boolean;
    /** Whose API it calls when given a key and no address. */
    vendor?: string;
    /** The wire that it speaks, if not its protocol's usual one. */
    wire?: WireName;
    /** Model names that the CLI resolves, and the API does not know. */
    aliases?: RegExp;
  };
  /** The API that it speaks with these settings, where `protocol` alone does not say. */
  speaks?(settings: EngineSettings): string;
  /** The description for another edition of the CLI. */
  edition?(kwargs: Record<string, string>): CliDescription;
  userAccess?(settings: EngineSettings, userDir: string, environment: Environment): UserAccess;
  /** What the user's own files say of the model and its provider. A stored result holds only while that is the same. */
  userSettings?(userDir: string): unknown;
  /** The variables that the CLI takes from the user's settings. Its `plan` must lay `proxies` over them. */
  storedVariables?(userDir: string): Variables;
  /** The JSON file with the user's login, whose tokens are redacted. */
  loginFile?(user: { userHome: string; userDir: string }, env: Variables): string;
  /** When the tokens in that file expire, in `Date.now()` form. Undefined for a login that is never renewed. */
  loginExpiry?(login: Values, settings: EngineSettings): number | undefined;
  /** Settings that this CLI cannot use. */
  warnings?(settings: EngineSettings): string[];
  triggerNote?(kwargs: Record<string, string>): string | undefined;
  unusedMcpWarning?(settings: EngineSettings): string | undefined;
  /** The arguments, variables and files for one session. */
  plan(setup: SessionSetup): SessionRecipe;
  /** Throws a `UsageError` if this machine would make every trial invalid. */
  requireUsable?(program: string, settings: EngineSettings, environment: Environment): Promise<void>;
  /** Set if it reports a reply's tokens only once the reply's calls have ended. Its `plan` must use `counterUrl`. */
  countsLate?: boolean;
  /** Lines of stderr that are never the cause of a failure. */
  noise?: RegExp;
}

/** What the user's own settings add. */
export interface UserAccess {
  /** A way to the model that outranks a key in the environment. */
  credential: Credential | undefined;
  secrets: string[];
  /** Whether the key that was found must be kept from the CLI. */
  ignoresKey?: boolean;
  warnings?: string[];
}

/** Where a session's CLI looks for the login file. */
export interface LoginPlace {
  /** Absent if that is the user's own folder. */
  path?: string;
  /** The name of the file beside it that the CLI locks while it renews the login. */
  lock?: string;
  /** Whether the CLI saves by renaming a file over `path`, which would cut a link. */
  replacesLinks?: boolean;
}

export interface Kwarg {
  accepts: RegExp;
  expected: string;
}

export interface SessionSetup {
  settings: EngineSettings;
  context: SessionContext;
  agentHome: Environment["agentHome"];
  /** A folder of the session's own, outside the workspace. */
  dir: string;
  /** The agent's HOME. */
  home: string;
  /** The user's own folder of this CLI. */
  userDir: string;
  /** Whether the user's login and model settings may be used. */
  useLogin: boolean;
  /** The folder with the login file that the CLI may write: the user's, or in a sandbox that of a copy. */
  loginDir: string | undefined;
  /** The host's secret variables that the CLI gets. The workspace's variables lack them. */
  ownSecrets: Variables;
  /** Forwarders, in place of those `storedVariables` that name a proxy with a login. */
  proxies?: Variables;
  /** Whether a script plays the model. */
  offline: boolean;
  /** Whether the address and key in `settings` are those of skill-up's gateway, which the CLI must not bypass. */
  gateway: boolean;
  /** For a CLI that `countsLate`: the address at which to call the model in `settings`, with the same key. */
  counterUrl?: string | undefined;
}

/** What a session needs. Paths are absolute. */
export interface SessionRecipe {
  /** `resume` is the session's id, after its first turn. */
  args(resume: string | undefined, attached: Attached[]): string[];
  /** What goes to its stdin for a prompt, if not the prompt itself. */
  input?(prompt: string, attached: Attached[]): string;
  /** Defaults: a variable that the suite sets wins over these. */
  env: Variables;
  /** What the session cannot work without. They replace a suite's values, with a warning that gives the reason. */
  overrides: Override[];
  files: Record<string, string>;
  /** Paths that show a file or folder of the user's, each with its target. One whose target is missing is left out. */
  links?: Record<string, string>;
  /** Absent if the session does not use the user's login file. */
  login?: LoginPlace | undefined;
  /** Folders outside `dir` that the CLI writes, for a sandbox to show. */
  writable?: string[];
  /** What is made for the session outside `dir`. It is removed when the session ends, or the runner dies. */
  madeOutside?: string[];
  /** Starts on one turn. */
  readTurn(turn: TurnState, prompt: string): TurnReader;
  /** Runs after every turn, when the CLI's processes are gone. */
  tidy?(cutShort: boolean): void;
  /** The CLI's own logs of the session. Those that are JSON lines are kept with the raw files. */
  sessionFiles?(sessionId: string | undefined): string[];
  /** What the session leaves in the user's folders or the workspace, to remove when it ends. */
  leftovers?(sessionId: string | undefined): string[];
}

/** The part of a recipe that gives the CLI its folders. */
export type SessionHome = Pick<SessionRecipe, "env" | "overrides" | "files" | "links" | "login">;

/** Reads one turn, into its `TurnState`. */
export interface TurnReader<Event = never> {
  /** Takes each line of stdout, parsed as JSON. */
  read(event: Event): void;
  /** Set if the CLI prints nothing before its model answers, so that its start cannot be told from that wait. */
  startsSilently?: boolean;
  /** For a CLI that has exited: a fault that it has no event for, and tells of in stderr or a log. */
  diagnose?(exit: Exit): TrialError | undefined;
  /** For a turn that timed out: the failed request that the CLI was retrying in silence, if its logs show one. */
  findRetry?(stderrFile: string): Promise<TrialError | undefined>;
  /** Adds what the CLI records only in its own files. It runs however the turn ended. */
  finish?(ask: AskCli): Promise<void>;
  /** For a turn that ended well: a fault that the CLI tells only when asked. */
  confirm?(ask: AskCli): Promise<TrialError | undefined>;
}

/** Runs the CLI with other arguments, as the session would, and gives what it printed. */
export type AskCli = (args: string[]) => Promise<string>;

/** What a reader learns of a turn. */
export interface TurnState {
  emit(event: AgentEvent): void;
  sessionId: string | undefined;
  /** The session's totals, for a CLI that counts from the session's start. They carry over to the next turn. */
  totals: Usage;
  /** The turn's answer. */
  text: string;
  /** `result`: the CLI has sent its last event. `step`: the turn is whole if the CLI now exits. */
  end?: "result" | "step";
  failure?: TrialError;
  /** Why a turn that the CLI printed as whole is not, as `finish` finds in its logs. */
  loggedFailure?: TrialError;
  /** The CLI stopped at the case's limit of model turns, for which it exits with an error. */
  capped?: boolean;
  /** The failure of a model request that the CLI is trying again, until a model answers. */
  retrying?: TrialError;
  /** The model has begun a reply of which the CLI has reported no message or call yet. */
  replying?: boolean;
  /** The CLI got over an error, for which it exits with an error all the same. */
  recovered?: boolean;
}
